"""One pair of pictures: whether they show the same thing, and how surely."""
