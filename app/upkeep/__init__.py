"""Indexing, and the work that goes on behind a server."""
