"""Classification: S3R's probabilities, overruled by a labelled picture of the very same thing."""

from collections import defaultdict
from itertools import islice

import numpy as np

from app.answers.search import NO_LABELS
from app.retrieval.query import Probe, Query
from app.retrieval.ranking import RECIPES, rank
from app.schemas import Classification, Prediction
from indexer.errors import Conflict
from indexer.indexes.snapshot import Snapshot
from indexer.store import records
from indexer.store.filters import Filters
from models.classification.label_vote import VOTERS, vote
from models.matching.evidence import confidence

LABELLED = Filters(labelled=True)


def classify(snapshot: Snapshot, query: Query, k: int = 5) -> Classification:
    if not snapshot.mask(LABELLED).any():
        raise Conflict(NO_LABELS)
    chances: dict[str, float] = defaultdict(float)
    for probe in query.probes:
        for label, chance in _chances(snapshot, probe).items():
            chances[label] += chance / len(query.probes)
    # S3R remembers a label until it is trained again, though its last image may be gone.
    likeliest = sorted(chances, key=lambda label: -chances[label])
    in_use = (label for label in likeliest if records.any_match(snapshot.catalogue, Filters(labels=(label,))))
    return Classification(
        predictions=[
            Prediction(label=label, probability=round(chances[label], 6)) for label in islice(in_use, k)
        ]
    )


def _chances(snapshot: Snapshot, probe: Probe) -> dict[str, float]:
    ranking = rank(snapshot, probe, snapshot.mask(LABELLED), RECIPES["auto"])
    voters = records.by_frame_ids(snapshot.catalogue, ranking.frame_ids[:VOTERS].tolist(), LABELLED)
    if not voters:
        return {}
    rows = [ranking.frame_ids.tolist().index(voter.frame_id) for voter in voters]
    by_vote = vote([voter.label or "" for voter in voters], ranking.totals[rows])
    classes = snapshot.classes
    if classes is None:
        return {label: share * float(ranking.scores[0]) for label, share in by_vote.items()}

    features = probe.appearance().features
    best = ranking.verified.get(voters[0].frame_id)
    overruled = float(confidence(np.array(best.inliers if best else 0.0)))
    known = (1 - overruled) * classes.familiarity(features, ranking.cosines.max())
    by_s3r = classes.classifier.probabilities(features[None])[0]
    chances = dict(zip(classes.labels, (known * by_s3r).tolist(), strict=True))
    return chances | {label: chances.get(label, 0) + overruled * share for label, share in by_vote.items()}
