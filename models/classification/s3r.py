"""S3R: an image described by how much it resembles each sub-set of each class.

Zhang, Wang, Liang, Liu, Huang, Li and Tian, "Beyond bag of words: image representation in sub-semantic
space", ACM Multimedia, 2013. Equation numbers are the paper's.

A trained model needs numpy alone, so what training needs is imported where it is used.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from models.arrays import Floats, Ints

if TYPE_CHECKING:
    from models.classification.svm import Gram


@dataclass(frozen=True)
class Settings:
    alpha: float = 0.5
    """α: the share of semantic similarity in the graph. The rest is visual."""
    subspaces: int | None = 3
    """M: sub-sets for each class. None gives every image its own."""
    semantic_sigma: float = 1.0
    """σ₁, as a multiple of the mean squared distance within the class."""
    visual_sigma: float = 1.0
    """σ₂, likewise."""
    c: float = 100.0
    """C: the weight of an exemplar against one negative. The images of a sub-set share it."""
    cost: float = 2.0
    """The weight of a negative's loss against ‖w‖²/2. Lower gives wider margins, and blurs the classes."""
    class_cost: float = 0.5
    """The same for the one-against-all classifier."""
    normalised: bool = False
    """Whether the Laplacian is scaled by the degrees. Equation 6's is not, and so sets odd images apart."""


# The two earlier methods that section 2.3 names as limiting cases.
SEMANTIC_SPACE = Settings(alpha=0, subspaces=1)
EXEMPLARS = Settings(alpha=1, subspaces=None)


@dataclass(frozen=True)
class S3R:
    """S sub-space classifiers, (S, D) and (S,), and K class classifiers above them, (K, S) and (K,).

    S is M·K, or less where a class has fewer than M images.
    """

    weights: Floats
    biases: Floats
    class_weights: Floats
    class_biases: Floats

    @classmethod
    def fit(cls, features: Floats, labels: Ints, settings: Settings = Settings(), seed: int = 0) -> Self:
        """Train on (N, D) features with (N,) labels from 0 to K − 1."""
        from models.classification.svm import Gram

        gram = Gram.of(features, seed)
        subsets = find_subsets(gram, labels, settings)
        return cls.from_subspaces(
            *subspace_classifiers(gram, labels, subsets, settings), features, labels, settings
        )

    @classmethod
    def from_subspaces(
        cls, weights: Floats, biases: Floats, features: Floats, labels: Ints, settings: Settings
    ) -> Self:
        """Train the one-against-all classifier in the space that the given classifiers span."""
        from models.classification.svm import Gram, one_against_all

        gram = Gram.of(features @ weights.T + biases)
        machines = gram.train(one_against_all(labels), settings.class_cost, settings.c)
        return cls(weights, biases, *gram.hyperplanes(machines))

    def transform(self, features: Floats) -> Floats:
        """(N, D) features as (N, S) sub-semantic vectors."""
        return features @ self.weights.T + self.biases

    def decision(self, features: Floats) -> Floats:
        """The (N, K) class scores of (N, D) features."""
        return self.transform(features) @ self.class_weights.T + self.class_biases


def find_subsets(gram: Gram, labels: Ints, settings: Settings) -> list[Ints]:
    """Steps 1 to 3: the images of each class, split into sub-sets that look alike and mean the same."""
    classes: list[Ints] = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    if settings.subspaces is None:
        return list(np.concatenate(classes)[:, None])
    if settings.subspaces == 1:
        return classes
    semantics = weak_semantics(gram, labels, settings)
    subsets = []
    for members in classes:
        graph = visual_semantic_graph(gram.points[members], semantics[members], settings)
        parts = partition(graph, settings.subspaces, settings.normalised)
        subsets += [members[parts == part] for part in np.unique(parts)]
    return subsets


def weak_semantics(gram: Gram, labels: Ints, settings: Settings) -> Floats:
    """Step 1, equation 1: an SVM for each image against the other classes. Row i of (N, N) is hᵢ."""
    exemplars = list(np.arange(len(labels))[:, None])
    return gram.train(_against_other_classes(exemplars, labels), settings.cost, settings.c).outputs.T


def visual_semantic_graph(visual: Floats, semantic: Floats, settings: Settings) -> Floats:
    """Step 2, equation 5: the (n, n) edge weights among the images of one class."""
    semantic_similarity = _similarity(semantic, settings.semantic_sigma)
    visual_similarity = _similarity(visual, settings.visual_sigma)
    return settings.alpha * semantic_similarity + (1 - settings.alpha) * visual_similarity


def partition(graph: Floats, count: int, normalised: bool) -> Ints:
    """Step 3, equation 6: spectral clustering. Which of `count` parts each node of the (n, n) graph is in."""
    from scipy.cluster.vq import kmeans, vq
    from scipy.linalg import eigh, qr

    if count >= len(graph):
        return np.arange(len(graph))
    degrees = graph.sum(axis=1)
    laplacian = np.diag(degrees) - graph
    scale = (degrees**-0.5 if normalised else np.ones_like(degrees))[:, None]
    embedding = scale * eigh(scale * laplacian * scale.T, subset_by_index=(0, count - 1))[1]
    embedding /= np.abs(embedding).max()  # k-means stops at an absolute tolerance
    # Pivoting finds the nodes that point most nearly at right angles: one start in each part, with no luck.
    starts = qr(embedding.T, mode="r", pivoting=True)[1][:count]
    centres = kmeans(embedding, embedding[starts])[0]
    parts: Ints = vq(embedding, centres)[0]
    return parts


def subspace_classifiers(
    gram: Gram, labels: Ints, subsets: list[Ints], settings: Settings
) -> tuple[Floats, Floats]:
    """Step 4, section 2.3: an SVM for each sub-set, as (S, D) weights and (S,) biases."""
    return gram.hyperplanes(gram.train(_against_other_classes(subsets, labels), settings.cost, settings.c))


def _against_other_classes(subsets: list[Ints], labels: Ints) -> Ints:
    """(S, N) signs. The rest of a sub-set's own class is left out, as equation 1 does for an exemplar."""
    signs = np.zeros((len(subsets), len(labels)), np.int8)
    for row, members in zip(signs, subsets, strict=True):
        row -= labels != labels[members[0]]
        row[members] = 1
    return signs


def _similarity(vectors: Floats, sigma: float) -> Floats:
    """Equations 3 and 4, with the minus sign that the paper's print lacks."""
    centred = vectors - vectors.mean(axis=0)
    products = centred @ centred.T
    squared = np.maximum(products.diagonal()[:, None] + products.diagonal() - 2 * products, 0)
    similarity: Floats = np.exp(-squared / (sigma * squared.mean() or 1))
    return similarity
