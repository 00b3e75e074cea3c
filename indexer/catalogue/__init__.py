"""The collection's SQLite catalogue: its schema and migrations, and its files, contents and edits."""
