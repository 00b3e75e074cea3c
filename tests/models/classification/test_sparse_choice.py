import numpy as np

from models.classification.s3r import S3R, Settings
from models.classification.sparse_choice import choose, keep


def test_each_choice_lowers_the_squared_error_most():
    rng = np.random.default_rng(0)
    labels = np.arange(80) % 4
    vectors = rng.normal(size=(4, 10))[labels] + rng.normal(size=(80, 10))

    def error(columns):
        return np.linalg.lstsq(np.c_[vectors[:, columns], np.ones(80)], np.eye(4)[labels])[1].sum()

    expected = []
    for _ in range(5):
        expected.append(min(set(range(10)) - set(expected), key=lambda column: error([*expected, column])))
    assert choose(vectors, labels, 5).tolist() == expected


def test_a_few_chosen_sub_spaces_still_classify():
    rng = np.random.default_rng(0)
    labels = np.arange(120) % 4
    features = rng.normal(size=(4, 30))[labels] + rng.normal(0, 0.5, (120, 30))
    model = S3R.fit(features, labels, Settings(subspaces=5))
    small = keep(model, choose(model.transform(features), labels, 4), features, labels, Settings())
    assert small.transform(features).shape == (120, 4)
    assert small.decision(features).argmax(axis=1).tolist() == labels.tolist()
