"""Real photos for tests that must run anywhere: those that ship inside scikit-image and scikit-learn."""

from functools import cache

from PIL import Image
from skimage import data
from sklearn.datasets import load_sample_image

from models.features import keypoints
from models.presets.preset import DEFAULT_PRESET

NAMES = ["astronaut", "camera", "chelsea", "china", "coffee", "coins", "flower", "rocket", "brick", "page"]


@cache
def photo(name):
    pixels = load_sample_image(f"{name}.jpg") if name in ("china", "flower") else getattr(data, name)()
    return Image.fromarray(pixels).convert("RGB")


def view(name, number=0):
    """The photo itself, or a numbered view of it: turned a little, cropped, and unlike every other number's."""
    whole = photo(name)
    if not number:
        return whole
    width, height = whole.size
    left, top = width * (5 + number * 7 % 13) // 100, height * (5 + number * 5 % 11) // 100
    turned = whole.rotate(number * 3 % 17 - 8, Image.Resampling.BILINEAR)
    return turned.crop((left, top, left + width * 3 // 4 - number % 29, top + height * 3 // 4))


def save(picture, file, **options):
    file.parent.mkdir(parents=True, exist_ok=True)
    picture.save(file, **options)
    return file


def detect(pixels):
    """Keypoints as a new collection finds them."""
    return keypoints.detect(pixels, DEFAULT_PRESET.keypoint_area, DEFAULT_PRESET.most_keypoints)
