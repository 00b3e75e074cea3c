"""S3R, and how far to believe it."""
