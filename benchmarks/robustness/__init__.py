"""Whether anything is lost under kills and load."""
