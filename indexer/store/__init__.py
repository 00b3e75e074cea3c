"""The catalogue, its migrations, and all of the SQL."""
