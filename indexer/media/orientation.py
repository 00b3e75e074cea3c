"""Which way up a picture is stored, by its EXIF or XMP."""

from PIL import ExifTags, Image


def exif_of(image: Image.Image) -> Image.Exif:
    try:
        return image.getexif()
    except Exception:  # bad metadata never costs the picture
        return Image.Exif()


def orientation_of(image: Image.Image) -> int:
    try:
        orientation = int(exif_of(image).get(ExifTags.Base.Orientation, 1))
    except (TypeError, ValueError):
        return 1
    return orientation if 1 <= orientation <= 8 else 1
