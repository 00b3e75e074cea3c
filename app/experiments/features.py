"""From a data set's pictures to vectors, by dense SIFT and a choice of codebook, coding and pooling."""

from collections.abc import Callable, Sequence

import numpy as np

from app.experiments.protocol import CodebookKind, CodingName, Protocol
from app.experiments.report import progress
from models.arrays import Bytes, Floats, unit
from models.features.dense_sift import dense_sift
from models.words import pooling
from models.words.codebook import Codebook
from models.words.coding import CODINGS, Codes
from models.words.pyramid import dense_points, pooled_vector

# Descriptors that a codebook is drawn from: more gives slightly better words, and k-means costs in step.
SAMPLE = 250_000

Pooling = Callable[[Codes, Floats], Floats]

POOLINGS: dict[str, Pooling] = {
    "average": lambda codes, _: pooling.average(codes),
    "max": lambda codes, _: pooling.maximum(codes),
    "max, pyramid": pooled_vector,
    "WSA": pooling.arrangement,
    "WSA, pyramid": pooling.arrangement_pyramid,
}


def train_codebook(descriptors: Floats, protocol: Protocol, repeat: int = 0) -> Codebook:
    build = Codebook.kmeans if protocol.codebook is CodebookKind.kmeans else Codebook.random
    return build(descriptors, protocol.words, protocol.seed + repeat)


def dense_codebook(pictures: Sequence[Bytes], protocol: Protocol) -> Codebook:
    return train_codebook(
        sample_descriptors(pictures, max(SAMPLE // len(pictures), 1), protocol.seed), protocol
    )


def sample_descriptors(pictures: Sequence[Bytes], each: int, seed: int) -> Floats:
    """Up to `each` dense descriptors of each picture, at random."""
    rng = np.random.default_rng(seed)
    described = (dense_sift(picture)[0] for picture in pictures)
    return np.concatenate([found[rng.permutation(len(found))[:each]] for found in described])


def encode(
    pictures: Sequence[Bytes],
    codebook: Codebook,
    coding: CodingName,
    poolings: Sequence[str] = ("max, pyramid",),
) -> list[Floats]:
    """For each of the named poolings, the pictures' (N, D) unit vectors."""
    tables: list[Floats] = []
    for row, picture in enumerate(progress(pictures, "Encoding")):
        descriptors, positions = dense_points(picture)
        codes = CODINGS[coding](descriptors, codebook)
        vectors = [unit(POOLINGS[name](codes, positions).ravel()) for name in poolings]
        tables = tables or [np.empty((len(pictures), len(vector)), np.float32) for vector in vectors]
        for table, vector in zip(tables, vectors, strict=True):
            table[row] = vector
    return tables


def pyramid_products(pictures: Sequence[Bytes], codebook: Codebook, coding: CodingName) -> Floats:
    """The (N, N) inner products of the pictures' pyramid vectors: all that a linear method needs of them."""
    [vectors] = encode(pictures, codebook, coding)
    return vectors @ vectors.T
