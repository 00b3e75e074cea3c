import numpy as np

from models.arrays import unit
from models.classification.joint_classifier import JointClassifier
from models.classification.label_model import LabelModel
from models.classification.predictability import Examples
from tests.samples.tuning import CLASS_TEST

LABELS = np.arange(360) % 4
TRAINING, UNSEEN = slice(160), slice(160, None)


def clusters(seed, centre_of, spread):
    random = np.random.default_rng(seed)
    return unit(random.standard_normal((4, 64))[centre_of] + spread * random.standard_normal((360, 64)))


def fit(features, text_vectors):
    examples = Examples.grouped(features[TRAINING], LABELS[TRAINING])
    plain = LabelModel.fit(features[TRAINING], examples, CLASS_TEST)
    return plain, JointClassifier.fit(features[TRAINING], text_vectors[TRAINING], examples, plain)


def test_it_mends_the_mistakes_of_the_features_alone_and_survives_saving():
    features, text_vectors = clusters(0, LABELS, 3), clusters(1, LABELS, 1.5)
    plain, joint = fit(features, text_vectors)
    joint = JointClassifier.of_arrays({name: np.asarray(it) for name, it in joint.arrays().items()})
    logits = joint.logits(features[UNSEEN], text_vectors[UNSEEN], plain)
    assert (plain.classifier.margins(features[UNSEEN]).argmax(axis=1) == LABELS[UNSEEN]).mean() < 0.95
    assert (logits.argmax(axis=1) == LABELS[UNSEEN]).mean() > 0.98


def test_text_vectors_that_only_mislead_are_left_out():
    unrelated = np.random.default_rng(2).permutation(LABELS)
    assert fit(clusters(0, LABELS, 2), clusters(1, unrelated, 1))[1] is None
