"""The collection's classes: S3R trained on its labels, and an index of every frame's S3R vector."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Self

import numpy as np

from indexer.durable import is_intact
from indexer.indexes.derived import Builder, Derivation, Loader, Piece
from indexer.indexes.picture_index import published_vocabulary
from indexer.indexes.segment import Hits
from indexer.indexes.vector_index import VectorIndex
from indexer.indexes.vocabulary import Vocabulary
from indexer.store import contents, records
from indexer.store.catalogue import Catalogue, Counter
from models.arrays import Floats, Ints, Mask
from models.classification.classifier import MOST_CLASSES, MOST_IMAGES, Classifier, place_in_class
from models.classification.familiarity import familiarity, usual_cosine
from models.classification.s3r import S3R
from models.projection import Projection

# The index is written again once so great a share of it has changed. Till then readers add the new frames.
MOST_LAG = 0.001
# The frames that a video or a document gives to training: more would let one file speak for its class.
FRAMES_A_VIDEO = 4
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

    `sample` is a hash of the examples that the classifier was trained on. A reader's `tail` has the
    frames that are newer than the `index`.
    """

    labels: list[str]
    usual_cosine: float
    classifier: Classifier
    index: ClassIndex
    sample: str = ""
    tail: ClassIndex | None = None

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

    def search(self, features: Floats, allowed: Mask, count: int) -> Hits:
        vector = self.classifier.vectors(features[None])[0]
        return Hits.merge([it.search(vector, allowed, count) for it in (self.index, self.tail) if it], count)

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


class ClassTraining(Derivation[Classes]):
    """The piece's notes are the `size` of its index, and the `last_frame_id` there."""

    kind = "classes"
    depends_on = ("label_edits", "frame_edits")

    def is_stale(self, piece: Piece, changes: dict[Counter, int]) -> bool:
        is_lagging = bool(piece.names) and changes["frame_edits"] > MOST_LAG * piece.notes["size"]
        return is_lagging or changes["label_edits"] > 0

    def build(self, builder: Builder, earlier: Piece) -> Piece:
        collection, catalogue = builder.collection, builder.collection.catalogue
        frame_ids, vocabulary = contents.frame_ids(catalogue), published_vocabulary(collection)
        intact = [path for name in earlier.names if is_intact(path := collection.derived / name)]
        before = Classes.load(intact[0]) if intact else None
        classes = vocabulary and Classes.train(catalogue, vocabulary, frame_ids, before)
        if classes is None:
            return Piece()
        if classes is before:
            return earlier
        return Piece([builder.write(classes)], {"size": len(frame_ids), "last_frame_id": int(frame_ids[-1])})

    def load(self, loader: Loader, piece: Piece, before: Classes | None) -> Classes | None:
        if not piece.names:
            return None
        catalogue, classes = loader.collection.catalogue, loader.read(piece.names[0], Classes.load)
        tail = before.tail if before and before.index is classes.index else None
        newer = contents.frame_ids(catalogue, piece.notes["last_frame_id"])
        if not (tail and np.array_equal(tail.frame_ids, newer)):
            tail = ClassIndex.build(catalogue, classes.classifier, newer, tail)
        return replace(classes, tail=tail)


CLASSES = ClassTraining()


def _balanced_sample(catalogue: Catalogue) -> tuple[list[str], Floats]:
    """Labels and features, as evenly as the classes allow."""
    rows = contents.labelled_frames(catalogue, FRAMES_A_VIDEO)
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
