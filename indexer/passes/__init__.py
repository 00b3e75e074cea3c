"""Passes: work that is done for each picture after it can be searched.

A new pass is a folder with a subclass of `base.Pass`, a line in `registry.py`, and its tables in the schema.
"""
