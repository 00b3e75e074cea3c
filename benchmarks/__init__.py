"""Measurements, each run as `python -m benchmarks.ROOM.NAME`. The docs hold their figures."""

import os

from indexer.threads import limit_library_threads

limit_library_threads()  # as the command line does
# A benchmark measures a collection without the text model or any other pass, unless it asks for one by name.
os.environ.setdefault("LOOKALIKE_DEFAULT_PASSES", "none")
