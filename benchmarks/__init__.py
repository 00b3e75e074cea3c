"""Measurements, each run as `python -m benchmarks.NAME`. The docs hold their figures."""

from indexer.threads import limit_library_threads

limit_library_threads()  # as the command line does, before any numeric library loads
