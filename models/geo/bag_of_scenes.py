"""The bag of scenes: a video described by the whole pictures of a dictionary that its frames resemble.

Penatti, Li, Almeida and Torres, "A visual approach for video geocoding using bag-of-scenes", ICMR, 2012.
It works on similarities, so any encoder can feed it.
"""

from typing import Literal

import numpy as np

from models.arrays import Floats, Ints

Assignment = Literal["hard", "soft"]
Pooling = Literal["max", "average"]

# A scene this much less similar than a frame's best gets 1/e of its activation. For cosines.
SOFTNESS = 0.05


def random_dictionary(pictures: int, size: int, seed: int = 0) -> Ints:
    """Which of so many pictures are the scenes: `size` of them at random, or all. Sorted."""
    return np.sort(np.random.default_rng(seed).permutation(pictures)[:size])


def guided_dictionary(places: Floats, size: int, seed: int = 0) -> Ints:
    """The same, guided by the pictures' (N, 3) places on the sphere so that the scenes cover the map.

    Each next scene is the picture farthest from all so far: a popular spot cannot crowd out the rest.
    """
    if size >= len(places):
        return np.arange(len(places))
    chosen = np.empty(size, np.intp)
    # Tiny random gaps pick the first scene, and decide among pictures of one spot.
    ties = np.random.default_rng(seed).random(len(places)) * 1e-20
    gaps = np.full(len(places), np.inf)
    scene = ties.argmax()
    for rank in range(size):
        chosen[rank] = scene
        gaps = np.minimum(gaps, ((places - places[scene]) ** 2).sum(axis=1) + ties)
        gaps[scene] = -1
        scene = gaps.argmax()
    return np.sort(chosen)


def assign(similarities: Floats, assignment: Assignment = "soft", softness: float = SOFTNESS) -> Floats:
    """(frames, scenes) similarities as activations that sum to one for each frame.

    Between unit vectors, the soft form is the paper's Gaussian of the distance, with σ² = `softness`.
    """
    shortfall = similarities - similarities.max(axis=1, keepdims=True)
    activations = np.exp(shortfall / softness) if assignment == "soft" else (shortfall == 0).astype(float)
    shares: Floats = activations / activations.sum(axis=1, keepdims=True)
    return shares


def bag_of_scenes(
    similarities: Floats,
    assignment: Assignment = "soft",
    pooling: Pooling = "max",
    softness: float = SOFTNESS,
) -> Floats:
    """The (scenes,) activations of a video, from its (frames, scenes) similarities."""
    activations = assign(similarities, assignment, softness)
    bag: Floats = activations.max(axis=0) if pooling == "max" else activations.mean(axis=0)
    return bag
