"""What is derived from the catalogue, and reading it."""
