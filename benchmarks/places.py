"""Whether strangers are refused a place while a collection's own kind get one, with a true confidence."""

from collections import defaultdict
from functools import cache

import numpy as np

from app.answers.locating import LOCATED, rank_scenes
from app.evaluate.geocode import CONFIDENT, distance, figures, placing
from benchmarks.encoded_queries import afresh, encoded
from benchmarks.place_sets import marked, place_sets, strangers, write_folder
from benchmarks.sets import engine_of, kept_in, parser_with_features, print_table
from models.geo.recognition import AreaOdds, likeness
from models.location import Location

# The share of queries supposed to come from a surveyed area. More places more of them, and more strangers.
FROM_THE_AREA = 0.5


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
        return encoded(self.engine("london, 1").read, marked(picture, overlay))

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


def fit(asker):
    """The weights of `same_area`, from london's even-numbered queries and strangers."""
    from sklearn.linear_model import LogisticRegression

    snapshot = asker.engine("london").reader.snapshot()
    members, others = asker.members("london")[::2], asker.strangers("london")[::2]
    rankings = (rank_scenes(snapshot, it.probes, snapshot.mask(LOCATED))[0] for _, it in members + others)
    measures = [likeness(it.totals, it.cosines) for it in rankings]
    balance = {True: FROM_THE_AREA / len(members), False: (1 - FROM_THE_AREA) / len(others)}
    model = LogisticRegression(C=1e5, class_weight=balance, tol=1e-8, max_iter=1000)
    model.fit(measures, [True] * len(members) + [False] * len(others))
    print(AreaOdds(*np.append(model.coef_, model.intercept_).round(1).tolist()))


def main():
    options = parser_with_features(__doc__)
    options.add_argument("--fit", action="store_true", help="print the weights of `same_area` instead")
    options.add_argument("--only", nargs="+", metavar="SET", help="such as london or 'oxford, 9'")
    arguments = options.parse_args()
    asker = Asker(arguments)
    if arguments.fit:
        fit(asker)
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
