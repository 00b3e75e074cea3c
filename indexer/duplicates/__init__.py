"""Finding the copies among a collection's pictures."""
