"""Visual words: codebooks, coding, pooling and their spatial arrangement."""
