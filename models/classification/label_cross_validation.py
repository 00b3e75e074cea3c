"""Cross-validating the labels of any number of pictures, in blocks, so that time grows linearly."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from models.arrays import Floats, Ints, Mask
from models.classification.classifier import MOST_IMAGES, place_in_class
from models.classification.familiarity import usual_cosine
from models.classification.held_out_ridge import RidgeScores, held_out_supports, is_most_of_label
from models.classification.logistic import Logistic
from models.classification.predictability import Examples, HeldOut, coherence, label_measures, predictability
from models.projection import Projection

# The pictures that are judged together. More judge better, and the time for each grows with the square.
BLOCK = 2400
# A block's edge may cut through a class, so it borrows this many pictures of each label, up to this many in all.
BORROWED_A_LABEL, MOST_BORROWED = 20, 800
# Blocks are cut along so many principal axes. More follow fine classes better, and each takes 4 bytes a picture.
AXES = 48
# Labels are tested so many at a time. More gives each fewer pictures.
LABELS_AT_ONCE = 150
# A label with fewer pictures is not tested.
FEWEST_PICTURES = 3
# A label is coherent if its pictures have this share of the collection's usual cosine among themselves.
COHERENT_FROM = 0.3
# A label is a class if most of it has this support, and this share of the usual cosine among itself.
CORE_SUPPORT, CORE_COHERENCE = 0.7, 0.2

Read = Callable[[Ints], tuple[Floats, Floats]]
"""Gives the (n, D) features and (n, d) embeddings of some rows."""


@dataclass(frozen=True)
class LabelKinds:
    """(K,) facts: a label `is_class` if it says what a picture shows, and `is_coherent` if its pictures are alike."""

    is_tested: Mask
    is_class: Mask
    is_coherent: Mask

    @property
    def are_mostly_classes(self) -> bool:
        return bool(2 * self.is_class.sum() > self.is_tested.sum())

    @classmethod
    def of(cls, labels: Ints, read: Read, class_test: Logistic) -> Self:
        """From (N,) labels in a random order."""
        is_tested = np.bincount(labels) >= FEWEST_PICTURES
        proven, coherent = np.zeros((2, len(is_tested)), bool)
        tested, places = np.flatnonzero(is_tested), place_in_class(labels)
        for chosen in np.array_split(tested, len(tested) // LABELS_AT_ONCE + 1) if len(tested) else ():
            rows = np.flatnonzero(np.isin(labels, chosen))
            rows = rows[np.argsort(places[rows], kind="stable")[:MOST_IMAGES]]
            proven[chosen], coherent[chosen] = _tested(*_examples(rows, labels, read), class_test)
        kinds = cls(is_tested, proven, coherent)
        # Among real classes, two names for one thing cannot be told apart, and are classes all the same.
        return replace(kinds, is_class=proven | coherent) if kinds.are_mostly_classes else kinds


class LabelCrossValidation:
    """Scores pictures against the others of their block. The (N,) labels come in a random order. Thread-safe."""

    def __init__(self, labels: Ints, read: Read) -> None:
        self._labels, self._read = labels, read
        places = place_in_class(labels)
        self._reference = np.argsort(places, kind="stable")[: np.count_nonzero(places < BORROWED_A_LABEL)]

    def blocks(self) -> list[Ints]:
        """All the rows, with like pictures together."""
        rows = np.arange(len(self._labels))
        if len(rows) <= BLOCK:
            return [rows]
        projection = Projection.fit(self._read(rows[:BLOCK])[1], AXES)
        sketches = [projection(self._read(some)[1]) for some in np.array_split(rows, len(rows) // BLOCK)]
        return list(_halved(np.concatenate(sketches), rows))

    def score(self, block: Ints) -> RidgeScores:
        reference, labels = self._reference, self._labels
        reference = reference[~np.isin(reference, block)]
        borrowed = reference[
            np.argsort(~np.isin(labels[reference], labels[block]), kind="stable")[:MOST_BORROWED]
        ]
        rows = np.concatenate([block, borrowed])
        found = RidgeScores.of(*_examples(rows, labels, self._read))
        found = replace(found, rival=np.unique(labels[rows])[found.rival])
        return RidgeScores(*(column[: len(block)] for column in vars(found).values()))

    @staticmethod
    def joined(blocks: list[Ints], each_block: list[RidgeScores]) -> RidgeScores:
        """The blocks' scores as one, in the order of the rows."""
        order = np.argsort(np.concatenate(blocks))
        columns = (
            np.concatenate([getattr(it, column.name) for it in each_block]) for column in fields(RidgeScores)
        )
        return RidgeScores(*(column[order] for column in columns))


def _halved(sketches: Floats, rows: Ints) -> Iterator[Ints]:
    """The rows, halved along the first principal axis of their (N, d) `sketches` until each part is a block."""
    if len(rows) <= BLOCK:
        yield rows
        return
    widest = np.linalg.eigh(np.cov(sketches[rows[:BLOCK]].T))[1][:, -1]
    for half in np.array_split(rows[np.argsort(sketches[rows] @ widest)], 2):
        yield from _halved(sketches, np.sort(half))


def _examples(rows: Ints, labels: Ints, read: Read) -> tuple[Floats, Examples]:
    features, embeddings = read(rows)
    return features, Examples.grouped(embeddings, np.unique(labels[rows], return_inverse=True)[1])


def _tested(features: Floats, examples: Examples, class_test: Logistic) -> tuple[Mask, Mask]:
    """(K,): the labels that prove to be classes, and those that are coherent."""
    labels, leading, usual = examples.labels, examples.is_leader, usual_cosine(examples.embeddings)
    coherent = coherence(examples.embeddings, labels) >= COHERENT_FROM * usual
    one_thing = np.bincount(labels, is_most_of_label(examples)) > 0
    if (count := len(coherent)) == 1:
        return one_thing, coherent
    supports = held_out_supports(features, examples)
    testable = np.flatnonzero(examples.group_counts[labels] > 1)
    measures = label_measures(examples, usual, HeldOut(testable, supports[testable]))
    predictable = predictability(measures, class_test) >= 0.5
    # Many mistakes spoil that test, and leave the class a core that is supported and alike.
    is_core = leading & (supports[np.arange(len(labels)), labels] >= CORE_SUPPORT)
    cores = coherence(examples.embeddings, np.where(is_core, labels, count))[:count]
    has_core = (2 * np.bincount(labels, is_core) > examples.group_counts) & (cores >= CORE_COHERENCE * usual)
    return predictable | one_thing | has_core, coherent
