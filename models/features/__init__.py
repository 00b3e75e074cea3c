"""From a picture to numbers."""
