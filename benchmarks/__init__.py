"""Measurements, each run as `python -m benchmarks.NAME`. docs/accuracy.md and docs/speed.md hold the figures."""

import os

# As the command line does, before any numeric library loads.
ONE_THREAD = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")
for variable in ONE_THREAD:
    os.environ.setdefault(variable, "1")
