"""Measurements, each run as `python -m benchmarks.ROOM.NAME`. The docs hold their figures."""
