"""A picture as a grid of cells, in which its keypoints and its patches meet."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from models.arrays import Floats, Ints, Mask
from models.cached import cached
from models.features.keypoints import Keypoints
from models.features.patches import Patches, salience, similarities

# Distances are in steps, of which a square picture is this many across. Without patches, a cell is one step.
STEPS_A_SIDE = 12
# A patch this similar to a distant one of its own picture is part of a pattern, as a page's lines are.
REPEATS_FROM = 0.62
# Patches more than so many steps apart do not resemble each other merely by being neighbours.
DISTANT = 2
# Fewer cells with keypoints than this are too few to be called monotonous.
FEWEST_BUSY_CELLS = 16


@dataclass(frozen=True)
class Layout:
    """A picture's keypoints and patches on one grid, whose cells are numbered row by row.

    `extent` is (2,), the width and height in the keypoints' units.
    Patches may need the model, so `get_patches` is called only once they are wanted. The `hidden` cells lie
    under an overlay, and their keypoints have been taken out.
    """

    keypoints: Keypoints
    extent: Floats
    get_patches: Callable[[], Patches | None]
    hidden: Mask | None = None

    @classmethod
    def of(cls, keypoints: Keypoints, patches: Patches | None) -> Self:
        """The layout of a stored picture, whose extent is inferred from its grid and keypoints."""
        sides = np.array(patches.codes.shape[1::-1] if patches else [1, 1])
        extent = np.maximum(sides / sides.max(), keypoints.positions.max(axis=0, initial=0))
        return cls(keypoints, extent, lambda: patches)

    def without(self, cells: Mask) -> Self:
        kept = ~cells[self.cells_at(self.keypoints.positions)]
        return replace(self, keypoints=self.keypoints[kept], hidden=cells | ~self.visible)

    @cached
    def patches(self) -> Patches | None:
        return self.get_patches()

    @cached
    def size(self) -> Ints:
        """(2,) columns and rows."""
        return np.array(self.patches.codes.shape[1::-1] if self.patches else [STEPS_A_SIDE] * 2)

    @cached
    def step(self) -> float:
        """In cells."""
        return max(1, float(np.sqrt(self.size.prod())) / STEPS_A_SIDE)

    @cached
    def centres(self) -> Floats:
        """(C, 2), in cells."""
        rows, columns = np.divmod(np.arange(self.size.prod()), self.size[0])
        return np.column_stack([columns + 0.5, rows + 0.5])

    @cached
    def visible(self) -> Mask:
        return np.ones(len(self.centres), bool) if self.hidden is None else ~self.hidden

    def in_cells(self, points: Floats) -> Floats:
        scaled: Floats = points * (self.size / self.extent)
        return scaled

    def cells_at(self, points: Floats) -> Ints:
        """The cell of each of (N, 2) points, or the nearest."""
        cells: Ints = self.in_cells(points).clip(0, self.size - 1).astype(np.intp) @ [1, self.size[0]]
        return cells

    def near(self, points: Floats) -> Mask:
        """The cells whose centres are within a step of any of the points."""
        return np.asarray(within(self.centres, self.in_cells(points), self.step).any(axis=1))

    @cached
    def keypoints_in(self) -> Ints:
        return np.bincount(self.cells_at(self.keypoints.positions), minlength=len(self.centres))

    @cached
    def patterned(self) -> Mask:
        """The cells that have keypoints, but whose patches would match any cell of the same pattern."""
        busy = self.keypoints_in > 0
        if self.patches is None:
            return busy
        distant = ~within(self.centres, self.centres, DISTANT * self.step)
        repeated: Mask = (self._self_similarities * distant).max(axis=1) > REPEATS_FROM
        return busy & repeated

    @cached
    def monotony(self) -> float:
        """How alike the patches under the keypoints are: about 0.15 in a photo, and 0.5 in a page of text."""
        if self.patches is None or np.count_nonzero(self.keypoints_in) < FEWEST_BUSY_CELLS:
            return 0
        shares = self.keypoints_in / len(self.keypoints)
        return float(shares @ self._self_similarities @ shares)

    @cached
    def salience(self) -> Floats:
        """Each patch's weight in a comparison."""
        return salience(self._self_similarities, *self.size[::-1])

    @cached
    def _self_similarities(self) -> Floats:
        assert self.patches is not None
        return similarities(self.patches, self.patches)


def within(a: Floats, b: Floats, reach: float) -> Mask:
    """(N, M): which of (N, 2) and (M, 2) points are at most so far apart, both across and down."""
    return (np.abs(a[:, :1] - b[:, 0]) <= reach) & (np.abs(a[:, 1:] - b[:, 1]) <= reach)
