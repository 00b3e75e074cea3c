"""Classification: S3R's probabilities, combined with the labels of the pictures that match the query."""

from collections import defaultdict
from itertools import islice

import numpy as np

from app.classification.matches import LABELLED, by_matches
from app.classification.naming import name
from app.retrieval.others import others
from app.retrieval.query import Probe, Query, Unencoded
from app.retrieval.ranking import rank
from app.retrieval.recipes import search_recipe
from app.retrieval.search import NO_LABELS
from app.schemas import Classification, Prediction
from app.siglip.knowledge import TextSwitch
from app.stages import timed
from indexer.errors import Conflict
from indexer.filters import store as filtered
from indexer.filters.filters import Filters
from indexer.indexes.classes import Classes, has_usable_label
from indexer.indexes.snapshot import Snapshot
from indexer.passes.siglip.joint_classes import JOINT_CLASSES
from indexer.passes.siglip.model import NOT_CONVERTED
from models.arrays import Floats, largest
from models.classification.label_model import COMPARED_EXAMPLES
from models.classification.label_vote import combine
from models.classification.predictability import joins_group
from models.matching.evidence import beyond_overlay

# The share that a closer look cuts from each side. More enlarges a small object, and loses more of a large one.
BORDER = 0.15
# The part of a shared frame or banner that is discounted from a likeness. All of it would shut out members too.
OVERLAY_DISCOUNT = 0.5
# What S3R's probabilities sum to at least, so that even a stranger's keep their order.
LEAST_SURE = 1e-4
UNTRAINED = "With --text, everyday things can be named without any."


def classify(snapshot: Snapshot, query: Query, k: int, text: TextSwitch) -> Classification:
    has_labels = snapshot.mask(LABELLED).any()
    if text.is_ready and not (has_labels and has_usable_label(snapshot.catalogue)):
        return name(query, k, (), text)
    if not has_labels:
        raise Conflict(NOT_CONVERTED if text.is_on else f"{NO_LABELS} {UNTRAINED}")
    chances: dict[str, float] = defaultdict(float)
    for probe in query.probes:
        for label, chance in _chances(snapshot, query, probe, text).items():
            chances[label] += chance / len(query.probes)
    # S3R remembers a label until it is trained again, though its last image may be gone.
    likeliest = sorted(chances, key=lambda label: -chances[label])
    in_use = (
        label for label in likeliest if filtered.any_match(snapshot.catalogue, Filters(labels=(label,)))
    )
    return Classification(
        predictions=[
            Prediction(label=label, probability=round(chances[label], 6)) for label in islice(in_use, k)
        ]
    )


def _chances(snapshot: Snapshot, query: Query, probe: Probe, text: TextSwitch) -> dict[str, float]:
    allowed, classes = others(snapshot, query, LABELLED), snapshot.classes
    ranking = rank(snapshot, probe, allowed, search_recipe(snapshot))
    # An image is no evidence for itself, so S3R is not asked about a frame that it learnt from.
    if classes is None or not len(ranking.frame_ids) or query.own_frame_id in classes.examples:
        return by_matches(snapshot, ranking, allowed, verified_only=False)
    shares = classes.model.shares(_logits(snapshot, classes, query, probe, text))
    # One factor for all the labels, so that doubt never changes their order.
    sure = max(_familiarity(snapshot, classes, probe), LEAST_SURE)
    by_s3r = dict(zip(classes.labels, (sure * shares).tolist(), strict=True))
    return combine(by_s3r, by_matches(snapshot, ranking, allowed, verified_only=True))


def _logits(snapshot: Snapshot, classes: Classes, query: Query, probe: Probe, text: TextSwitch) -> Floats:
    """(K,), from the joint classifier if there is one. Otherwise a doubtful picture also gets a closer look."""
    features, joint = probe.appearance().features[None], snapshot.piece(JOINT_CLASSES)
    # A spatial pyramid changes too much with a crop, and a video has other frames to go by.
    may_look_closer = classes.preset.backbone and not query.is_video
    if joint and joint.classifier and joint.sample == classes.sample and text.is_ready:
        logits = joint.classifier.logits(features, text.picture(query, probe)[None], classes.model)
    elif (
        isinstance(probe.source, Unencoded)
        and may_look_closer
        and classes.classifier.is_in_doubt(features[0])
    ):
        logits = classes.classifier.logits(np.vstack([features, _closer_look(probe.source)]))
    else:
        logits = classes.classifier.logits(features)
    widest: Floats = logits.max(axis=0)
    return widest


def _closer_look(source: Unencoded) -> Floats:
    """The (D,) features of a picture's middle, mirrored."""
    pixels = source.pixels
    top, left = (int(BORDER * side) for side in pixels.shape[:2])
    middle = pixels[top : pixels.shape[0] - top, left : pixels.shape[1] - left]
    with timed("embedding"):
        return source.encoder.appearance(np.fliplr(middle).copy()).features


def _familiarity(snapshot: Snapshot, classes: Classes, probe: Probe) -> float:
    """The probability that a picture, which must have been ranked, is of a class or a group that S3R knows."""
    features, pairing = probe.appearance().features, probe.pairing
    assert pairing
    examples = classes.likeliest_examples(features)
    cosines, resemblance = snapshot.embeddings(examples) @ snapshot.embed(features), None
    if not (classes.model.predictability[classes.model.likeliest(features)] or joins_group(cosines)):
        return 0
    if pairing.has_patches:
        nearest = examples[largest(cosines, COMPARED_EXAMPLES)]
        resemblance = float(pairing.agreement(nearest, ()).resemblance.mean())
    discounted = beyond_overlay(cosines, np.array(OVERLAY_DISCOUNT * pairing.covered))
    return classes.familiarity(features, discounted, resemblance)
