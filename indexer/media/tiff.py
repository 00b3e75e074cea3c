"""TIFF: its pages, its deep colour, and the camera RAW files that look like it."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np
from PIL import Image
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import COMPRESSION_INFO

from indexer.annotations.exif import Tags
from indexer.media.colour import levels_of, stretch
from indexer.media.directories import directories, directory_at
from indexer.media.errors import BadRegion, Damaged, TooLarge, Unsupported
from indexer.media.picture import Picture, View, check_size
from indexer.media.render import render
from indexer.media.stills import decode, open_image

# A thick book, scanned in A4 at 300 dpi. Every page's picture is held at once.
MOST_PAGES = 1000
MOST_PIXELS_IN_ALL = 10_000_000_000

_REDUCED_COPY, _MASK = 1, 4  # bits of NewSubfileType
_RGB, _FLOAT = 2, 3  # a PhotometricInterpretation, and a SampleFormat
_SENSOR_DATA = (32803, 34892)  # PhotometricInterpretation: colour filter array, linear raw
_CAMERA_COMPRESSIONS = (32767, 32769, 32770, 32772, 34713, 65000, 65535)  # Sony to Pentax


@dataclass(frozen=True)
class _Page:
    directory: int
    tags: Tags

    @property
    def size(self) -> tuple[int, int]:
        return self.tags[Tag.ImageWidth], self.tags[Tag.ImageLength]


def is_camera_raw(file: BinaryIO) -> bool:
    """The camera's name proves nothing, since a developed photo keeps it: look for the sensor's data."""
    chain = list(itertools.islice(directories(file), 4))
    below = [
        directory_at(file, offset)
        for tags in chain
        for offset in _values(tags, Tag.SubIFDs)[:8]
        if isinstance(offset, int)
    ]
    return any(
        Tag.DNGVersion in tags
        or tags.get(Tag.PhotometricInterpretation) in _SENSOR_DATA
        or tags.get(Tag.Compression) in _CAMERA_COMPRESSIONS
        for tags in chain + below
    )


def read_tiff(file: BinaryIO, view: View, wanted: slice) -> list[Picture]:
    pages = _pages(file)
    chosen = pages[wanted]
    if not chosen:
        raise BadRegion(f"There is no such page: the file has {len(pages)}.")
    view.claim(max(math.prod(page.size) for page in chosen))
    return list(_pictures(file, chosen, view))


def _pages(file: BinaryIO) -> list[_Page]:
    most_directories = 4 * MOST_PAGES  # each page may bring thumbnails and a mask
    images = [_Page(*entry) for entry in enumerate(itertools.islice(directories(file), most_directories))]
    if not images or any(
        Tag.ImageWidth not in page.tags or Tag.ImageLength not in page.tags for page in images
    ):
        raise Damaged("The TIFF is damaged or cut short: the description of a page is missing.")
    pages = [page for page in images if not page.tags.get(Tag.NewSubfileType, 0) & (_REDUCED_COPY | _MASK)]
    if len(pages) > MOST_PAGES or len(images) == most_directories:
        raise TooLarge(f"The TIFF has more pages than the limit of {MOST_PAGES:,}.")
    for page in pages:
        check_size(page.size)
    if sum(math.prod(page.size) for page in pages) > MOST_PIXELS_IN_ALL:
        raise TooLarge(
            f"The TIFF's pages are past the limit of {MOST_PIXELS_IN_ALL // 10**9} gigapixels in all."
        )
    return pages or images[:1]


def _pictures(file: BinaryIO, pages: list[_Page], view: View) -> Iterator[Picture]:
    image = None
    for page in pages:
        is_colour = page.tags.get(Tag.PhotometricInterpretation) == _RGB
        if is_colour and _FLOAT in _values(page.tags, Tag.SampleFormat):
            yield _deep_colour(file, page, view)
            continue
        _check_compression(page)
        image = image or open_image(file, "TIFF")
        if image.tell() != page.directory:
            image.info.pop("icc_profile", None)  # Pillow would carry it over to a page that has none
            image.seek(page.directory)
        picture = decode(image, view)
        if is_colour and 16 in _values(page.tags, Tag.BitsPerSample) and _top_bits_unused(image):
            picture = _deep_colour(file, page, view)
        yield picture


def _check_compression(page: _Page) -> None:
    code = page.tags.get(Tag.Compression, 1)
    if code not in COMPRESSION_INFO:
        raise Unsupported(f"A TIFF with compression number {code}")


def _top_bits_unused(image: Image.Image) -> bool:
    """Pillow keeps the high byte of 16-bit colour, which leaves 12-bit or 14-bit data nearly black."""
    return image.mode == "RGB" and not np.reshape(image.histogram(), (3, 256))[:, 64:].any()


def _deep_colour(file: BinaryIO, page: _Page, view: View) -> Picture:
    """Colour at its full depth, which OpenCV reads and Pillow does not."""
    import cv2

    view.claim(6 * math.prod(page.size))  # the file and its samples, each up to three times an 8-bit image
    file.seek(0)
    span = page.directory, page.directory + 1
    done, decoded = cv2.imdecodemulti(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_UNCHANGED, None, span)
    if not done:
        raise Damaged("The TIFF is damaged, or its samples are of an unknown kind.")
    samples = decoded[0]  # upright already, but blue first
    step = max(1, max(samples.shape) // 1024)
    levels = levels_of(samples[::step, ::step, :3])
    image = Image.fromarray(
        np.concatenate([stretch(band[..., 2::-1], levels) for band in np.array_split(samples, 16)])
    )
    if samples.shape[2] == 4:
        image.putalpha(Image.fromarray(stretch(samples[..., 3], levels_of(samples[::step, ::step, 3]))))
    image.info["icc_profile"] = page.tags.get(Tag.InterColorProfile)
    return render(image, image.size, 1, view)


def _values(tags: Tags, tag: int) -> tuple[Any, ...]:
    value = tags.get(tag, ())
    return value if isinstance(value, tuple) else (value,)
