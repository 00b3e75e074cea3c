"""Geocoding: the place of a query."""
