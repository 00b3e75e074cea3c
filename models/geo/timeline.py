"""Where a photo was taken, judging by the geotagged photos that were taken minutes from it."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, time
from operator import attrgetter, itemgetter
from typing import Self

from models.arrays import Floats
from models.sphere import kilometres

# Photos further apart than this say nothing of each other. Gaps up to the second are calibrated apart.
WITHIN_MINUTES, MOMENTS_APART = 30, 5
# The radius is a GPS fix's error, plus a brisk walk.
FIX_KM, KM_A_MINUTE = 0.1, 0.1
# Where the photos before and after show faster travel, the radius is so many times the way at their mean speed.
DETOUR = 1.5
# Two photos that only a faster journey could join were taken by two people.
FASTEST_KM_A_MINUTE = 5
# How often the radius is supposed to hold where one camera took both, and where two clocks and owners may differ.
PRIOR_OF_ONE_CAMERA, PRIOR_OF_TWO = 0.9, 0.6
# That counts as so many trials, beside at most so many on the collection's own geotags.
PRIOR_TRIALS, MOST_TRIALS = 8, 500
# Trials are easier than the real gaps, where the camera had no fix, so no number of them gives more than this.
MOST_CONFIDENCE = 0.97
# More photos than this in one second were dated by a program or a stopped clock.
MOST_IN_A_SECOND = 30
# The nearest so many on each side in time are used, so that a time-lapse costs no more than a walk.
MOST_WITNESSES = 20


@dataclass(frozen=True)
class Stamp:
    """When a photo was taken, and by what. `clock_s` is what the camera showed, and `offset_s` its time zone."""

    clock_s: float
    offset_s: float | None
    camera: str | None

    @classmethod
    def of(cls, taken_at: str | None, camera: str | None) -> Self | None:
        """None for exactly midnight or noon, which programs write where only the day is known."""
        moment = datetime.fromisoformat(taken_at) if taken_at else None
        if moment is None or moment.time() in (time(0), time(12)):
            return None
        offset = moment.utcoffset()
        clock_s = moment.replace(tzinfo=UTC).timestamp()
        return cls(clock_s, None if offset is None else offset.total_seconds(), camera)

    @property
    def instant_s(self) -> float:
        return self.clock_s - (self.offset_s or 0)

    def shares_camera(self, other: Self) -> bool:
        return self.camera is not None and self.camera == other.camera

    def minutes_to(self, other: Self) -> float | None:
        """The time between two stamps. None if one has no zone and the other is in UTC, as videos often are."""
        if self.offset_s is not None and other.offset_s is not None:
            return (other.instant_s - self.instant_s) / 60
        return None if 0 in (self.offset_s, other.offset_s) else (other.clock_s - self.clock_s) / 60


@dataclass(frozen=True, eq=False)
class Geotag:
    """A dated, geotagged image. `place` is a (3,) unit vector."""

    image_id: int
    stamp: Stamp
    place: Floats


@dataclass(frozen=True)
class Witness:
    """A geotag taken `minutes` after the photo in question, which should lie within `radius_km` of it.

    `agreement` is the share of the photos of that time that allow it: less where two people were out at once.
    """

    geotag: Geotag
    minutes: float
    radius_km: float
    agreement: float
    same_camera: bool

    @property
    def kind(self) -> tuple[bool, bool]:
        return self.same_camera, abs(self.minutes) <= MOMENTS_APART


class GeotagLog:
    """A collection's dated geotags in order of time, tested on one another to learn how often a radius holds."""

    def __init__(self, geotags: list[Geotag]) -> None:
        crowds = Counter(it.stamp for it in geotags)
        geotags = [it for it in geotags if crowds[it.stamp] <= MOST_IN_A_SECOND]
        keys = attrgetter("stamp.clock_s"), attrgetter("stamp.instant_s")
        self._orders = [(key, sorted(geotags, key=key)) for key in keys]
        self._trials: dict[tuple[bool, bool], list[bool]] = defaultdict(list)
        for geotag in geotags[:: len(geotags) // MOST_TRIALS + 1]:
            self._try(geotag)

    def witness(self, stamp: Stamp) -> Witness | None:
        return _witness(stamp, self._around(stamp))

    def confidence(self, witness: Witness) -> float:
        """The probability that its radius holds, as the collection's own geotags bear it out."""
        prior = PRIOR_OF_ONE_CAMERA if witness.same_camera else PRIOR_OF_TWO
        trials = self._trials.get(witness.kind, [])
        held = (sum(trials) + PRIOR_TRIALS * prior) / (len(trials) + PRIOR_TRIALS)
        return min(held, MOST_CONFIDENCE) * witness.agreement

    def _try(self, geotag: Geotag) -> None:
        """Place a geotag by its own camera's photos, and by others'. Copies, of the same second, are left out."""
        stamp = geotag.stamp
        around = [it for it in self._around(stamp) if it.stamp.clock_s != stamp.clock_s]
        for same_camera in (True, False):
            if found := _witness(
                stamp, (it for it in around if stamp.shares_camera(it.stamp) == same_camera)
            ):
                is_within = kilometres(found.geotag.place, geotag.place) <= found.radius_km
                self._trials[found.kind].append(bool(is_within))

    def _around(self, stamp: Stamp) -> list[Geotag]:
        found: list[Geotag] = []
        for (key, ordered), own in zip(self._orders, (stamp.clock_s, stamp.instant_s), strict=True):
            start, end = bisect_left(ordered, own, key=key), bisect_right(ordered, own, key=key)
            found += ordered[max(0, start - MOST_WITNESSES) : end + MOST_WITNESSES]
        return list(dict.fromkeys(found))


def _witness(stamp: Stamp, geotags: Iterable[Geotag]) -> Witness | None:
    """The nearest in time, of the same camera if there is any."""
    timed = ((stamp.minutes_to(it.stamp), it) for it in geotags)
    near = [(minutes, it) for minutes, it in timed if minutes is not None and abs(minutes) <= WITHIN_MINUTES]
    near = [pair for pair in near if stamp.shares_camera(pair[1].stamp)] or near
    if not near:
        return None
    minutes, nearest = min(near, key=lambda pair: abs(pair[0]))
    # How far from the nearest each of them is, in minutes and in kilometres.
    apart = [(abs(when - minutes), float(kilometres(it.place, nearest.place)), when) for when, it in near]
    speed = KM_A_MINUTE
    if opposite := [it for it in apart if it[2] * minutes < 0]:
        duration, distance, _ = min(opposite, key=itemgetter(0))
        speed = max(speed, DETOUR * distance / duration)
    reachable = [distance <= FASTEST_KM_A_MINUTE * max(duration, 1) for duration, distance, _ in apart]
    agreement = sum(reachable) / len(reachable)
    return Witness(
        nearest, minutes, FIX_KM + speed * abs(minutes), agreement, stamp.shares_camera(nearest.stamp)
    )
