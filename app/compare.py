"""Two pictures side by side, by the same evidence that search weighs."""

import numpy as np

from app.query import Probe
from app.schemas import Comparison
from indexer.snapshot import Snapshot
from models import patches
from models.evidence import VERIFIED_FROM, Weights
from models.keypoints import AREA, CROP_AREA
from models.verification import Geometry, verify, verify_mirrored


def compare(snapshot: Snapshot, a: Probe, b: Probe) -> Comparison:
    a.begin_appearance()
    b.begin_appearance()
    geometry = _best_geometry(a, b)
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


def _best_geometry(a: Probe, b: Probe) -> Geometry | None:
    """As they stand if that verifies; or else as mirror images, or with either a small crop of the other."""
    attempts = [verify(a.keypoints(), b.keypoints())]
    mirrored = verify_mirrored(a.keypoints(), b.keypoints())
    attempts.append(mirrored if mirrored and mirrored.inliers >= 2 * VERIFIED_FROM else None)
    if not any(found and found.inliers >= VERIFIED_FROM for found in attempts):
        attempts += [
            verify(a.keypoints(one), b.keypoints(other))
            for one, other in ((CROP_AREA, AREA), (AREA, CROP_AREA))
        ]
    return max(filter(None, attempts), key=lambda found: found.inliers, default=None)
