"""Two pictures side by side, by the same evidence that search weighs."""

import numpy as np

from app.retrieval.geometry import as_mirror_image
from app.retrieval.query import Probe
from app.schemas import Comparison
from indexer.indexes.snapshot import Snapshot
from models.features import patches
from models.matching.evidence import VERIFIED_FROM, Weights
from models.matching.verification import verify


def compare(snapshot: Snapshot, a: Probe, b: Probe) -> Comparison:
    a.begin_appearance()
    b.begin_appearance()
    geometry = verify(a.keypoints(), b.keypoints())
    geometry = as_mirror_image(a.keypoints(), b.keypoints(), geometry.inliers if geometry else 0) or geometry
    looks_a, looks_b, weights = a.appearance(), b.appearance(), Weights()
    total = weights.embedding * snapshot.embed(looks_a.features) @ snapshot.embed(looks_b.features)
    total += weights.of_words(np.array([snapshot.words_between(a.keypoints(), b.keypoints())]))
    total += weights.of_inliers(np.array([geometry.inliers if geometry else 0.0]))
    if looks_a.patches and looks_b.patches:
        total += weights.of_patches(patches.compare(looks_a.patches, [looks_b.patches]))
        if geometry and geometry.inliers >= VERIFIED_FROM:
            gap = patches.aligned_colour_gap(looks_a.patches, looks_b.patches, geometry.transform)
            total += weights.of_aligned_colours(gap, geometry.inliers)

    body = {"score": round(float(weights.score(total)[0]), 6), "size_a": a.size, "size_b": b.size}
    if geometry is None or geometry.inliers < VERIFIED_FROM:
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
