"""A collection on disk: reading media, encoding, the catalogue, the indexes and their updates."""
