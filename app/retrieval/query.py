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
from models.cached import cached
from models.features.keypoints import NO_KEYPOINTS, Keypoints
from models.location import Location
from models.matching.layout import Layout
from models.siglip.towers import PictureTokens
from models.siglip.windows import STORED

# The hits that are kept of a search by words, which cost nothing more, and of one by a vector.
KEPT_BY_WORDS = 1000
KEPT_BY_VECTOR = 150


@dataclass(frozen=True)
class Unencoded:
    """Pixels, and the means to encode them on other threads. `siglip` gives None while that model is off."""

    pixels: Bytes
    encoder: Encoder
    siglip: Callable[[Bytes], PictureTokens | None]
    helpers: Executor

    @cached_property
    def begun(self) -> Future[Appearance]:
        return self.helpers.submit(timed("embedding")(self.encoder.appearance), self.pixels)

    @cached_property
    def tokens_begun(self) -> Future[PictureTokens | None]:
        return self.helpers.submit(timed("text_vector")(self.siglip), self.pixels)

    @property
    def appearance(self) -> Appearance:
        return self.begun.result()

    @property
    def tokens(self) -> PictureTokens | None:
        return self.tokens_begun.result()

    @cached
    def windows(self) -> Floats | None:
        return self.tokens.pool(STORED) if self.tokens else None


@dataclass
class Probe:
    """One picture of a query: the `box` (left, top, right, bottom) of an upright original of some `size`."""

    size: tuple[int, int]
    box: tuple[int, int, int, int]
    source: Unencoded | Encoding
    stored_windows: Floats | None = None
    frame: int | None = None
    """Which of an upload's pictures it is, if that has several."""
    by_words: KeptSearch = field(default_factory=lambda: KeptSearch(KEPT_BY_WORDS), init=False)
    by_embedding: KeptSearch = field(default_factory=lambda: KeptSearch(KEPT_BY_VECTOR), init=False)
    by_windows: KeptSearch = field(default_factory=lambda: KeptSearch(KEPT_BY_VECTOR), init=False)
    pairing: Pairing | None = field(default=None, init=False)
    """What has been measured of its pairs so far. So a probe is put to one collection only."""
    _keypoints: Keypoints | None = None

    @classmethod
    def of_picture(cls, picture: Picture, region: Region | None, source: Unencoded) -> Self:
        size = picture.width, picture.height
        return cls(size, View(0, region).box(size), source)

    @classmethod
    def of_encoding(cls, encoding: Encoding, width: int, height: int, windows: Floats | None = None) -> Self:
        return cls((width, height), (0, 0, width, height), encoding, windows)

    def begin_appearance(self, with_text: bool = False) -> None:
        """Let the models run, side by side, while the caller finds keypoints."""
        if isinstance(self.source, Unencoded):
            _ = with_text and self.source.tokens_begun, self.source.begun

    def appearance(self) -> Appearance:
        return self.source.appearance

    def windows(self) -> Floats | None:
        """SigLIP's (10, 768) vectors of the STORED windows, unless that model is off or has yet to reach it."""
        return self.source.windows if isinstance(self.source, Unencoded) else self.stored_windows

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
    """The pictures of a question. A photo has one probe, and a sentence alone has none.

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
