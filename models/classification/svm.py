"""Many linear SVMs on the same points, trained on one shared Gram matrix."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from models.arrays import Floats, Ints
from models.jit import compiled

# Training stops when no margin is further than this from where it should be. Smaller is slower.
TOLERANCE = 0.01
# A bound on the time that contradictory labels under a very high cost can take.
MOST_STEPS_A_POINT = 100


@dataclass(frozen=True)
class Machines:
    """P trained SVMs: their signed dual `coefficients`, and `outputs` on the training points. Both (P, N)."""

    coefficients: Floats
    outputs: Floats


@dataclass(frozen=True)
class Gram:
    """Points made ready for training: centred, and scaled to a mean squared length of one.

    A cost then means the same for every kind of feature. `matrix` holds the points' (N, N) inner products
    plus one, which stands for a constant feature whose weight is the bias. At first every point
    is equally wrong, so the solver's `start` is drawn at random.
    """

    points: Floats
    mean: Floats
    spread: float
    matrix: Floats
    start: int

    @classmethod
    def of(cls, features: Floats, seed: int = 0) -> Self:
        mean = features.mean(axis=0, dtype=np.float64).astype(np.float32)
        points = np.subtract(features, mean, dtype=np.float32)
        spread = float(np.sqrt(np.einsum("nd,nd->n", points, points).mean())) or 1.0
        points /= spread
        matrix = points @ points.T
        matrix += 1
        return cls(points, mean, spread, matrix, int(np.random.default_rng(seed).integers(len(points))))

    def train(self, signs: Ints, cost: float, positive_weight: float = 1) -> Machines:
        """One SVM for each row of the (P, N) `signs`: 1 for a positive, −1 for a negative, 0 to leave out.

        Each minimises ‖w‖²/2 plus `cost` times the hinge losses. Its positives share `positive_weight`
        among them, but never count for less than a negative.
        """
        positives = np.maximum((signs > 0).sum(axis=1), 1)
        positive_costs = cost * np.maximum(positive_weight / positives, 1)
        machines = Machines(np.zeros(signs.shape, np.float32), np.zeros(signs.shape, np.float32))
        for row, positive_cost, coefficients, outputs in zip(
            signs.astype(np.int8), positive_costs, machines.coefficients, machines.outputs, strict=True
        ):
            _descend(self.matrix, row, positive_cost, float(cost), self.start, coefficients, outputs)
        return machines

    def hyperplanes(self, machines: Machines) -> tuple[Floats, Floats]:
        """The (P, D) weights and (P,) biases that apply to features as they were given."""
        weights = machines.coefficients @ self.points / self.spread
        return weights, machines.coefficients.sum(axis=1) - weights @ self.mean


def one_against_all(labels: Ints) -> Ints:
    """The (K, N) signs that set each class of the (N,) labels against the others."""
    return np.where(np.arange(labels.max() + 1)[:, None] == labels, np.int8(1), np.int8(-1))


@compiled
def _descend(
    gram: Floats,
    signs: Ints,
    positive_cost: float,
    negative_cost: float,
    point: int,
    coefficients: Floats,
    outputs: Floats,
) -> None:
    """Dual coordinate descent (Hsieh et al., 2008) from `point`, filling in `coefficients` and `outputs`.

    Each step mends the point that is most wrong, so that most points never enter the solution.
    """
    size = len(signs)
    errors = signs.astype(np.float32)
    lowest = np.where(signs < 0, np.float32(-negative_cost), np.float32(0))
    highest = np.where(signs > 0, np.float32(positive_cost), np.float32(0))
    # 1 where a coefficient may still rise, and −1 where it may still fall.
    up, down = np.sign(highest), np.sign(lowest)
    # The bits of floats that are not negative sort as integers do. With the point's number in the lowest
    # ones, the search for the next point is a plain maximum, which vector instructions can take.
    number_bits = np.int32(2 ** np.ceil(np.log2(size)) - 1)
    for _ in range(MOST_STEPS_A_POINT * size):
        old, row = coefficients[point], gram[point]
        new = min(max(old + errors[point] / row[point], lowest[point]), highest[point])
        coefficients[point], step = new, new - old
        up[point], down[point] = np.sign(highest[point] - new), np.sign(lowest[point] - new)
        worst = np.int32(0)
        for other in range(size):
            error = errors[other] - step * row[other]
            errors[other] = error
            wrongness = np.float32(max(error * up[other], error * down[other])).view(np.int32)
            worst = max(worst, np.int32(wrongness & ~number_bits | other))
        point = int(worst & number_bits)
        if max(errors[point] * up[point], errors[point] * down[point]) <= TOLERANCE:
            break
    outputs[:] = signs - errors
