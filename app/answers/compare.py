"""Two pictures side by side, by the same evidence that search weighs."""

import numpy as np

from app.retrieval.candidates import ProbeVectors, has_windows
from app.retrieval.overlay import pairing_beyond_overlay
from app.retrieval.pairing import Gallery, Pairing
from app.retrieval.query import Probe
from app.retrieval.ranking import score_pairs
from app.schemas import Comparison
from indexer.filters.filters import EVERYTHING
from indexer.indexes.snapshot import Snapshot


def compare(snapshot: Snapshot, a: Probe, b: Probe) -> Comparison:
    """`b` gets the score and verdict that it would have among the results of a search for `a`."""
    a.begin_appearance(has_windows(snapshot))
    b.begin_appearance(has_windows(snapshot))
    searched = pairing_beyond_overlay(snapshot, a, snapshot.mask(EVERYTHING))
    gallery = Gallery.of_one(b.keypoints(), b.appearance().patches)
    words = snapshot.words_between(searched.own.keypoints, b.keypoints())
    pair = ProbeVectors(snapshot, a, with_text=True).other(b, words)
    ranking = score_pairs(snapshot, a, pair, Pairing(searched.whole, gallery, searched.own.hidden))
    (score,) = ranking.scores.tolist()

    body = {"score": round(score, 6), "size_a": a.size, "size_b": b.size}
    if (geometry := ranking.verified.get(0)) is None:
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
