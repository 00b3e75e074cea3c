"""Proposing the boxes in which a picture may show a thing."""
