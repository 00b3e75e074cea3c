"""Overviews: the clusters and the layout of a collection, or of what passes a filter."""
