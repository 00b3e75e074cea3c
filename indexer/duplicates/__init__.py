"""Duplicates: finding copies, choosing the ones to keep, and clearing out the rest."""
