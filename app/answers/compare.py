"""Two pictures side by side, by the same evidence that search weighs."""

import numpy as np

from app.retrieval.query import Measurements, Probe
from app.retrieval.scorer import Gallery, Scorer
from app.schemas import Comparison
from indexer.indexes.snapshot import Snapshot
from models.matching.evidence import Weights


def compare(snapshot: Snapshot, a: Probe, b: Probe) -> Comparison:
    a.begin_appearance()
    b.begin_appearance()
    weights, pair = Weights(), np.array([0])
    scorer = Scorer(a, Gallery.of_probe(b), weights, Measurements())
    scorer.check(pair)
    scorer.check_mirrored(pair)
    words = np.array([snapshot.words_between(a.keypoints(), b.keypoints())])
    cosine = snapshot.embed(a.appearance().features) @ snapshot.embed(b.appearance().features)
    total = scorer.of_indexes(cosine, words) + scorer.of_patches(pair) + scorer.of_geometry(pair)

    body = {"score": round(float(weights.score(total)[0]), 6), "size_a": a.size, "size_b": b.size}
    if (geometry := scorer.verified.get(0)) is None:
        return Comparison.model_validate(
            body | {"verified": False, "matches": [], "outline": None, "outline_in_a": None}
        )
    in_a, in_b = geometry.outline(a.extent, b.extent)
    pixels = {
        "matches": np.stack([a.to_pixels(geometry.source), b.to_pixels(geometry.target)], axis=1),
        "outline": b.to_pixels(in_b),
        "outline_in_a": a.to_pixels(in_a),
    }
    return Comparison.model_validate(
        body | {"verified": True} | {key: it.round(1).tolist() for key, it in pixels.items()}
    )
