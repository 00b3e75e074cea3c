"""A question's pictures, encoded only as far as the answer needs."""

import time
from collections.abc import Callable
from concurrent.futures import Executor, Future
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from app.retrieval.kept_search import KeptSearch
from app.retrieval.pairing import Pairing
from app.stages import timed
from indexer.encoding.encoder import Appearance, Encoder, Encoding
from indexer.media import Picture, Region, View
from models.arrays import Bytes, Floats
from models.features.keypoints import NO_KEYPOINTS, Keypoints
from models.location import Location
from models.matching.layout import Layout

# The hits that are kept of a search by words, which cost nothing more, and of one by embedding.
KEPT_BY_WORDS = 1000
KEPT_BY_EMBEDDING = 150


@dataclass(frozen=True)
class Unencoded:
    """Pixels, and the means to encode them on another thread."""

    pixels: Bytes
    encoder: Encoder
    helpers: Executor

    @cached_property
    def begun(self) -> Future[Appearance]:
        return self.helpers.submit(timed("embedding")(self.encoder.appearance), self.pixels)

    @property
    def appearance(self) -> Appearance:
        return self.begun.result()


@dataclass
class Probe:
    """One picture of a query: the `box` (left, top, right, bottom) of an upright original of some `size`."""

    size: tuple[int, int]
    box: tuple[int, int, int, int]
    source: Unencoded | Encoding
    by_words: KeptSearch = field(default_factory=lambda: KeptSearch(KEPT_BY_WORDS), init=False)
    by_embedding: KeptSearch = field(default_factory=lambda: KeptSearch(KEPT_BY_EMBEDDING), init=False)
    pairing: Pairing | None = field(default=None, init=False)
    """What has been measured of its pairs so far. So a probe is put to one collection only."""
    text_vector: Floats | None = field(default=None, init=False)
    """The picture as the text model sees it, once an answer has needed that."""
    _keypoints: Keypoints | None = None

    @classmethod
    def of_picture(cls, picture: Picture, region: Region | None, encoder: Encoder, helpers: Executor) -> Self:
        size = picture.width, picture.height
        return cls(size, View(0, region).box(size), Unencoded(picture.pixels, encoder, helpers))

    @classmethod
    def of_encoding(cls, encoding: Encoding, width: int, height: int) -> Self:
        return cls((width, height), (0, 0, width, height), encoding)

    def begin_appearance(self) -> None:
        """Let the model run while the caller finds keypoints."""
        if isinstance(self.source, Unencoded):
            _ = self.source.begun

    def appearance(self) -> Appearance:
        return self.source.appearance

    def keypoints(self) -> Keypoints:
        if isinstance(self.source, Encoding):
            return self.source.keypoints
        if self._keypoints is None:
            with timed("keypoints"):
                self._keypoints = self.source.encoder.keypoints(self.source.pixels)
        return self._keypoints

    def layout(self, with_keypoints: bool = True) -> Layout:
        keypoints = self.keypoints() if with_keypoints else NO_KEYPOINTS
        source = self.source  # a cycle through the probe would keep replaced indexes mapped
        return Layout(keypoints, self.extent, lambda: source.appearance.patches)

    @property
    def extent(self) -> Floats:
        """The box's width and height in the keypoints' units, where the longer is one."""
        sides = np.subtract(self.box[2:], self.box[:2])
        extent: Floats = sides / sides.max()
        return extent

    def to_pixels(self, points: Floats) -> Floats:
        """(N, 2) keypoint positions as pixels of the upright original."""
        pixels: Floats = points * np.subtract(self.box[2:], self.box[:2]).max() + self.box[:2]
        return pixels


@dataclass(frozen=True)
class Query:
    """A photo has one probe, and a sentence alone has none.

    Where the query is one of the collection's, `own_id` is the image to leave out, and `own_frame_id` its frame.
    """

    probes: list[Probe]
    is_video: bool = False
    location: Location | None = None
    own_id: int | None = None
    own_frame_id: int = 0
    asked_at: float = field(default_factory=time.perf_counter)
    enlarged: Callable[[], Bytes] | None = None
    """For a query of one photo: its probe's pixels, read again in more detail."""

    @property
    def is_whole_photo(self) -> bool:
        return bool(self.enlarged) and [it.box for it in self.probes] == [(0, 0, *self.probes[0].size)]

    def begin_appearances(self) -> None:
        """Let the model work through the probes while the caller ranks the first of them."""
        for probe in self.probes:
            probe.begin_appearance()
