"""Whether strangers are refused a place while a collection's own kind get one, with a true confidence."""

from collections import defaultdict
from functools import cache

import numpy as np

from app.evaluate.geocode import CONFIDENT, distance, figures, placing
from app.geo.locating import LOCATED, rank_scenes
from benchmarks.encoded_queries import afresh, encoded
from benchmarks.sets import engine_of, kept_in, parser_with_features, print_table
from indexer.filters.filters import Filters
from models.geo.recognition import Odds, likeness
from models.location import Location
from tests.samples.place_sets import OWN_STREETS_KM, marked, place_sets, strangers, write_folder

# The share of queries supposed to come from a surveyed area. More places more of them, and more strangers.
FROM_THE_AREA = 0.35
# The share of those supposed to come from its surveyed streets. More draws more small circles.
FROM_ITS_STREETS = 0.9


class Asker:
    """Of each set's collection. A picture is encoded once, however many are asked about it."""

    def __init__(self, arguments):
        self.sets, self._home = place_sets(arguments.data), kept_in(arguments) / "places"
        self._features = arguments.features
        self._strangers = strangers(arguments.data)
        self.engine = cache(self._engine)
        self._encoded = cache(self._encode)

    def _engine(self, name):
        home, chosen = self._home / name.replace(", ", "-"), self.sets[name]
        photos = write_folder(home / "photos", chosen.database, chosen.overlay)
        return engine_of(home / "collection", photos, self._features)

    def _encode(self, picture, overlay):
        return encoded(self.engine("london").read, marked(picture, overlay))

    def members(self, name):
        chosen = self.sets[name]
        return [(it, afresh(self._encoded(it.file.read_bytes(), chosen.overlay))) for it in chosen.queries]

    def strangers(self, name):
        """Marked ones must be encoded anew, so only every fifth is."""
        chosen = self.sets[name]
        foreign = [it for it in self._strangers if it.source != chosen.source][:: 5 if chosen.overlay else 1]
        return [(it, afresh(self._encoded(it.picture, chosen.overlay))) for it in foreign]


def refusals(estimates):
    """How many there are, and the shares with any estimate and with a confident one."""
    confidences = np.array([it.confidence if it else 0 for it in estimates])
    return len(estimates), 100 * (confidences > 0).mean(), 100 * (confidences >= CONFIDENT).mean()


def honesty(asker, name):
    placings = [
        placing(Location(*photo.location), asker.engine(name).geocode(query))
        for photo, query in asker.members(name)
    ]
    found = figures(placings)
    shares = (found.get(key) for key in ("estimated", "confident", "mean_confidence", "within_own_radius"))
    radius = distance(found["median_radius_km"]) if found["estimated"] else "–"
    return name, len(placings), *("–" if it is None else 100 * it for it in shares), radius


def stranger_rows(asker, name):
    answers = [(it.kind, asker.engine(name).geocode(query).estimate) for it, query in asker.strangers(name)]
    yield name, "all", *refusals([estimate for _, estimate in answers])
    if name == "london":
        yield name, "odd-numbered", *refusals([estimate for _, estimate in answers[1::2]])
        by_kind = defaultdict(list)
        for kind, estimate in answers:
            by_kind[kind].append(estimate)
        yield from ((name, kind, *refusals(estimates)) for kind, estimates in by_kind.items())


def odds_between(members, others, share):
    """From two lists of rankings, where that share of the queries is supposed to be members."""
    from sklearn.linear_model import LogisticRegression

    balance = {True: share / len(members), False: (1 - share) / len(others)}
    model = LogisticRegression(C=1e5, class_weight=balance, tol=1e-8, max_iter=1000)
    measures = [likeness(it.totals, it.cosines) for it in members + others]
    model.fit(measures, [True] * len(members) + [False] * len(others))
    return Odds(*np.append(model.coef_, model.intercept_).round(1).tolist())


def fit(asker):
    """A preset's `ODDS`, from london's even-numbered queries and strangers."""
    snapshot = asker.engine("london").reader.snapshot()
    located, own = snapshot.mask(LOCATED), asker.members("london")[::2]

    def ranking(query, allowed=located):
        return rank_scenes(snapshot, afresh(query).probes, allowed)[0]

    def elsewhere(photo):
        return located & ~snapshot.mask(Filters(near=(Location(*photo.location), OWN_STREETS_KM)))

    members = [ranking(query) for _, query in own]
    foreign = [ranking(query) for _, query in asker.strangers("london")[::2]]
    unsurveyed = [ranking(query, elsewhere(photo)) for photo, query in own]
    return odds_between(members, foreign, FROM_THE_AREA), odds_between(members, unsurveyed, FROM_ITS_STREETS)


def main():
    options = parser_with_features(__doc__)
    options.add_argument("--fit", action="store_true", help="print the preset's `ODDS` instead")
    options.add_argument("--only", nargs="+", metavar="SET", help="such as london or 'oxford, 9'")
    arguments = options.parse_args()
    asker = Asker(arguments)
    if arguments.fit:
        print(fit(asker))
        return
    names = arguments.only or list(asker.sets)
    print_table(
        [
            "Collection",
            "Queries",
            "Placed, %",
            "Confidently",
            "Mean confidence",
            "Within radius",
            "Median radius",
        ],
        (honesty(asker, name) for name in names),
    )
    print_table(
        ["Collection", "Strangers", "Count", "Placed, %", "Confidently"],
        (row for name in names for row in stranger_rows(asker, name)),
    )


if __name__ == "__main__":
    main()
