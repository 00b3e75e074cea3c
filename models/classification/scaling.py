"""How much each feature counts in classification."""

import numpy as np

from models.arrays import Floats, Ints

# DINOv2's features are a class token, which tells objects apart, and two mean patches, which tell scenes.
PARTS = 3
# The variance within classes starts from so many pictures that vary as much as any two.
PRIOR_PICTURES = 5
# Fisher ratios under this are chance, and count as equal.
LEAST_RATIO = 0.02


def scaling(features: Floats) -> tuple[Floats, Floats]:
    """Each feature's centre and spread.

    Mean patches vary far less than the class token, and unscaled would hardly count. Few images give poor
    variances, so those are drawn towards their mean.
    """
    variances = features.var(axis=0)
    return features.mean(axis=0), np.sqrt(variances + variances.mean() * 20 / len(features) + 1e-12)


def scaling_for(labels: Ints, features: Floats) -> tuple[Floats, Floats]:
    """The centre and spread for S3R. A mean patch counts less if it separates the (N,) labels worse than the token.

    Among objects a mean patch shows mostly background, which misleads where that is new. Histograms, such as the
    S3R paper's, are on one scale already and are only centred.
    """
    if features.min() >= 0:
        return features.mean(axis=0), np.ones_like(features[0])
    centre, spread = scaling(features)
    parts = np.array_split((features - centre) / spread, PARTS, axis=1)
    ratios = np.array([max(_fisher_ratio(part, labels), LEAST_RATIO) for part in parts], np.float32)
    return centre, spread * np.repeat(np.maximum(ratios[0] / ratios, 1), [part.shape[1] for part in parts])


def _fisher_ratio(points: Floats, labels: Ints) -> float:
    """The variance of (N, D) points between their classes, over that within them."""
    classes = [points[labels == label] for label in np.unique(labels)]
    total = points.var(axis=0).sum() * len(points) / max(len(points) - 1, 1) + 1e-12
    scatter = sum(len(members) * members.var(axis=0).sum() for members in classes)
    within = (scatter + PRIOR_PICTURES * total) / (len(points) - len(classes) + PRIOR_PICTURES)
    return float(total / within - 1)
