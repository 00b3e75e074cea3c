"""RootSIFT keypoints, and the 256-bit codes in which their descriptors are kept."""

from dataclasses import dataclass, fields, replace
from typing import Self

import cv2
import numpy as np

from models.arrays import Bytes, Floats, Ints, Mask, unit
from models.features import sift
from models.features.scale_space import Blobs, Octave, octaves_of, strongest_blobs

# A code says which of a descriptor's 128 values are above these two ranks.
CODE_RANKS = [56, 102]
# The samples about so many blobs stay in the processor's cache while they are described.
BLOBS_AT_ONCE = 600

# In a mirror the 4 × 4 cells swap sides about the point's own axis, and the 8 directions run backwards.
MIRRORED_BINS = np.arange(128).reshape(4, 4, 8)[::-1, :, -np.arange(8)].ravel()


@dataclass(frozen=True)
class Keypoints:
    """N points, strongest first, in units of the picture's longest side.

    `positions` is (N, 2) as x and y, `scales` and `angles` (radians) are (N,), and `codes` is (N, 32).
    """

    positions: Floats
    scales: Floats
    angles: Floats
    codes: Bytes

    @classmethod
    def joined(cls, batches: list[Self]) -> Self:
        return cls(*(np.concatenate([getattr(it, field.name) for it in batches]) for field in fields(cls)))

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, chosen: Ints | Mask | slice) -> Self:
        return type(self)(
            self.positions[chosen], self.scales[chosen], self.angles[chosen], self.codes[chosen]
        )

    @property
    def levels(self) -> Bytes:
        """(N, 128): how many of the two ranks each value is above."""
        bits = np.unpackbits(self.codes, axis=1)
        return bits[:, :128] + bits[:, 128:]

    @property
    def descriptors(self) -> Floats:
        """(N, 128) RootSIFT descriptors, as near as the codes give them."""
        return unit(self.levels.astype(np.float32) + 0.5)

    def mirrored(self) -> Self:
        """The points that the picture would have if it were mirrored about its left edge."""
        bits = np.unpackbits(self.codes, axis=1)[:, np.concatenate([MIRRORED_BINS, 128 + MIRRORED_BINS])]
        positions = self.positions * np.array([-1, 1], np.float32)
        return replace(self, positions=positions, angles=np.pi - self.angles, codes=np.packbits(bits, axis=1))


NO_KEYPOINTS = Keypoints(np.zeros((0, 2)), np.zeros(0), np.zeros(0), np.zeros((0, 32), np.uint8))


def detect(pixels: Bytes, area: int, most_points: int) -> Keypoints:
    """The strongest keypoints of an (H, W, 3) picture, once it is scaled to `area` pixels. A blank one has none."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    zoom = (area / grey.size) ** 0.5
    size = [max(1, round(side * zoom)) for side in grey.shape[::-1]]
    scaled = cv2.resize(grey, size, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC)
    octaves = octaves_of(np.asarray(scaled, np.uint8))
    blobs, batches = strongest_blobs(octaves, most_points), list[Keypoints]()
    for start in range(0, len(blobs), BLOBS_AT_ONCE):
        if wanted := most_points - sum(map(len, batches)):
            batches.append(_described(octaves, blobs[start : start + BLOBS_AT_ONCE], wanted))
    return Keypoints.joined(batches) if batches else NO_KEYPOINTS


def _described(octaves: list[Octave], blobs: Blobs, most_points: int) -> Keypoints:
    rows, angles = sift.angles_of(octaves, blobs)
    blobs, angles = blobs[rows[:most_points]], angles[:most_points]
    # Ranks survive RootSIFT's square root, so it need not be taken.
    codes = code(sift.describe(octaves, blobs, angles))
    side = max(octaves[0].images.shape[1:])
    return Keypoints((blobs.centres + 0.5) / side, 2 * blobs.sigmas / side, angles, codes)


def code(descriptors: Floats) -> Bytes:
    """The (N, 32) codes of (N, 128) descriptors."""
    thresholds = np.sort(descriptors, axis=1)[:, CODE_RANKS]
    return np.packbits(descriptors[:, None, :] > thresholds[:, :, None]).reshape(-1, 32)
