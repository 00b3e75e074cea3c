"""Filters: their conditions, the look-ups that answer them, and the masks that apply them inside a search."""
