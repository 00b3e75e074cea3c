"""Many linear SVMs on the same points, trained on one shared Gram matrix."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from models.arrays import Floats, Ints
from models.jit import compiled

# Training stops when no margin is further than this from where it should be. Smaller is slower.
TOLERANCE = 0.02
# A bound on the time that contradictory labels under a very high cost can take.
MOST_SWEEPS = 1000


@dataclass(frozen=True)
class Machines:
    """P trained SVMs: their signed dual `coefficients`, and `outputs` on the training points. Both (P, N)."""

    coefficients: Floats
    outputs: Floats


@dataclass(frozen=True)
class Gram:
    """Points made ready for training: centred, and scaled to a mean squared length of one.

    A cost then means the same for every kind of feature. `matrix` holds the points' (N, N) inner products
    plus one, which stands for a constant feature whose weight is the bias. `order` is the solver's
    way through the points, shuffled because it is slow when those of one class follow each other.
    """

    points: Floats
    mean: Floats
    spread: float
    matrix: Floats
    order: Ints

    @classmethod
    def of(cls, features: Floats, seed: int = 0) -> Self:
        mean = features.mean(axis=0, dtype=np.float64).astype(np.float32)
        points = np.subtract(features, mean, dtype=np.float32)
        spread = float(np.sqrt(np.einsum("nd,nd->n", points, points).mean())) or 1.0
        points /= spread
        matrix = points @ points.T
        matrix += 1
        return cls(points, mean, spread, matrix, np.random.default_rng(seed).permutation(len(points)))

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
            _descend(self.matrix, self.order, row, positive_cost, float(cost), coefficients, outputs)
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
    order: Ints,
    signs: Ints,
    positive_cost: float,
    negative_cost: float,
    coefficients: Floats,
    outputs: Floats,
) -> None:
    """Dual coordinate descent (Hsieh et al., 2008), filling in `coefficients` and `outputs`.

    A look at a point is free and a step costs a row of the matrix, so each sweep steps only at points that
    are nearly as wrong as the worst. Most points then never enter the solution.
    """
    size = len(signs)
    targets = signs.astype(np.float32)
    lowest = np.where(signs < 0, np.float32(-negative_cost), np.float32(0))
    highest = np.where(signs > 0, np.float32(positive_cost), np.float32(0))
    threshold = 0.5
    for _ in range(MOST_SWEEPS):
        worst = 0.0
        for point in order:
            error = targets[point] - outputs[point]
            room = (highest[point] if error > 0 else lowest[point]) - coefficients[point]
            if room == 0:
                continue
            worst = max(worst, abs(error))
            if abs(error) > threshold:
                old, row = coefficients[point], gram[point]
                coefficients[point] = min(max(old + error / row[point], lowest[point]), highest[point])
                step = coefficients[point] - old
                for other in range(size):
                    outputs[other] += step * row[other]
        if worst <= TOLERANCE:
            return
        threshold = max(min(threshold, worst / 2), TOLERANCE)
