"""Seeing what a collection holds: its clusters and its layout."""
