import io

import numpy as np
import pytest
from PIL import Image


@pytest.fixture(scope="session")
def scene():
    """A smooth 600 × 400 picture that differs under every turn and mirroring."""
    coarse = np.random.default_rng(0).integers(0, 256, (4, 6, 3), dtype=np.uint8)
    return Image.fromarray(coarse).resize((600, 400), Image.Resampling.BICUBIC)


@pytest.fixture(scope="session")
def saved():
    def save(image, format_, **options):
        file = io.BytesIO()
        if format_ == "HEIF":
            import pillow_heif

            pillow_heif.register_heif_opener()
        image.save(file, format_, **options)
        return file

    return save


@pytest.fixture(scope="session")
def difference():
    """The mean difference, in levels, between pixels and an image brought to their size."""

    def measure(pixels, image):
        expected = image.convert("RGB").resize(pixels.shape[1::-1], Image.Resampling.BILINEAR)
        return np.abs(pixels.astype(int) - np.asarray(expected)).mean()

    return measure
