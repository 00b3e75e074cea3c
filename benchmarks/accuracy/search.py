"""Search by picture on the real sets, each with weights that were fitted without it: accuracy, and what scores mean."""

from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from app.evaluate.asking import query_files
from app.evaluate.geocode import placing
from app.evaluate.metrics import DEPTH, average_precision
from app.retrieval.search import SearchOptions
from benchmarks.fitting.held_out import held_out
from benchmarks.fitting.logistic import print_reliability
from benchmarks.fitting.search import FOLDS
from benchmarks.fitting.streets import halves_of
from benchmarks.sets import engine_for, parser_with_features, print_table, read_query, spread
from indexer.catalogue import records

DEFAULTS = SearchOptions()
# For each set, another that shows nothing of its own.
STRANGERS_TO = {
    "grocery": "holidays",
    "logos": "oxford",
    "oxford": "covers",
    "caltech": "holidays",
    "holidays": "oxford",
    "covers": "ukbench",
    "ukbench": "caltech",
}


@dataclass(frozen=True)
class Answer:
    """A query's results, as arrays. The collection has so many `relevant` images."""

    aisle: str | None
    relevant: int
    right: np.ndarray
    scores: np.ndarray
    verified: np.ndarray

    @property
    def average_precision(self):
        return average_precision(self.right, self.relevant)


def answers(engine, sources, options=DEFAULTS, read=read_query):
    """Results past the first page are asked for only where a right one is still missing."""
    relevant = dict(records.label_counts(engine.collection.catalogue))
    for source in sources:
        query, count = read(engine, source), relevant.get(source.label, 0)
        results = engine.search(query, options).results
        if sum(it.label == source.label for it in results) < count:
            results = engine.search(query, replace(options, k=DEPTH)).results
        columns = zip(*((it.label == source.label, it.score, it.verified) for it in results), strict=True)
        yield Answer((source.metadata or {}).get("aisle"), count, *map(np.array, columns))


def asked(arguments, name, queries_of, most):
    with held_out(arguments, name):
        sources = spread(query_files(arguments.data / queries_of / "query"), most)
        if queries_of != name:
            sources = [replace(it, label="a stranger") for it in sources]
        return list(answers(engine_for(arguments, name), sources))


def percent(values):
    return 100 * fmean(values) if len(values) else ""


def accuracy(name, found):
    firsts = [(it.right[0], it.scores[0]) for it in found]
    return (
        name,
        len(found),
        percent([it.average_precision for it in found]),
        percent([right for right, _ in firsts]),
        percent([score < 0.2 for right, score in firsts if right]),
        percent([right for right, score in firsts if score > 0.5]),
        percent(np.concatenate([it.verified[it.right] for it in found])),
        sum(np.count_nonzero(it.verified & ~it.right) for it in found),
    )


def by_set_and_aisle(by_set):
    for name, found in by_set.items():
        yield accuracy(name, found)
        for aisle in sorted({it.aisle for it in found} - {None}):
            yield accuracy(f"{name}: {aisle}", [it for it in found if it.aisle == aisle])


def scores_and_truths(found, depth):
    return [pair for it in found for pair in zip(it.scores[:depth], it.right[:depth], strict=True)]


def strangers(name, found):
    best = np.array([it.scores[0] for it in found])
    over = (np.count_nonzero(best > it) for it in (0.2, 0.5))
    verified = sum(it.verified.any() for it in found)
    return f"{STRANGERS_TO[name]} in {name}", len(found), f"{np.median(best):.2f}", *over, verified


def streets(arguments):
    """Each half of london's queries is placed with weights that were fitted on the other."""
    engine, errors_km = engine_for(arguments, "london"), []
    for fold, sources in halves_of(arguments.data).items():
        with held_out(arguments, fold):
            for source in spread(sources, arguments.most):
                errors_km.append(
                    placing(source.location, engine.geocode(read_query(engine, source))).error_km
                )
    return "london", len(errors_km), *(percent(np.less_equal(errors_km, km)) for km in (0.025, 0.1, 0.5))


def main():
    options = parser_with_features(__doc__)
    options.add_argument("--sets", nargs="+", choices=[*FOLDS, "london"], default=[*FOLDS, "london"])
    options.add_argument("--most", type=int, default=1000, help="queries from each set")
    options.add_argument("--strangers", type=int, default=50, help="put to each set")
    arguments = options.parse_args()
    names = [name for name in arguments.sets if name in FOLDS]
    own = {name: asked(arguments, name, name, arguments.most) for name in names}
    others = {name: asked(arguments, name, STRANGERS_TO[name], arguments.strangers) for name in names}
    if names:
        report(own, others)
    if "london" in arguments.sets:
        print_table(["Set", "Queries", "Within 25 m, %", "100 m", "500 m"], [streets(arguments)])


def report(own, others):
    firsts = "First is right", "Right firsts under 0.2", "Firsts over 0.5 that are right"
    print_table(
        ["%", "Queries", "mAP", *firsts, "Right ones verified", "Wrong ones, count"], by_set_and_aisle(own)
    )
    print_table(
        ["Strangers", "Queries", "Median best score", "Over 0.2", "Over 0.5", "With a verified result"],
        (strangers(*it) for it in others.items()),
    )
    everything = [it for found in (*own.values(), *others.values()) for it in found]
    print_reliability(
        {
            "First results": scores_and_truths(everything, 1),
            "First pages": scores_and_truths(everything, DEFAULTS.k),
        }
    )


if __name__ == "__main__":
    main()
