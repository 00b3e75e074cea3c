"""Classification: the class of a query."""
