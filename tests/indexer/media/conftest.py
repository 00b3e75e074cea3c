import io
import struct

import numpy as np
import pytest
from PIL import Image


def photoshop_document(image, depth=8, packed=False, extra=0, version=1, resources=None):
    """With no layers, and `extra` blank channels."""
    planes = [np.asarray(band) for band in image.split()] + [np.zeros(image.size[::-1], np.uint8)] * extra
    rows = [row.repeat(depth // 8).tobytes() for plane in planes for row in plane]
    if packed:
        runs = ([row[start : start + 128] for start in range(0, len(row), 128)] for row in rows)
        rows = [b"".join(bytes([len(run) - 1]) + run for run in row) for row in runs]
        rows.insert(0, b"".join(len(row).to_bytes(2 * version) for row in rows))
    block = b"".join(
        b"8BIM" + struct.pack(">HHI", number, 0, len(body)) + body + bytes(len(body) % 2)
        for number, body in (resources or {}).items()
    )
    mode = {"L": 1, "RGB": 3, "CMYK": 4}[image.mode]
    header = struct.pack(">4sH6xHIIHH", b"8BPS", version, len(planes), image.height, image.width, depth, mode)
    sections = bytes(4) + len(block).to_bytes(4) + block + bytes(4 * version)
    return header + sections + int(packed).to_bytes(2) + b"".join(rows)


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
        if format_ == "JXL":
            import pillow_jxl  # noqa: F401
        if format_ == "PSD":
            return io.BytesIO(photoshop_document(image, packed=True))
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
