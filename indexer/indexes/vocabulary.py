"""What a collection learns from its own pictures in order to index them, and when it must learn again."""

import math
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self

import numpy as np

from indexer.catalogue import contents
from indexer.catalogue.collection import Collection
from indexer.encoding.model_files import load_codebook
from models.arrays import Floats, Ints, unit
from models.projection import Projection
from models.words.codebook import LARGEST_IN_FLOATS, BinaryWords, Codebook

# Descriptors that each word is trained on: more gives slightly better words, and costs in step.
DESCRIPTORS_A_WORD = 8
# Pictures that the projection is trained on.
PROJECTION_SAMPLE = 1500


@dataclass(frozen=True)
class Vocabulary:
    """The keypoints' codebook and, for the papers' long features, the projection that shortens them."""

    codebook: Codebook
    projection: Projection | None
    embedding_size: int

    @classmethod
    def train(cls, collection: Collection, frame_ids: Ints, expected: int) -> Self:
        """Train on a sample of the frames, for a collection that is about to hold `expected`."""
        frame_ids = np.random.default_rng(0).permutation(frame_ids)
        codebook = load_codebook(collection.model, "keypoint") or _train_codebook(
            collection, frame_ids, expected
        )
        preset = collection.model.preset
        if preset.backbone:
            return cls(codebook, None, preset.embedding_size)
        _, features = contents.features(collection.catalogue, frame_ids[:PROJECTION_SAMPLE])
        return cls(codebook, Projection.fit(features, preset.embedding_size), preset.embedding_size)

    @classmethod
    def load(cls, directory: Path, embedding_size: int) -> Self:
        arrays = {file.stem: np.asarray(np.load(file, mmap_mode="r")) for file in directory.glob("[!.]*.npy")}
        projection = Projection(arrays["mean"], arrays["axes"]) if "axes" in arrays else None
        binary = None
        if "binary_ids" in arrays:
            binary = BinaryWords(*(arrays[f"binary_{field.name}"] for field in fields(BinaryWords)))
        return cls(Codebook(arrays["words"], arrays["cells"], binary), projection, embedding_size)

    def save(self, directory: Path) -> None:
        arrays = {"words": self.codebook.words, "cells": self.codebook.cells}
        if len(self.codebook) > LARGEST_IN_FLOATS:
            arrays |= {f"binary_{name}": array for name, array in vars(self.codebook.binary).items()}
        for name, array in (arrays | (vars(self.projection) if self.projection else {})).items():
            np.save(directory / name, array)

    def embed(self, features: Floats) -> Floats:
        """(…, D) features as the vectors that `similar` compares. DINOv2's is its class token."""
        return self.projection(features) if self.projection else unit(features[..., : self.embedding_size])


def codebook_size(pictures: int) -> int:
    """4,096 words up to a thousand pictures and 262,144 at a million, so that each word's list stays short."""
    return int(2 ** min(18, round(12 + 0.6 * math.log2(max(pictures / 1000, 1)))))


def outgrown(trained_for: int, added_since: int) -> bool:
    """Whether to train again. Small collections do so sooner: they change faster, and are cheap to index."""
    return added_since >= trained_for * (1 if trained_for < 4000 else 3)


def _train_codebook(collection: Collection, frame_ids: Ints, expected: int) -> Codebook:
    wanted = codebook_size(expected) * DESCRIPTORS_A_WORD
    each = max(48, math.ceil(1.25 * wanted / max(len(frame_ids), 1)))  # some pictures have fewer keypoints
    random = np.random.default_rng(0)
    sample, filled = np.zeros((wanted, 128), np.float32), 0
    for start in range(0, len(frame_ids), 256):
        for points in contents.keypoints(collection.catalogue, frame_ids[start : start + 256]).values():
            chosen = random.permutation(len(points))[: min(each, wanted - filled)]
            sample[filled : filled + len(chosen)] = points[chosen].descriptors
            filled += len(chosen)
        if filled == wanted:
            break
    return Codebook.kmeans(sample[: max(filled, 1)], max(filled // DESCRIPTORS_A_WORD, 1))
