"""Where in the world a picture was taken: SigLIP's vote among the gazetteer's places."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy

from models.arrays import Floats, largest
from models.classification.classifier import softmax
from models.classification.logistic import Logistic, Measures, probability
from models.classification.zero_shot import Everyday, SentenceEncoder
from models.geo.gazetteer import Gazetteer, Town
from models.sphere import kilometres

# From a cosine to log odds, and how much of that cosine is the region's: the model knows it better than a small town.
SHARPNESS = 125
REGION_WEIGHT = 0.25
# A picture this likely to show a page, a dish or an object gets no place. Higher places more receipts.
PLACELESS_FROM = 0.4
# Far less is enough where no place reaches this cosine, as with a close-up of something unlisted.
FAINT_COSINE, PLACELESS_IF_FAINT = 0.055, 0.03
# Beside the places' popularity, which counts one: the collection's own places, and those of the query's look-alikes.
# More for those draws a stranger to wherever the collection has a like street or beach.
COLLECTION_WEIGHT, LOOK_ALIKE_WEIGHT = 1.5, 0.05
# Photos from this many places get half of that weight. A few from home must not draw every holiday there.
HALF_TRUSTED_PLACES = 10
# A photo also speaks for the places within about this distance.
SURROUNDINGS_KM = 70
# What an answer is worth for being right to a town, a region and a country, by their reach in km.
WORTH_WITHIN = {25: 0.4, 200: 1.0, 750: 1.5}
# Only so many of the likeliest places can be the answer. Time grows in step.
CONTENDERS = 200
# The radius is the smallest of these that holds `AIM` of the vote, or else the last. A higher aim widens it.
RADII_KM = (25, 50, 100, 200, 400, 750, 1500, 2500)
AIM = 0.7
# Circles lie this many times their radii apart, so that they stay disjoint when their centres are rounded.
SPACING = 1.15
# The weights with which a confidence is the plain share of the vote.
UNCALIBRATED = {"vote": 1.0, "bias": 0.0}


@dataclass(frozen=True)
class Guess:
    """A circle round a (3,) unit vector, with the chance that the truth lies within it."""

    place: Floats
    name: str
    region: str
    radius_km: float
    confidence: float


@dataclass(frozen=True)
class World:
    """The gazetteer's P places, with SigLIP's (P, 768) `vectors` for sentences that name them."""

    gazetteer: Gazetteer
    vectors: Floats
    everyday: Everyday

    @classmethod
    def of(cls, towns: Sequence[Town], everyday: Everyday, encode: SentenceEncoder) -> Self:
        gazetteer = Gazetteer.of(towns)
        regions, region_of = np.unique(gazetteer.regions, return_inverse=True)
        own = encode([f"a photo taken in {name}." for name in gazetteer.names])
        regional = encode([f"a typical landscape or street in {region}." for region in regions])
        return cls(gazetteer, (1 - REGION_WEIGHT) * own + REGION_WEIGHT * regional[region_of], everyday)

    def support(self, spots: Floats, weights: Floats | None = None) -> Floats:
        """What photos taken at (N, 3) spots say for each place: (P,) shares, which sum to under one."""
        places, popularity = self.gazetteer.places, self.gazetteer.popularity
        counts = np.bincount(self.gazetteer.nearest(spots), weights, len(places))
        visited = np.flatnonzero(counts)
        support = np.zeros(len(places))
        # The photos of one outing are not independent, so their weight grows as the root of their number.
        weights = np.sqrt(counts[visited])
        for place, weight in zip(visited, weights / weights.sum(), strict=True):
            pull = popularity * _within(kilometres(places, places[place]), SURROUNDINGS_KM)
            support += weight * pull / pull.sum()
        return support * len(visited) / (len(visited) + HALF_TRUSTED_PLACES)

    def town_measures(self, picture: Floats, spot: Floats) -> Measures:
        """The log Bayes factor for a (768,) picture's being from around a (3,) spot, and not from elsewhere."""
        apart, popularity = kilometres(self.gazetteer.places, spot), self.gazetteer.popularity
        logits, near = SHARPNESS * self.vectors @ picture, apart <= apart.min() + SURROUNDINGS_KM
        here, elsewhere = (
            scipy.special.logsumexp(logits[it], b=popularity[it] / popularity[it].sum())
            for it in (near, ~near)
        )
        return {"evidence": here - elsewhere}

    def locate(
        self,
        picture: Floats,
        collection: Floats | float = 0,
        look_alikes: Floats | float = 0,
        count: int = 4,
        calibration: Logistic = UNCALIBRATED,
    ) -> list[Guess]:
        """The estimate for a (768,) picture, then alternatives. No circles overlap. Empty if it is placeless.

        `collection` and `look_alikes` come from `support`.
        """
        cosines = self.vectors @ picture
        limit = PLACELESS_IF_FAINT if cosines.max() < FAINT_COSINE else PLACELESS_FROM
        if self.everyday.placelessness(picture) >= limit:
            return []
        prior = self.gazetteer.popularity + COLLECTION_WEIGHT * collection + LOOK_ALIKE_WEIGHT * look_alikes
        votes = softmax(SHARPNESS * cosines + np.log(prior))
        places = self.gazetteer.places
        contenders = largest(votes, CONTENDERS)
        apart = kilometres(places[contenders, None], places)
        worth = sum(value * _within(apart, reach) for reach, value in WORTH_WITHIN.items())
        guesses: list[Guess] = []
        # The votes outside every circle so far, and how far each contender is from the nearest one's edge.
        left, clearance_km = votes, np.full(len(contenders), np.inf)
        while (clear := (clearance_km > RADII_KM[0]) & (left[contenders] > 0)).any() and len(guesses) < count:
            best = np.where(clear, worth @ left, -1).argmax()
            fitting = [radius for radius in RADII_KM if radius < clearance_km[best]]
            enough = (radius for radius in fitting if left[apart[best] <= radius].sum() >= AIM * left.sum())
            radius = next(enough, fitting[-1])
            held, winner = apart[best] <= radius, contenders[best]
            confidence = float(probability(calibration, vote_measures(left[held].sum())))
            confidence = min(confidence, 1 - sum(it.confidence for it in guesses))
            guesses.append(
                Guess(
                    places[winner],
                    self.gazetteer.names[winner],
                    self.gazetteer.regions[winner],
                    radius,
                    confidence,
                )
            )
            left = np.where(held, 0, left)
            clearance_km = np.minimum(clearance_km, apart[:, winner] / SPACING - radius)
        return guesses


def _within(apart: Floats, reach_km: float) -> Floats:
    """One within reach and zero beyond, with a soft edge: a place stands for the land around it."""
    within: Floats = 1 / (1 + (apart / reach_km) ** 8)
    return within


def vote_measures(share: float) -> Measures:
    """The log odds of a circle's share of the vote."""
    return {"vote": scipy.special.logit(np.clip(share, 1e-6, 0.999))}
