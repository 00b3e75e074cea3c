"""The collection's classes: S3R trained on its labels, and an index of every frame's S3R vector."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Self

import numpy as np

from indexer.durable import is_intact
from indexer.indexes import derived
from indexer.indexes.segment import Hits
from indexer.indexes.vector_index import VectorIndex
from indexer.indexes.vocabulary import Vocabulary
from indexer.store import contents, records
from indexer.store.catalogue import Catalogue
from indexer.store.collection import Collection
from models.arrays import Floats, Ints, Mask
from models.classification.classifier import MOST_CLASSES, MOST_IMAGES, Classifier, place_in_class
from models.classification.familiarity import familiarity, usual_cosine
from models.classification.s3r import S3R
from models.projection import Projection

# The index is written again once so great a share of it has changed. Till then readers add the new frames.
MOST_LAG = 0.001
_BATCH = 1024


@dataclass(frozen=True)
class ClassIndex:
    """The S3R vectors of some (N,) frames."""

    frame_ids: Ints
    vectors: VectorIndex

    @classmethod
    def build(
        cls,
        catalogue: Catalogue,
        classifier: Classifier,
        frame_ids: Ints,
        earlier: "ClassIndex | None" = None,
    ) -> Self | None:
        """None if none of the frames is left. Those in an `earlier` index by this classifier are copied."""
        found = [frame_ids[:0]]

        def batches() -> Iterator[Floats]:
            new = frame_ids
            if earlier:
                rows = np.flatnonzero(np.isin(earlier.frame_ids, frame_ids))
                found.append(earlier.frame_ids[rows])
                yield from earlier.vectors.batches(rows)
                new = frame_ids[frame_ids > earlier.frame_ids[-1]]
            for start in range(0, len(new), _BATCH):
                left, features = contents.features(catalogue, new[start : start + _BATCH])
                if len(left):
                    found.append(left)
                    yield classifier.vectors(features)

        vectors = VectorIndex.build(batches())
        return cls(np.concatenate(found), vectors) if vectors else None

    def search(self, vector: Floats, allowed: Mask, count: int) -> Hits:
        rows, cosines = self.vectors.search(vector, allowed[self.frame_ids], count)
        return Hits(self.frame_ids[rows], cosines)


@dataclass(frozen=True)
class Classes:
    """`usual_cosine` is how near a labelled picture's nearest neighbour tends to be.

    `sample` is a hash of the examples that the classifier was trained on.
    """

    labels: list[str]
    usual_cosine: float
    classifier: Classifier
    index: ClassIndex
    sample: str = ""

    @classmethod
    def train(
        cls, catalogue: Catalogue, vocabulary: Vocabulary, frame_ids: Ints, earlier: Self | None = None
    ) -> Self | None:
        """None where S3R cannot help, with under two classes or too many. Neighbours vote there.

        Most changes to a large collection leave its sample as it was, and then the `earlier` work still holds.
        """
        if records.label_count(catalogue) > MOST_CLASSES:
            return None
        with catalogue.reading():
            names, features = _balanced_sample(catalogue)
        labels = sorted(set(names))
        if len(labels) < 2:
            return None
        sample = hashlib.sha256(json.dumps(names).encode() + features.tobytes()).hexdigest()
        usual = usual_cosine(vocabulary.embed(features))
        if earlier and earlier.sample == sample:
            changed = np.setxor1d(frame_ids, earlier.index.frame_ids, assume_unique=True)
            if len(changed) < MOST_LAG * len(frame_ids) and usual == earlier.usual_cosine:
                return earlier
            classifier = earlier.classifier
            index = ClassIndex.build(catalogue, classifier, frame_ids, earlier.index)
        else:
            classifier = Classifier.fit(features, _numbered(names))
            index = ClassIndex.build(catalogue, classifier, frame_ids)
        return cls(labels, usual, classifier, index, sample) if index else None

    @classmethod
    def load(cls, directory: Path) -> Self:
        with np.load(directory / "classifier.npz") as arrays:
            s3r = S3R(*(arrays[field.name] for field in fields(S3R)))
            projection = Projection(arrays["mean"], arrays["axes"]) if "axes" in arrays else None
            classifier = Classifier(
                s3r, arrays["centre"], arrays["spread"], float(arrays["sharpness"]), projection
            )
        index = ClassIndex(np.load(directory / "frames.npy"), VectorIndex.load(directory))
        return cls(**json.loads((directory / "labels.json").read_bytes()), classifier=classifier, index=index)

    def familiarity(self, features: Floats, nearest_cosine: float) -> float:
        margin = self.classifier.margins(features[None]).max()
        return familiarity(nearest_cosine / self.usual_cosine, margin)

    def save(self, directory: Path) -> None:
        model = self.classifier
        arrays = vars(model.s3r) | (vars(model.projection) if model.projection else {})
        np.savez(
            directory / "classifier.npz",
            centre=model.centre,
            spread=model.spread,
            sharpness=model.sharpness,
            **arrays,
        )
        np.save(directory / "frames.npy", self.index.frame_ids)
        self.index.vectors.save(directory)
        (directory / "labels.json").write_text(
            json.dumps({"labels": self.labels, "usual_cosine": self.usual_cosine, "sample": self.sample})
        )


def publish_classes(collection: Collection) -> None:
    catalogue = collection.catalogue
    with derived.publishing(collection) as published:
        edits, frame_ids = catalogue.get("label_edits"), contents.frame_ids(catalogue)
        vocabulary = (
            Vocabulary.load(collection.derived / published.vocabulary) if published.vocabulary else None
        )
        directory = collection.derived / str(published.classifier)
        earlier = Classes.load(directory) if is_intact(directory) else None
        classes = vocabulary and Classes.train(catalogue, vocabulary, frame_ids, earlier)
        if classes is None or classes is not earlier:
            name, last = (derived.write(collection, classes), int(frame_ids[-1])) if classes else (None, 0)
            published = replace(published, classifier=name, classified_to=last)
        derived.switch(collection, replace(published, label_edits=edits))


def _balanced_sample(catalogue: Catalogue) -> tuple[list[str], Floats]:
    """Labels and features, as evenly as the classes allow. A video gives its first few frames."""
    rows = catalogue.execute(
        """SELECT DISTINCT label, frames.id, frames.content FROM files CROSS JOIN frames USING (content)
           WHERE state = 'present' AND label IS NOT NULL AND position < 4 ORDER BY frames.content, position, label"""
    ).fetchall()  # in order of hash: a shuffle that does not depend on how the collection grew
    if not rows:
        return [], np.zeros((0, 0))
    chosen = np.sort(
        np.argsort(place_in_class(_numbered([row[0] for row in rows])), kind="stable")[:MOST_IMAGES]
    )
    frame_ids = np.array([rows[index][1] for index in chosen])
    found, features = contents.features(catalogue, frame_ids)
    return [rows[index][0] for index in chosen], features[np.searchsorted(found, frame_ids)]


def _numbered(names: list[str]) -> Ints:
    numbers = {name: number for number, name in enumerate(sorted(set(names)))}
    return np.array([numbers[name] for name in names])
