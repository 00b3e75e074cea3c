"""From a picture to its encoding: the one path that indexing, queries and uploads all take."""

from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Literal

import numpy as np

from indexer.encoding.model_files import load_codebook, load_dino
from indexer.hashing import content_hash
from indexer.media import Picture, read_media, to_jpeg
from models.arrays import Bytes, Floats
from models.features.keypoints import Keypoints, detect
from models.features.patches import Patches
from models.location import Location

# The longest side that pictures are decoded to: enough for the keypoints, the model and the thumbnail.
SIDE = 480
THUMBNAIL_SIDE = 320


@dataclass(frozen=True)
class Appearance:
    """`features` is a (D,) unit vector. The papers' features have no `patches`."""

    features: Floats
    patches: Patches | None


@dataclass(frozen=True)
class Encoding:
    appearance: Appearance
    keypoints: Keypoints


@dataclass(frozen=True)
class Frame:
    """A photo, a page or a moment. The size is the upright original's."""

    encoding: Encoding
    thumbnail: bytes
    width: int
    height: int
    time_s: float | None


@dataclass(frozen=True)
class Content:
    """All that is kept of a file's bytes."""

    hash: str
    size: int
    kind: Literal["image", "video"]
    location: Location | None
    frames: list[Frame]


class Encoder:
    """Encodes with the model in a collection's `model` directory. Threads may share one."""

    def __init__(self, model: Path, threads: int = 1) -> None:
        self._dense_codebook = load_codebook(model, "dense")
        self._dino = load_dino(model, threads) if self._dense_codebook is None else None

    def appearance(self, pixels: Bytes) -> Appearance:
        if self._dino is not None:
            features, patches = self._dino(pixels)
        else:
            from models.words.pyramid import pyramid_vector

            assert self._dense_codebook is not None
            features, patches = pyramid_vector(pixels, self._dense_codebook), None
        return Appearance(features.astype(np.float32), patches)

    def content(self, file: BinaryIO, pixel_budget: int | None = None) -> Content:
        media = read_media(file, SIDE, pixel_budget=pixel_budget)
        frames = [self._frame(picture) for picture in media.pictures]
        return Content(content_hash(file), file.tell(), media.kind, media.location, frames)

    def _frame(self, picture: Picture) -> Frame:
        encoding = Encoding(self.appearance(picture.pixels), detect(picture.pixels))
        thumbnail = to_jpeg(picture.pixels, THUMBNAIL_SIDE)
        return Frame(encoding, thumbnail, picture.width, picture.height, picture.time_s)
