"""TIFF: its pages, and the camera RAW files that look like it."""

import itertools
import math
from dataclasses import dataclass
from typing import Any, BinaryIO

from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import COMPRESSION_INFO

from indexer.annotations.exif import Tags
from indexer.media.errors import BadRegion, Damaged, TooLarge, Unsupported
from indexer.media.picture import MOST_PAGES, Picture, View, check_size
from indexer.media.stills import decode, open_image
from indexer.media.tiff_directories import Directory, directories, directory_at, isolating_patches

# A thick book, scanned in A4 at 300 dpi.
MOST_PIXELS_IN_ALL = 10_000_000_000

_REDUCED_COPY, _MASK = 1, 4  # bits of NewSubfileType
_JPEG, _OLD_JPEG, _LZMA, _ZSTANDARD = 7, 6, 34925, 50000  # Compression
_YCBCR, _LAB = 6, 8  # PhotometricInterpretation
_UNSPECIFIED = 0  # among ExtraSamples, a channel that is not alpha
_SENSOR_DATA = (32803, 34892)  # PhotometricInterpretation: colour filter array, linear raw
_CAMERA_COMPRESSIONS = (32767, 32769, 32770, 32772, 34713, 65000, 65535)  # Sony to Pentax


@dataclass(frozen=True)
class _Page:
    directory: int
    tags: Directory

    @property
    def size(self) -> tuple[int, int]:
        return self.tags[Tag.ImageWidth], self.tags[Tag.ImageLength]


def is_camera_raw(file: BinaryIO) -> bool:
    """Whether it holds a sensor's data. A camera's name proves nothing, since a developed photo keeps it."""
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
    return [_picture(file, page, view) for page in chosen]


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


def _picture(file: BinaryIO, page: _Page, view: View) -> Picture:
    compression = page.tags.get(Tag.Compression, 1)
    if compression not in COMPRESSION_INFO:
        raise Unsupported(f"A TIFF with compression number {compression}")
    if _needs_pillow(page.tags):
        image = open_image(file, "TIFF")
        image.seek(page.directory)
        image.info["icc_profile"] = page.tags.get(Tag.InterColorProfile)  # not the first page's
        return decode(image, view)
    from indexer.media.vips import read_tiff_page

    has_alpha = _values(page.tags, Tag.ExtraSamples)[:1] != (_UNSPECIFIED,)
    # libvips reads every page's directory whenever it opens a file, which for a book takes quadratic time.
    return read_tiff_page(file, isolating_patches(file, page.tags), has_alpha, view)


def _needs_pillow(tags: Tags) -> bool:
    """Whether it is one of the rare kinds that the wheel of libvips refuses or misreads."""
    compression, colours = tags.get(Tag.Compression), tags.get(Tag.PhotometricInterpretation)
    return (
        compression in (_OLD_JPEG, _LZMA, _ZSTANDARD)
        or (colours == _YCBCR and compression != _JPEG)
        or (colours, _values(tags, Tag.BitsPerSample)) == (_LAB, (8, 8, 8))
        or 12 in _values(tags, Tag.BitsPerSample)
    )


def _values(tags: Tags, tag: int) -> tuple[Any, ...]:
    value = tags.get(tag, ())
    return value if isinstance(value, tuple) else (value,)
