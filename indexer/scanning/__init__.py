"""Listing a folder's pictures, with their sidecars and stacked files."""
