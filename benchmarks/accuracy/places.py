"""Whether strangers are refused a place while a collection's own kind get one, with a true confidence.

It uses the tuning that was fitted without scene15's pictures, and leaves out the london queries of that fit.
"""

import io
from itertools import combinations

import numpy as np

from app.evaluate.geocode import CONFIDENT
from benchmarks.encoding_cache import with_cache
from benchmarks.fitting.held_out import held_out
from benchmarks.fitting.logistic import print_reliability
from benchmarks.fitting.places import FITTED_QUERIES
from benchmarks.sets import engine_for, engine_of, kept_in, parser_with_features, print_table
from models.sphere import kilometres, to_vectors
from tests.samples.place_sets import marked, photos, place_sets, strangers, write_folder

WITHIN_KM = 0.025, 0.1, 0.5, 25, 200, 750, 2500


class Asker:
    """Puts pictures to one of the `place_sets`."""

    def __init__(self, arguments, name, chosen):
        if name == chosen.source and name in ("london", "world"):
            engine = engine_for(arguments, name)
        else:
            home = kept_in(arguments) / "places" / name.replace(", ", "-")
            folder = write_folder(home / "photos", chosen.database, chosen.overlay)
            engine = engine_of(home / "collection", folder, arguments.features, arguments.text)
        self._engine, self._overlay = with_cache(engine, arguments.collections), chosen.overlay

    def __call__(self, picture):
        return self._engine.geocode(self._engine.read(io.BytesIO(marked(picture, self._overlay))))


def apart_km(estimate, location):
    return float(kilometres(*to_vectors(np.array([(estimate.lat, estimate.lon), location]))))


def overlaps(answer):
    pairs = combinations([answer.estimate, *answer.alternatives], 2)
    return any(apart_km(a, (b.lat, b.lon)) <= a.radius_km + b.radius_km for a, b in pairs)


def members(ask, queries):
    """The table's cells, and each estimate's confidence with whether its circle held the truth."""
    answers = [(ask(it.file.read_bytes()), it.location) for it in queries]
    placed = [(it.estimate, apart_km(it.estimate, truth)) for it, truth in answers if it.estimate]
    curve = [(it.confidence, km <= it.radius_km) for it, km in placed]
    counts = [len(placed), sum(it.confidence >= CONFIDENT for it, _ in placed)]
    counts += [sum(km <= limit for _, km in placed) for limit in WITHIN_KM]
    overlapping = sum(overlaps(it) for it, _ in answers if it.estimate)
    return (len(answers), *(100 * it / len(answers) for it in counts), overlapping), curve


def refusals(ask, pictures):
    """How many there are, and the shares that the collection places at all, at 0.5 or more, and over 0.9."""
    estimates = [ask(it).estimate for it in pictures]
    sure = np.array([it.confidence if it and it.source == "collection" else 0 for it in estimates])
    return len(sure), *(100 * it.mean() for it in (sure > 0, sure >= CONFIDENT, sure > 0.9))


def strangers_by_kind(data, source, share):
    others = [it.picture for it in strangers(data, share) if it.source not in (source, "scene15")]
    streets = [it for it in photos(data / "scene15" / "query") if it.label == "Street"]
    return {"scene15's Street": [it.file.read_bytes() for it in streets], "others": others}


def main():
    options = parser_with_features(__doc__)
    options.add_argument("--sets", nargs="+", default=["london", "world"], help="such as 'oxford, 9', or all")
    options.add_argument("--strangers", type=float, default=0.25, help="the share of a thousand to ask with")
    arguments = options.parse_args()
    sets, rows, curves, refused = place_sets(arguments.data), [], {}, []
    with held_out(arguments, "scene15"):
        for name in sets if arguments.sets == ["all"] else arguments.sets:
            chosen, ask = sets[name], Asker(arguments, name, sets[name])
            fitted = sets["london"].queries[FITTED_QUERIES]
            cells, curves[name] = members(ask, [it for it in chosen.queries if it not in fitted])
            rows.append((name, *cells))
            if name != "world":  # which has no strangers
                kinds = strangers_by_kind(arguments.data, chosen.source, arguments.strangers)
                refused += [(name, kind, *refusals(ask, pictures)) for kind, pictures in kinds.items()]
    within = [f"{it:g} km" for it in WITHIN_KM]
    print_table(["Collection", "Queries", "Placed, %", "At 0.5 or more", *within, "Overlapping"], rows)
    print_reliability(curves)
    print_table(["Collection", "Strangers", "Count", "Placed, %", "At 0.5 or more", "Over 0.9"], refused)


if __name__ == "__main__":
    main()
