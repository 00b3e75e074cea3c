import numpy as np

from models.arrays import unit
from models.matching.centring import centre, siglip_mean


def cosines(vectors, prior):
    centred = unit(vectors - centre(vectors.mean(axis=0), len(vectors), prior))
    return (centred @ centred.T)[np.triu_indices(len(vectors), 1)]


def scattered(about, spread, count, seed=0):
    return unit(about + spread * unit(np.random.default_rng(seed).normal(size=(count, len(about)))))


def test_unrelated_pictures_have_nothing_in_common_however_few_they_are():
    for count in 2, 5, 500:
        pictures = scattered(siglip_mean(), 0.75, count)
        assert (pictures @ pictures.T).min() > 0.3
        assert abs(cosines(pictures, siglip_mean()).mean()) < 0.1


def test_pictures_of_one_subject_stay_alike_however_many_they_are():
    [subject] = scattered(siglip_mean(), 0.75, 1, seed=1)
    for count in 2, 500:
        assert cosines(scattered(subject, 0.4, count), siglip_mean()).mean() > 0.4
