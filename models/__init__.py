"""The methods, one concept a file: arrays in, arrays out."""
