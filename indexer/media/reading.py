"""Handing a file to the reader of its format."""

from collections.abc import Mapping
from typing import Any, BinaryIO

from indexer.annotations import Annotations
from indexer.media.embedded import image_annotations
from indexer.media.errors import NotMedia
from indexer.media.formats import HEAD_BYTES, VIDEO_FORMATS, format_of
from indexer.media.jpeg2000 import read_jpeg2000
from indexer.media.picture import MOST_PAGES, Media, Picture, Region, View
from indexer.media.psd import read_psd
from indexer.media.source import decoding
from indexer.media.stills import read_still
from indexer.media.tiff import is_camera_raw, read_tiff


def read_media(
    file: BinaryIO,
    side: int,
    *,
    region: Region | None = None,
    most_frames: int = MOST_PAGES,
    pixel_budget: int | None = None,
) -> Media:
    """The pictures in a seekable file, or the `region` of each, no longer than `side`.

    `most_frames` keeps a document's first pages, and thins a video's samples, which then ignore its cuts.
    OverBudget is raised if decoding would hold more than `pixel_budget` pixels at once.
    """
    view = View(side, region, pixel_budget)
    with decoding(file) as source:
        format_ = _identify(source)
        if format_ in VIDEO_FORMATS:
            from indexer.media.video import read_video

            return read_video(source, format_, view, most_frames)
        pictures, info = _read_image(source, format_, view, slice(most_frames))
        return Media("image", pictures, image_annotations(source, format_, info))


def read_picture(
    file: BinaryIO,
    side: int,
    *,
    page: int = 0,
    time_s: float | None = None,
    region: Region | None = None,
    pixel_budget: int | None = None,
) -> Picture:
    """One page of a TIFF or PDF, counted from zero, one moment of a video, or the only picture of another file."""
    view = View(side, region, pixel_budget)
    with decoding(file) as source:
        format_ = _identify(source)
        if format_ in VIDEO_FORMATS:
            from indexer.media.video import read_moment

            return read_moment(source, format_, view, time_s or 0)
        pictures, _ = _read_image(source, format_, view, slice(page, page + 1))
        return pictures[0]


def read_annotations(file: BinaryIO) -> Annotations:
    """What a seekable file says of itself, as `read_media` gives it, without decoding the picture."""
    with decoding(file) as source:
        format_ = _identify(source)
        if format_ in VIDEO_FORMATS:
            from indexer.media.video import video_annotations

            return video_annotations(source, format_)
        return image_annotations(source, format_)


def _read_image(
    file: BinaryIO, format_: str, view: View, pages: slice
) -> tuple[list[Picture], Mapping[Any, Any] | None]:
    """The pictures, and the metadata blocks if the decoder has found them."""
    if format_ == "RAW":
        from indexer.media.raw import read_raw

        return [read_raw(file, view)], None
    if format_ == "TIFF":
        return read_tiff(file, view, pages), None
    if format_ == "PDF":
        from indexer.media.pdf import read_pdf

        return read_pdf(file, view, pages), None
    if format_ == "PNG":
        from indexer.media.vips import read_png

        return [read_png(file, view)], None
    if format_ == "WEBP":
        from indexer.media.vips import read_webp

        picture, blocks = read_webp(file, view)
        return [picture], blocks
    if format_ == "JXL":
        from indexer.media.jxl import read_jxl

        return [read_jxl(file, view)], None
    if format_ == "JPEG2000":
        return [read_jpeg2000(file, view)], None
    if format_ == "PSD":
        return [read_psd(file, view)], None
    picture, info = read_still(file, format_, view)
    return [picture], info


def _identify(file: BinaryIO) -> str:
    file.seek(0)
    head = file.read(HEAD_BYTES)
    if not head:
        raise NotMedia("The file is empty.")
    format_ = format_of(head)
    if format_ is None:
        raise NotMedia(
            "The file is not an image or video of a kind that is read: "
            "JPEG, PNG, WebP, AVIF, HEIC, GIF, BMP, TIFF, JPEG XL, JPEG 2000, PSD, PDF, camera RAW, "
            "MP4, MOV, WebM, MKV, AVI or MTS."
        )
    return "RAW" if format_ == "TIFF" and is_camera_raw(file) else format_
