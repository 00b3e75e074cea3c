"""From folders to the catalogue: list, plan, encode and record."""
