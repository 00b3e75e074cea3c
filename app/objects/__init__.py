"""Finding the things within a query that the collection knows."""
