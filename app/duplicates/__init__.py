"""Duplicates as people see them: the groups, and clearing out the spare files."""
