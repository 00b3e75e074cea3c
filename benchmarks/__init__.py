"""Measurements, each run as `python -m benchmarks.ROOM.NAME`. The docs hold their figures."""

import os

# A benchmark measures a collection without the text model or any other pass, unless it asks for one by name.
os.environ.setdefault("LOOKALIKE_DEFAULT_PASSES", "none")
