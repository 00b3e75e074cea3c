"""Passes: work that is done for each picture after it can be searched."""
