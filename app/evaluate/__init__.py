"""Measuring search, classification and geocoding on labelled folders, by the path that users' queries take."""
