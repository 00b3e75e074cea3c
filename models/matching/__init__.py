"""One pair of pictures: whether they show the same thing, and whether one is a copy."""
