"""A PDF's pages, drawn by PDFium, and the text that they hold."""

import io
import math
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any, BinaryIO

import numpy as np
import pypdfium2
from pypdfium2 import raw

from indexer.media.errors import BadRegion, TooLarge, Unsupported
from indexer.media.picture import MOST_PAGES, Picture, Size, View, check_size, scaled
from indexer.media.source import decoding
from models.arrays import Floats

# A page has no pixels of its own. Its width, its height and its regions are counted at this resolution.
DOTS_AN_INCH = 200
_POINTS_AN_INCH = 72

_LOCK = threading.Lock()  # PDFium is not thread-safe, even across documents


def read_pdf(file: BinaryIO, view: View, wanted: slice) -> list[Picture]:
    with _opened(file) as document:
        if not (numbers := range(len(document))[wanted]):
            raise BadRegion(f"There is no such page: the file has {len(document)}.")
        return [_picture(document, number, view) for number in numbers]


def page_text(file: BinaryIO, number: int) -> list[tuple[str, Floats]]:
    """Each line of text on a page, with its (4, 2) corners as shares of the page's sides. A plain scan has none."""
    with decoding(file) as source, _opened(source) as document, closing(document[number]) as page:
        text, size = page.get_textpage(), _size(page)
        to_pixels = pypdfium2.PdfPosConv(page, (0, 0, *size, 0)).to_bitmap
        codes = (raw.FPDFText_GetUnicode(text, index) for index in range(text.count_chars()))
        lines = []
        for line in re.finditer(r"[^\r\n]+", "".join(chr(min(it, sys.maxunicode)) for it in codes)):
            parts = [text.get_rect(it) for it in range(text.count_rects(line.start(), len(line[0])))]
            if parts and (words := "".join(filter(str.isprintable, " ".join(line[0].split())))):
                (left, bottom, _, _), (_, _, right, top) = np.min(parts, axis=0), np.max(parts, axis=0)
                corners = [
                    to_pixels(*it) for it in ((left, top), (right, top), (right, bottom), (left, bottom))
                ]
                lines.append((words, np.divide(corners, size, dtype=np.float32).clip(0, 1)))
        return lines


@contextmanager
def _opened(file: BinaryIO) -> Iterator[pypdfium2.PdfDocument]:
    with _LOCK:
        try:
            document = pypdfium2.PdfDocument(_Stream(file))
        except pypdfium2.PdfiumError as error:
            if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
                raise Unsupported("A PDF that is locked with a password") from error
            raise
        with closing(document):
            if len(document) > MOST_PAGES:
                raise TooLarge(f"The PDF has more pages than the limit of {MOST_PAGES:,}.")
            yield document


def _size(page: pypdfium2.PdfPage) -> Size:
    return scaled(page.get_size(), DOTS_AN_INCH / _POINTS_AN_INCH)


def _picture(document: pypdfium2.PdfDocument, number: int, view: View) -> Picture:
    with closing(document[number]) as page:
        size = _size(page)
        check_size(size)
        (left, top, right, bottom), scale = view.box(size), view.scale(size)
        width, height = scaled((right - left, bottom - top), scale)
        # PDFium decodes a scanned page's image whole.
        images = page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])
        view.claim(max([width * height, *(math.prod(it.get_px_size()) for it in images)]))
        with closing(pypdfium2.PdfBitmap.new_native(width, height, raw.FPDFBitmap_BGR)) as bitmap:
            bitmap.fill_rect((255, 255, 255, 255), 0, 0, width, height)
            whole = -round(left * scale), -round(top * scale), *scaled(size, scale)
            raw.FPDF_RenderPageBitmap(bitmap, page, *whole, 0, raw.FPDF_ANNOT)
            return Picture(bitmap.to_numpy()[..., ::-1].copy(), *size)


class _Stream(io.RawIOBase):
    """The file, for pypdfium2. An exception cannot pass through PDFium: `decoding` raises the drive's afterwards."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        target = memoryview(buffer).cast("B")
        try:
            data = self._file.read(len(target))
        except OSError:
            return 0
        target[: len(data)] = data
        return len(data)
