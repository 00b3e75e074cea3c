"""Classification: S3R's probabilities, overruled by a labelled picture of the very same thing.

A label is given only as far as it is trusted to say something of the picture.
"""

from collections import defaultdict
from itertools import islice

import numpy as np

from app.classification.label_trust import label_trust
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
from models.classification.label_vote import VOTERS, vote
from models.matching.evidence import beyond_overlay, confidence

LABELLED = Filters(labelled=True)
# With fewer examples a label may well name one thing, which geometry tells better than any classifier.
BROAD_FROM = 30
# The share that a closer look cuts from each side. More enlarges a small object, and loses more of a large one.
BORDER = 0.15
# So much of a shared frame or banner is taken from a likeness to a class. All of it would shut out members too.
OVERLAY_DISCOUNT = 0.5
# So many of the likeliest class's nearest pictures are compared patch by patch,
COMPARED_EXAMPLES = 5
# and with each model's patches this mean resemblance speaks neither for the class nor against it.
DOUBTFUL_RESEMBLANCE = {"hybrid": 0.07, "large": 0.085}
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
    ranking = rank(snapshot, probe, others(snapshot, query, LABELLED), search_recipe(snapshot))
    voters = filtered.by_frame_ids(snapshot.catalogue, ranking.frame_ids[:VOTERS].tolist(), LABELLED)
    if not voters:
        return {}
    rows = [ranking.frame_ids.tolist().index(voter.frame_id) for voter in voters]
    by_vote = vote([voter.label or "" for voter in voters], ranking.totals[rows])
    features = probe.appearance().features
    embedding = snapshot.embed(features)
    trust = label_trust(snapshot, ranking, embedding, sorted(by_vote, key=lambda label: -by_vote[label]))
    by_vote = {label: share * trust[label] for label, share in by_vote.items()}
    classes = snapshot.classes
    if classes is None:
        return {label: share * float(ranking.scores.max()) for label, share in by_vote.items()}

    best = ranking.verified.get(voters[0].frame_id)
    same_thing = float(confidence(np.array(best.inliers if best else 0.0)))
    by_s3r = _by_s3r(snapshot, classes, probe, embedding)
    joint = snapshot.piece(JOINT_CLASSES)
    if joint and joint.classifier and joint.sample == classes.sample and text.is_ready:
        [shares] = joint.classifier.probabilities(
            features[None], text.picture(query, probe)[None], classes.model
        )
        by_s3r = by_s3r.sum() * shares
        # Two views of one building may be of two broad classes, and this classifier has heard that match already.
        if _is_example_of_broad_class(classes, voters[0].frame_id):
            same_thing *= 1 - float(by_s3r.max())
    elif not query.is_video and classes.classifier.is_in_doubt(features):
        # A closer look may change the classes' order, and makes a stranger no more familiar.
        by_s3r = by_s3r.sum() * classes.classifier.by_best_look(_looks(probe))
    # A match whose label says nothing of the picture leaves the answer to S3R.
    left = 1 - same_thing * sum(by_vote.values())
    # The runners-up are no likelier for the favourite's being a poor label.
    trusts = np.minimum([trust[label] for label in classes.labels], trust[classes.labels[by_s3r.argmax()]])
    chances = dict(zip(classes.labels, (left * trusts * by_s3r).tolist(), strict=True))
    return chances | {label: chances.get(label, 0) + same_thing * share for label, share in by_vote.items()}


def _by_s3r(snapshot: Snapshot, classes: Classes, probe: Probe, embedding: Floats) -> Floats:
    """(K,) chances, which sum to how familiar the picture is. It must have been ranked."""
    features, pairing = probe.appearance().features, probe.pairing
    assert pairing
    examples = classes.likeliest_examples(features)
    cosines, detail = snapshot.embeddings(examples) @ embedding, 0.0
    if pairing.has_patches:
        resemblance = pairing.agreement(examples[largest(cosines, COMPARED_EXAMPLES)], ()).resemblance
        detail = resemblance.mean() / DOUBTFUL_RESEMBLANCE[snapshot.catalogue.preset.name] - 1
    discounted = beyond_overlay(cosines, np.array(OVERLAY_DISCOUNT * pairing.covered))
    return classes.model.chances(features, discounted, detail)


def _looks(probe: Probe) -> Floats:
    """The (n, D) features of the whole picture and, unless it is a stored one, of its middle in a mirror."""
    looks = [probe.appearance()]
    if isinstance(probe.source, Unencoded):
        pixels = probe.source.pixels
        top, left = (int(BORDER * side) for side in pixels.shape[:2])
        middle = pixels[top : pixels.shape[0] - top, left : pixels.shape[1] - left]
        with timed("embedding"):
            looks.append(probe.source.encoder.appearance(np.fliplr(middle).copy()))
    return np.array([look.features for look in looks])


def _is_example_of_broad_class(classes: Classes, frame_id: int) -> bool:
    labels = classes.model.example_labels
    return bool((np.bincount(labels)[labels[classes.examples == frame_id]] >= BROAD_FROM).any())
