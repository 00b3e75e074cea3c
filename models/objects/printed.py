"""Finding small printed things: fine keypoints of a whole scene, in tiles that are each matched like a query."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from models.arrays import Bytes, Floats
from models.features.keypoints import Keypoints, detect
from models.matching.verification import project, verify
from models.objects.boxes import Proposal, area, bounds

# The pixels in which keypoints are sought, and one keypoint for so many. More finds smaller things, and costs in step.
AREA = 960 * 720
PIXELS_A_KEYPOINT = 140
# A tile's side, in those pixels. In a larger one, a small thing's visual words are lost among the others.
TILE_SIDE = 220
# Inliers that make a box worth a search of its own, which then verifies it or not. Chance seldom gives so many.
FEWEST_INLIERS = 7


@dataclass(frozen=True)
class FineKeypoints:
    """`extent` is the picture's (2,) width and height in the keypoints' units, and `tile_side` is in those too."""

    keypoints: Keypoints
    extent: Floats
    tile_side: float

    @classmethod
    def of(cls, pixels: Bytes) -> Self:
        sides = np.array(pixels.shape[1::-1])
        sought = min(AREA, int(sides.prod()))
        tile_side = TILE_SIDE * (sides.prod() / sought) ** 0.5 / sides.max()
        return cls(detect(pixels, sought, sought // PIXELS_A_KEYPOINT), sides / sides.max(), tile_side)

    def tile_centres(self) -> Floats:
        """(T, 2), of tiles that together cover the picture."""
        counts = np.ceil(self.extent / self.tile_side).astype(int)
        centres: Floats = (np.indices(counts).reshape(2, -1).T + 0.5) * self.extent / counts
        return centres

    def around(self, centre: Floats, tiles: float = 1) -> Keypoints:
        """Those in a square so many tiles wide, as if it were a picture of its own."""
        side = tiles * self.tile_side
        across, down = (np.abs(self.keypoints.positions[:, axis] - centre[axis]) for axis in (0, 1))
        near = self.keypoints[np.flatnonzero(np.maximum(across, down) <= side / 2)]
        positions = ((near.positions - centre) / side + 0.5).astype(np.float32)
        return replace(near, positions=positions, scales=near.scales / side)

    def locate(self, thing: Keypoints, size: tuple[int, int], centre: Floats) -> Proposal | None:
        """Where a picture of this `size` lies, if it is in or about the tile at `centre`. Inliers are its strength."""
        found = verify(self.around(centre, tiles=2), thing)
        if found is None or found.inliers < FEWEST_INLIERS:
            return None
        frame = np.array([[0, 0], [size[0], 0], size, [0, size[1]]], float) / max(size)
        corners = (project(np.linalg.pinv(found.transform), frame) - 0.5) * 2 * self.tile_side + centre
        box = bounds(corners / self.extent)
        return Proposal(box, found.inliers) if area(box) else None
