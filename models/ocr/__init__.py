"""Reading the words in a picture, with the PP-OCRv6 models that ship inside the rapidocr package."""
