"""Looking after a collection: checking, repairing and exporting."""
