"""The audit's peer: cleanlab, on a logistic regression's held-out probabilities from transformers' DINOv2-S.

It runs in the peer's environment (see docs/speed.md) with cleanlab added, and shares no code with Lookalike.

    audit_peer.py EMBEDDINGS.npy < {"files": [...], "trials": [labels, ...]}

For each trial it prints the files' positions, likeliest mistake first, and how many of them cleanlab flags.
"""

import json
import sys
from pathlib import Path

import numpy as np
from cleanlab.filter import find_label_issues
from cleanlab.rank import get_label_quality_scores
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict


def embeddings_of(files, kept):
    if not kept.exists():
        import torch
        from peer import BATCH, embed, pixels_of

        batches = (files[start : start + BATCH] for start in range(0, len(files), BATCH))
        np.save(kept, np.concatenate([embed(torch.stack([*map(pixels_of, some)])) for some in batches]))
    return np.load(kept)


def judge(embeddings, labels):
    chances = cross_val_predict(LogisticRegression(C=10), embeddings, labels, cv=5, method="predict_proba")
    return {
        "order": np.argsort(get_label_quality_scores(labels, chances)).tolist(),
        "flagged": int(find_label_issues(labels, chances, n_jobs=1).sum()),
    }


if __name__ == "__main__":
    asked = json.load(sys.stdin)
    embeddings = embeddings_of(asked["files"], Path(sys.argv[1]))
    print(json.dumps([judge(embeddings, np.array(labels)) for labels in asked["trials"]]))
