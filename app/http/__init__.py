"""The HTTP API: each route parses, calls and presents."""
