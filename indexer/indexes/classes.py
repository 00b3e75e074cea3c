"""The collection's classes: S3R trained on its labels, and an index of every frame's S3R vector."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np

from indexer.catalogue import contents, records
from indexer.catalogue.catalogue import Catalogue, Counter
from indexer.catalogue.derived import Builder, Derivation, Loader, Piece, published
from indexer.durable import is_intact
from indexer.indexes.labelled_sample import LabelledSample
from indexer.indexes.picture_index import published_vocabulary
from indexer.indexes.segment import Hits
from indexer.indexes.vector_index import VectorIndex
from models.arrays import Floats, Ints, Mask
from models.classification.classifier import MOST_CLASSES, Classifier
from models.classification.label_model import LabelModel
from models.classification.label_vote import predictability_by_vote
from models.classification.logistic import Logistic, probability
from models.classification.predictability import is_usable
from models.presets.preset import Preset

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
    """A collection's trained classifier, and its index by class.

    `examples` are the (N,) frames that the `model` learnt from, and `sample` is a hash of them.
    A reader's `tail` has the frames that are newer than the `index`.
    """

    preset: Preset
    labels: list[str]
    model: LabelModel
    examples: Ints
    index: ClassIndex
    sample: str = ""
    tail: ClassIndex | None = None

    @property
    def classifier(self) -> Classifier:
        return self.model.classifier

    @classmethod
    def train(
        cls, catalogue: Catalogue, sample: LabelledSample, frame_ids: Ints, earlier: Self | None
    ) -> Self | None:
        """The trained classes, or None where no label can be told from the pictures.

        Most changes to a large collection leave its sample as it was, and then the `earlier` work still holds.
        """
        digest = sample.digest()
        if earlier and earlier.sample == digest:
            changed = np.setxor1d(frame_ids, earlier.index.frame_ids, assume_unique=True)
            if len(changed) < MOST_LAG * len(frame_ids):
                return earlier
            index = ClassIndex.build(catalogue, earlier.classifier, frame_ids, earlier.index)
            return replace(earlier, index=index) if index else None
        model = LabelModel.fit(sample.features, sample.examples, class_test(catalogue.preset))
        if model is None:
            return None
        index = ClassIndex.build(catalogue, model.classifier, frame_ids)
        return cls(catalogue.preset, sample.labels, model, sample.frame_ids, index, digest) if index else None

    @classmethod
    def load(cls, preset: Preset, directory: Path) -> Self:
        with np.load(directory / "classifier.npz") as arrays:
            model, examples = LabelModel.of_arrays(arrays), arrays["examples"]
        index = ClassIndex(np.load(directory / "frames.npy"), VectorIndex.load(directory))
        said = json.loads((directory / "labels.json").read_bytes())
        return cls(preset, said["labels"], model, examples, index, said["sample"])

    def search(self, features: Floats, allowed: Mask, count: int) -> Hits:
        vector = self.classifier.vectors(features[None])[0]
        return Hits.merge([it.search(vector, allowed, count) for it in (self.index, self.tail) if it], count)

    def has_class_for(self, features: Floats) -> bool:
        """Whether the label with the widest margin for a picture is a true class, and no mixed folder."""
        return bool(self.model.is_class[self.classifier.margins(features[None]).argmax()] >= 0.5)

    def likeliest_examples(self, features: Floats) -> Ints:
        """Some frames of the class that a picture would fall in."""
        return self.examples[self.model.likeliest_examples(features)]

    def familiarity(self, features: Floats, cosines: Floats, resemblance: float | None = None) -> float:
        """The probability that a picture is of one of the classes.

        It is judged by its cosines with its `likeliest_examples`, and its patches' `resemblance` to the nearest.
        """
        weights = self.preset.tuning["classes"]["familiarity" + "_without_patches" * (resemblance is None)]
        measures = self.model.measures(features, cosines) | {"resemblance": resemblance or 0}
        return float(probability(weights, measures) * self.model.is_class[self.model.likeliest(features)])

    def save(self, directory: Path) -> None:
        np.savez(directory / "classifier.npz", examples=self.examples, **self.model.arrays())
        np.save(directory / "frames.npy", self.index.frame_ids)
        self.index.vectors.save(directory)
        (directory / "labels.json").write_text(json.dumps({"labels": self.labels, "sample": self.sample}))


class ClassTraining(Derivation[Classes]):
    """Keeps the classifier trained.

    The piece notes whether some label `is_usable`, and whether there are `too_many` for S3R. If S3R is trained,
    it also notes the `size` of the index and its `last_frame_id`.
    """

    kind = "classes"
    depends_on = ("label_edits", "frame_edits")

    def is_stale(self, piece: Piece, changes: dict[Counter, int]) -> bool:
        is_lagging = bool(piece.names) and changes["frame_edits"] > MOST_LAG * piece.notes["size"]
        return is_lagging or changes["label_edits"] > 0

    def build(self, builder: Builder, earlier: Piece) -> Piece:
        collection, catalogue = builder.collection, builder.collection.catalogue
        frame_ids, vocabulary = contents.frame_ids(catalogue), published_vocabulary(collection)
        with catalogue.reading():
            count = records.label_count(catalogue)
            sample = LabelledSample.draw(catalogue, vocabulary) if vocabulary else None
        if sample is None:
            return Piece()
        if not 2 <= count <= MOST_CLASSES:
            predictable = predictability_by_vote(sample.examples, class_test(catalogue.preset))
            return Piece(
                [], {"is_usable": is_usable(sample.examples, predictable), "too_many": count > MOST_CLASSES}
            )
        intact = [path for name in earlier.names if is_intact(path := collection.derived / name)]
        before = Classes.load(catalogue.preset, intact[0]) if intact else None
        classes = Classes.train(catalogue, sample, frame_ids, before)
        if classes is None:
            return Piece()
        if classes is before:
            return earlier
        notes = {"size": len(frame_ids), "last_frame_id": int(frame_ids[-1]), "is_usable": True}
        return Piece([builder.write(classes)], notes)

    def load(self, loader: Loader, piece: Piece, before: Classes | None) -> Classes | None:
        if not piece.names:
            return None
        catalogue = loader.collection.catalogue
        classes = loader.read(piece.names[0], partial(Classes.load, catalogue.preset))
        tail = before.tail if before and before.index is classes.index else None
        newer = contents.frame_ids(catalogue, piece.notes["last_frame_id"])
        if not (tail and np.array_equal(tail.frame_ids, newer)):
            tail = ClassIndex.build(catalogue, classes.classifier, newer, tail)
        return replace(classes, tail=tail)


CLASSES = ClassTraining()


def class_test(preset: Preset) -> Logistic:
    """The fitted weights that say whether a label is a class."""
    weights: Logistic = preset.tuning["classes"]["class_test"]
    return weights


def has_usable_label(catalogue: Catalogue) -> bool:
    """Whether, when the classes were last trained, some label could be told from the picture.

    So it is where most labels name one thing each, as in a catalogue of products.
    """
    return bool(_notes(catalogue).get("is_usable"))


def has_too_many_labels(catalogue: Catalogue) -> bool:
    """Whether there were more labels than S3R takes, at the last training."""
    return bool(_notes(catalogue).get("too_many"))


def _notes(catalogue: Catalogue) -> dict[str, int]:
    return published(catalogue).get(CLASSES.kind, Piece()).notes
