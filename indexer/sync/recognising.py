"""Matching a file to a row by its picture, where both its path and its bytes have changed."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from indexer.catalogue import contents, file_rows
from indexer.catalogue.catalogue import Catalogue
from indexer.catalogue.file_rows import Known
from indexer.duplicates import store
from indexer.duplicates.search import read_thumbnail
from indexer.encoding.encoder import Content
from models.arrays import Floats
from models.duplicates.differences import is_print
from models.duplicates.thumbnails import Thumbnail, place

# So many of the most similar removed images are compared with a new picture.
CANDIDATES = 3


class Departures:
    """The images whose files have gone. Those of a killed run are included, as contents last until a run ends."""

    def __init__(self, catalogue: Catalogue, planned: Sequence[Known]) -> None:
        self._catalogue = catalogue
        self._planned = planned
        self._claimed: set[int] = set()

    def claim(self, new: Content) -> Known | None:
        """The row that `new` is an edit of, each at most once. None for a document, whose words a thumbnail hides."""
        rows, features = self._pictures
        if not rows or len(new.frames) > 1:
            return None
        picture = _thumbnail(new)
        if is_print(picture.levels):
            return None
        nearest = np.argsort(-(features @ new.frames[0].encoding.appearance.features))[:CANDIDATES]
        for row in (rows[int(it)] for it in nearest):
            if row.id not in self._claimed and _shows(self._catalogue, row, picture):
                self._claimed.add(row.id)
                return row
        return None

    @cached_property
    def _pictures(self) -> tuple[list[Known], Floats]:
        catalogue = self._catalogue
        rows = {
            frame_id: row
            for row in (*file_rows.just_departed(catalogue), *self._planned)
            if row.content and (frame_id := store.frame_id_of(catalogue, row.content))
        }
        found, features = contents.features(catalogue, np.array(list(rows), np.int64))
        return [rows[it] for it in found.tolist()], features


def is_another_picture(catalogue: Catalogue, row: Known, new: Content) -> bool:
    """Whether `new` differs from the row's picture. False if that is gone, so a deleted image stays deleted."""
    is_kept = row.content not in (None, new.hash) and contents.has(catalogue, row.content or "")
    return is_kept and not _shows(catalogue, row, _thumbnail(new))


def _shows(catalogue: Catalogue, row: Known, picture: Thumbnail) -> bool:
    old = read_thumbnail(catalogue, store.frame_id_of(catalogue, row.content or ""))
    return bool(old and place(old, picture))


def _thumbnail(content: Content) -> Thumbnail:
    return Thumbnail.of(content.frames[0].thumbnail, content.frames[0].encoding.keypoints)
