"""Votes on the sphere, and how far to believe them."""
