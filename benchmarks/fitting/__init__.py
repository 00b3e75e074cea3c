"""Fitting each preset's tuning on the real sets: `python -m benchmarks.fitting DATA`."""
