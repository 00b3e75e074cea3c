import numpy as np
import pytest

from models.arrays import unit
from models.classification import label_cross_validation
from models.classification.label_cross_validation import LabelCrossValidation, LabelKinds
from models.classification.label_findings import Findings
from tests.samples.tuning import CLASS_TEST


def pictures(truths, seed=0):
    """Two of one class have a cosine of about a half."""
    chance = np.random.default_rng(seed)
    centres = chance.normal(size=(truths.max() + 1, 128))
    return unit(centres[truths] + chance.normal(size=(len(truths), 128))).astype(np.float32)


def audit(features, labels):
    def read(rows):
        return features[rows], features[rows]

    validation = LabelCrossValidation(labels, read)
    blocks = validation.blocks()
    return Findings.of(
        labels,
        LabelKinds.of(labels, read, CLASS_TEST),
        validation.joined(blocks, [*map(validation.score, blocks)]),
    )


@pytest.mark.parametrize(("classes", "block"), [(2, 1000), (12, 1000), (12, 70)])
def test_swapped_labels_are_found_and_put_right(classes, block, monkeypatch):
    monkeypatch.setattr(label_cross_validation, "BLOCK", block)
    truths = np.arange(360) % classes
    labels, swapped = truths.copy(), np.arange(0, 360, 19)
    labels[swapped] = (labels[swapped] + 1) % classes
    found = audit(pictures(truths), labels)
    assert sorted(found.mislabelled) == swapped.tolist()
    assert (found.suggested[swapped] == truths[swapped]).all()
    assert (len(found.outliers), found.confusions) == (0, [])


def test_copies_do_not_vouch_for_a_wrong_label_nor_accuse_the_right_one():
    truths = np.arange(120) % 4
    features = pictures(truths)
    copies = unit(features[0] + np.random.default_rng(1).normal(0, 0.02, (8, 128))).astype(np.float32)
    found = audit(np.vstack([features, copies]), np.r_[truths, [1] * 8])
    assert sorted(found.mislabelled) == list(range(120, 128))


def test_a_stranger_is_an_outlier_and_gets_no_label():
    truths = np.r_[np.arange(120) % 4, 4]
    found = audit(pictures(truths), truths % 4)
    assert (found.outliers.tolist(), found.mislabelled.tolist()) == ([120], [])


def test_two_names_for_one_class_are_confused_and_not_mislabelled():
    labels = np.arange(240) % 6
    found = audit(pictures(labels.clip(max=4)), labels)
    assert ([it.labels for it in found.confusions], found.mislabelled.tolist()) == ([(4, 5)], [])


@pytest.mark.parametrize("folders", [1, 2, 7, 100, 300])
def test_nothing_is_flagged_in_folders_that_mean_nothing(folders):
    labels = np.random.default_rng(0).permutation(300) % folders
    found = audit(pictures(np.arange(300) % 40), labels)
    assert (len(found.mislabelled), len(found.outliers), found.confusions) == (0, 0, [])
