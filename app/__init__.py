"""Answering people: search, classify and geocode, through HTTP, the command line and the page."""
