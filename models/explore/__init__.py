"""Seeing what a set of pictures holds: its clusters, and its layout in a plane. Both start from nearest neighbours."""
