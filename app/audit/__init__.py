"""Looking over a whole collection for what is wrong in it."""
