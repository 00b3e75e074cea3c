"""Mislabelled images, outliers and confused labels, from the stored encodings."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import compress

import numpy as np

from app.audit.findings import Confused, LabelAudit, Mislabelled, Outlier
from app.schemas import Image
from indexer.audit import rejection_store
from indexer.audit import store as audit_rows
from indexer.catalogue import contents
from indexer.catalogue.catalogue import Catalogue
from indexer.catalogue.records import Record
from indexer.filters import store as filtered
from indexer.indexes.classes import class_test
from indexer.indexes.snapshot import Snapshot
from indexer.progress import Progress, no_progress
from indexer.threads import usable_cores
from models.arrays import Floats, Ints, Mask
from models.classification.label_cross_validation import LabelCrossValidation, LabelKinds
from models.classification.label_findings import Findings

# The images that illustrate a pair of confused labels, and the labels that a note names.
EXAMPLES = 6
NAMED = 5

NO_LABELS = "No image has a label, so none can be mislabelled."
MIXED = "The images without a label are of too many kinds for any to be an outlier."
TOO_SMALL = "Not judged, having too few images to compare"
NO_CLASS = "Not judged, as they cannot be told from the pictures, like dates or a camera's folders"
BLURRED = "Only gross mistakes show where labels shade into others"


def audit_labels(snapshot: Snapshot, progress: Progress = no_progress) -> LabelAudit:
    rows = audit_rows.pictures(snapshot.catalogue)
    labelled, unlabelled = [row for row in rows if row[1]], [row for row in rows if not row[1]]
    found = _LabelCheck(snapshot, labelled, progress).report() if labelled else LabelAudit(notes=[NO_LABELS])
    if unlabelled:  # apart, or they would speak against the labels of the pictures that they resemble
        rest = _LabelCheck(snapshot, unlabelled, progress)
        found.outliers = sorted(found.outliers + rest.outliers(), key=lambda it: -it.score)
        found.notes += [] if rest.kinds.is_coherent.all() else [MIXED]
    return found


def without_rejected(catalogue: Catalogue, found: LabelAudit) -> LabelAudit:
    right, fitting = rejection_store.of(catalogue, "mislabelled"), rejection_store.of(catalogue, "outliers")
    mislabelled = [it for it in found.mislabelled if (it.id, it.claim) not in right]
    outliers = [it for it in found.outliers if (it.id, it.claim) not in fitting]
    left_out = len(found.mislabelled) + len(found.outliers) - len(mislabelled) - len(outliers)
    notes = found.notes + [f"Left out, as they were rejected in the page: {left_out:,}."] * bool(left_out)
    return LabelAudit(mislabelled=mislabelled, outliers=outliers, confused=found.confused, notes=notes)


class _LabelCheck:
    """The audit of some frames, each given with its label."""

    def __init__(
        self, snapshot: Snapshot, rows: Sequence[tuple[int, str | None]], progress: Progress
    ) -> None:
        self._snapshot, self._rows = snapshot, rows
        self._frame_ids = np.array([frame_id for frame_id, _ in rows])
        self._names = sorted({label or "" for _, label in rows})
        number_of = {name: number for number, name in enumerate(self._names)}
        labels = np.array([number_of[label or ""] for _, label in rows])

        progress("Testing the labels")
        self.kinds, validation = (
            LabelKinds.of(labels, self._read, class_test(snapshot.catalogue.preset)),
            LabelCrossValidation(labels, self._read),
        )
        self._findings = None
        if (self.kinds.is_class | self.kinds.is_coherent).any():
            blocks, each_block = validation.blocks(), []
            with ThreadPoolExecutor(usable_cores()) as threads:
                for scores in threads.map(validation.score, blocks):
                    each_block.append(scores)
                    progress("Judging groups of images", len(each_block), len(blocks))
            self._findings = Findings.of(labels, self.kinds, validation.joined(blocks, each_block))

    def report(self) -> LabelAudit:
        kinds, found = self.kinds, self._findings
        notes = self._note(TOO_SMALL, ~kinds.is_tested) + self._note(
            NO_CLASS, kinds.is_tested & ~kinds.is_class
        )
        if found is None:
            return LabelAudit(notes=notes)
        mislabelled = [
            Mislabelled.of(
                it, suggested=self._names[found.suggested[row]], confidence=round(found.doubt[row], 4)
            )
            for row in found.mislabelled.tolist()
            for it in self._files(row)
        ]
        confused = [
            Confused(
                labels=(self._names[pair.labels[0]], self._names[pair.labels[1]]),
                images=len(pair.rows),
                share=round(pair.share, 4),
                examples=[Image.of(it) for row in pair.rows[:EXAMPLES] for it in self._files(row)[:1]],
            )
            for pair in found.confusions
        ]
        notes += self._note(BLURRED, found.is_blurred)
        return LabelAudit(mislabelled=mislabelled, outliers=self.outliers(), confused=confused, notes=notes)

    def outliers(self) -> list[Outlier]:
        if (found := self._findings) is None:
            return []
        rows = found.outliers.tolist()
        return [
            Outlier.of(it, score=round(float(found.oddness[row]), 4))
            for row in rows
            for it in self._files(row)
        ]

    def _read(self, rows: Ints) -> tuple[Floats, Floats]:
        """Features and embeddings. A frame that was erased meanwhile gets its neighbour's, and is never reported."""
        found, features = contents.features(self._snapshot.catalogue, self._frame_ids[rows])
        features = features[np.searchsorted(found, self._frame_ids[rows]).clip(max=len(found) - 1)]
        return features, self._snapshot.embed(features)

    def _files(self, row: int) -> list[Record]:
        frame_id, label = self._rows[row]
        return [it for it in filtered.by_frame_ids(self._snapshot.catalogue, [frame_id]) if it.label == label]

    def _note(self, reason: str, labels: Mask) -> list[str]:
        names = list(compress(self._names, labels))
        more = f" and {len(names) - NAMED:,} more" if len(names) > NAMED else ""
        return [f"{reason}: {', '.join(names[:NAMED])}{more}."] if names else []
