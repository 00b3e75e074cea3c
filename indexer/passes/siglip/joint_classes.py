"""The collection's classes once more, learnt with the text vectors too, and kept only where that measures better.

It serves classification alone, so that no search by picture has to run the text model.
"""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from indexer.catalogue.catalogue import Counter
from indexer.catalogue.derived import Builder, Derivation, Loader, Piece, published
from indexer.indexes.classes import CLASSES, Classes
from indexer.indexes.labelled_sample import LabelledSample
from indexer.indexes.picture_index import published_vocabulary
from indexer.passes.siglip import SIGLIP
from indexer.passes.siglip import store as text_vectors
from models.classification.joint_classifier import JointClassifier


@dataclass(frozen=True)
class JointClasses:
    """The joint classifier for the `Classes` with the same `sample`, or None where theirs made fewer errors."""

    sample: str
    classifier: JointClassifier | None

    @classmethod
    def load(cls, directory: Path) -> Self:
        with np.load(directory / "classifier.npz") as arrays:
            classifier = JointClassifier.of_arrays(arrays) if arrays.files else None
        return cls(json.loads((directory / "sample.json").read_bytes()), classifier)

    def save(self, directory: Path) -> None:
        np.savez(directory / "classifier.npz", **(self.classifier.arrays() if self.classifier else {}))
        (directory / "sample.json").write_text(json.dumps(self.sample))


class JointTraining(Derivation[JointClasses]):
    """Keeps the joint classifier trained. The piece notes whether text `is_on`."""

    kind = "joint_classes"
    depends_on = ("label_edits", "text_stage_edits")

    def is_stale(self, piece: Piece, changes: dict[Counter, int]) -> bool:
        return changes["text_stage_edits"] > 0 or ("is_on" in piece.notes and changes["label_edits"] > 0)

    def build(self, builder: Builder, earlier: Piece) -> Piece:
        collection, catalogue = builder.collection, builder.collection.catalogue
        # The papers' features are too long to keep for every example.
        if not (SIGLIP.is_on(catalogue) and collection.model.preset.backbone):
            return Piece()
        nothing = Piece([], {"is_on": True})
        names, vocabulary = (
            published(catalogue).get(CLASSES.kind, Piece()).names,
            published_vocabulary(collection),
        )
        if not (names and vocabulary):
            return nothing
        classes = Classes.load(catalogue.preset, collection.derived / names[0])
        if any(JointClasses.load(collection.derived / it).sample == classes.sample for it in earlier.names):
            return earlier
        with catalogue.reading():
            sample = LabelledSample.draw(catalogue, vocabulary)
            found, vectors = text_vectors.read(catalogue, classes.examples)
        # Either the labels have changed again, or the pass has yet to reach an example. Either causes a rebuild.
        if not sample or sample.digest() != classes.sample or not np.isin(sample.frame_ids, found).all():
            return nothing
        vectors = vectors[np.searchsorted(found, sample.frame_ids)]
        classifier = JointClassifier.fit(sample.features, vectors, sample.examples, classes.model)
        return Piece([builder.write(JointClasses(classes.sample, classifier))], nothing.notes)

    def load(self, loader: Loader, piece: Piece, before: JointClasses | None) -> JointClasses | None:
        return loader.read(piece.names[0], JointClasses.load) if piece.names else None


JOINT_CLASSES = JointTraining()
