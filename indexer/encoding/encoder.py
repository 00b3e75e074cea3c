"""From a picture to its encoding: the one path that indexing, queries and uploads all take."""

import os
from dataclasses import dataclass
from typing import BinaryIO, Literal

import numpy as np

from indexer.annotations import Annotations
from indexer.encoding.model_files import load_dense_codebook, load_dino
from indexer.hashing import content_hash
from indexer.media import Picture, read_media, to_jpeg
from indexer.media.decoder import IN_PROCESS, Decoder
from models.arrays import Bytes, Floats
from models.features.keypoints import Keypoints, detect
from models.features.patches import Patches
from models.presets.preset import Model

THUMBNAIL_SIDE = 320


@dataclass(frozen=True)
class Appearance:
    """A picture as the backbone sees it: `features` is a (D,) unit vector. The papers' features have no `patches`."""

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
    annotations: Annotations
    frames: list[Frame]


class Encoder:
    """A collection's model, loaded and ready to encode pictures. Thread-safe."""

    def __init__(self, model: Model, threads: int = 1) -> None:
        self.preset = model.preset
        self._dino = load_dino(model, threads) if self.preset.backbone else None
        self._dense_codebook = None if self._dino else load_dense_codebook(model)

    def keypoints(self, pixels: Bytes) -> Keypoints:
        return detect(pixels, self.preset.keypoint_area, self.preset.most_keypoints)

    def appearance(self, pixels: Bytes) -> Appearance:
        if self._dino is not None:
            features, patches = self._dino(pixels)
        else:
            from models.words.pyramid import pyramid_vector

            assert self._dense_codebook is not None
            features, patches = pyramid_vector(pixels, self._dense_codebook), None
        return Appearance(features.astype(np.float32), patches)

    def encoding(self, pixels: Bytes) -> Encoding:
        return Encoding(self.appearance(pixels), self.keypoints(pixels))

    def content(self, file: BinaryIO, decoder: Decoder = IN_PROCESS) -> Content:
        media = decoder(read_media, file, self.preset.side)
        frames = [self._frame(picture) for picture in media.pictures]
        return Content(content_hash(file), file.seek(0, os.SEEK_END), media.kind, media.annotations, frames)

    def _frame(self, picture: Picture) -> Frame:
        thumbnail = to_jpeg(picture.pixels, THUMBNAIL_SIDE)
        return Frame(self.encoding(picture.pixels), thumbnail, picture.width, picture.height, picture.time_s)
