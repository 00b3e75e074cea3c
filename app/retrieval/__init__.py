"""Ranking the collection for one query."""
