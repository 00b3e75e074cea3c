"""How likely each of a fixed set of windows is to frame a thing, by two cues that need no further run of a model."""

from dataclasses import replace

import numpy as np

from models.arrays import Floats, unit
from models.features.patches import Patches, similarities
from models.siglip.towers import PictureTokens
from models.siglip.windows import GRID, sliding

# Width, height and stride, in SigLIP's tokens. Each window costs 0.03 ms to pool.
_SHAPES = [(3, 3, 1), (4, 4, 1), (3, 5, 1), (5, 3, 1), (4, 6, 2), (6, 4, 2), (6, 6, 2), (8, 8, 2)]
WINDOWS = np.vstack([sliding(*shape) for shape in _SHAPES])
BOXES = WINDOWS / GRID


def cohesion(patches: Patches) -> Floats:
    """For each of BOXES, how far its DINOv2 patches resemble each other and nothing outside. At most 1.

    It is the chance that a step from one of its patches to a similar patch stays within the box, less the
    chance of that for a blind step.
    """
    rows, columns = patches.codes.shape[:2]
    inside = _covered(BOXES[:, 1::2], rows)[:, :, None] * _covered(BOXES[:, ::2], columns)[:, None]
    inside = inside.reshape(len(BOXES), -1)
    affinities = np.square(similarities(patches, patches).clip(0))
    steps = affinities / affinities.sum(axis=1, keepdims=True)
    stays: Floats = (inside @ steps * inside).sum(axis=1) / inside.sum(axis=1) - inside.mean(axis=1)
    return stays


def window_contrasts(tokens: PictureTokens, centre: Floats) -> Floats:
    """(W, 768): each window's centred SigLIP vector, less the mean of them all, which is the scene's part.

    Tokens are pooled evenly. Attention would favour the few tokens, often in the sky, in which SigLIP keeps a
    summary of the whole picture, and the best window would then lie far from the thing.
    """
    vectors = unit(replace(tokens, logits=np.zeros_like(tokens.logits)).pool(WINDOWS) - centre)
    contrasts: Floats = vectors - vectors.mean(axis=0)
    return contrasts


def _covered(spans: Floats, cells: int) -> Floats:
    """(W, cells): the share of each of a side's equal cells that each of (W, 2) spans covers."""
    starts = np.arange(cells)
    shares = np.minimum(spans[:, 1:] * cells, starts + 1) - np.maximum(spans[:, :1] * cells, starts)
    return shares.clip(0).astype(np.float32)
