"""Read-only links to a part of the collection."""
