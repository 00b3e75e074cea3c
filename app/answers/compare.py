"""Two pictures side by side, by the same evidence that search weighs."""

import numpy as np

from app.retrieval.geometry import Verifier
from app.retrieval.overlay import pairing_beyond_overlay
from app.retrieval.pairing import Gallery, Pairing
from app.retrieval.query import Probe
from app.retrieval.recipes import search_recipe
from app.retrieval.scorer import Candidates, Scorer
from app.schemas import Comparison
from indexer.filters.filters import EVERYTHING
from indexer.indexes.snapshot import Snapshot


def compare(snapshot: Snapshot, a: Probe, b: Probe) -> Comparison:
    """An overlay that `a` shares with the collection's pictures is left out, as it is in a search."""
    a.begin_appearance()
    b.begin_appearance()
    searched = pairing_beyond_overlay(snapshot, a, snapshot.mask(EVERYTHING))
    gallery = Gallery.of_one(b.keypoints(), b.appearance().patches)
    scorer = Scorer(Pairing(searched.whole, gallery, searched.own.hidden), search_recipe(snapshot).weights)
    cosine = snapshot.embed(a.appearance().features) @ snapshot.embed(b.appearance().features)
    words = snapshot.words_between(searched.own.keypoints, b.keypoints())
    pair = Candidates(np.array([0]), np.array([cosine]), np.array([words]))
    scorer.check(pair.frame_ids)
    Verifier(scorer, 1).look_for_mirror_image(pair.frame_ids, pair.cosines)
    (score,) = scorer.scores(scorer.settle(pair)).tolist()

    body = {"score": round(score, 6), "size_a": a.size, "size_b": b.size}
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
