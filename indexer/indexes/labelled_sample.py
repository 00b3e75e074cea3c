"""The labelled frames that a collection's classes are learnt from."""

import hashlib
import json
from dataclasses import dataclass
from typing import Self

import numpy as np

from indexer.catalogue import contents
from indexer.catalogue.catalogue import Catalogue
from indexer.indexes.vocabulary import Vocabulary
from models.arrays import Floats, Ints
from models.classification.classifier import MOST_CLASSES, MOST_IMAGES, place_in_class
from models.classification.predictability import Examples

# The frames that a video or a document gives to training: more would let one file speak for its class.
FRAMES_A_VIDEO = 4


@dataclass(frozen=True)
class LabelledSample:
    """(N,) frames, with the (N, D) `features` that S3R reads. The `examples` number the `labels` in order."""

    labels: list[str]
    frame_ids: Ints
    features: Floats
    examples: Examples

    @classmethod
    def draw(cls, catalogue: Catalogue, vocabulary: Vocabulary) -> Self | None:
        """A class-balanced sample, from no more labels than S3R takes. None if there is no label."""
        rows = contents.labelled_frames(catalogue, FRAMES_A_VIDEO)
        if not rows:
            return None
        labels = sorted(list(dict.fromkeys(label for label, _ in rows))[:MOST_CLASSES])
        number_of = {label: number for number, label in enumerate(labels)}
        pairs = np.array([(number_of[label], frame_id) for label, frame_id in rows if label in number_of])
        chosen = np.sort(np.argsort(place_in_class(pairs[:, 0]), kind="stable")[:MOST_IMAGES])
        numbers, frame_ids = pairs[chosen].T
        found, features = contents.features(catalogue, frame_ids)
        features = features[np.searchsorted(found, frame_ids)]
        return cls(labels, frame_ids, features, Examples.grouped(vocabulary.embed(features), numbers))

    def digest(self) -> str:
        """A hash of all that training reads. A new vocabulary may change the embeddings alone."""
        digest = hashlib.sha256(json.dumps(self.labels).encode())
        for array in self.frame_ids, self.features, self.examples.labels, self.examples.embeddings:
            digest.update(array.tobytes())
        return digest.hexdigest()
