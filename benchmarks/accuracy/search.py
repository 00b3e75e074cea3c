"""Accuracy on the real sets, with a preset's own settings, and what each stage of the ranking is worth."""

import time
from dataclasses import replace
from pathlib import Path

from app.evaluate.asking import query_files
from app.evaluate.classify import evaluate_classify
from app.evaluate.geocode import evaluate_geocode
from app.evaluate.search import evaluate_search
from app.retrieval.recipes import BY_KEYPOINTS, BY_NEIGHBOURS, BY_PATCHES, SEARCH
from app.retrieval.search import SearchOptions
from benchmarks.encoded_queries import afresh, encoded
from benchmarks.sets import engine_for, parser_with_features, print_table

SEARCHED = ["covers", "holidays", "ukbench", "oxford", "caltech"]


class Sets(dict):
    """By name, an engine and its queries. Each query is encoded once, however often it is asked."""

    def __init__(self, arguments):
        self.arguments = arguments

    def __missing__(self, name):
        engine, queries = engine_for(self.arguments, name), {}
        read = engine.read

        def read_once(file):
            if file.name not in queries:
                queries[file.name] = encoded(read, Path(file.name).read_bytes())
            return afresh(queries[file.name])

        engine.read = read_once
        self[name] = engine, query_files(self.arguments.data / name / "query")
        return self[name]


def figures(sets):
    def rows(name, evaluation, *keys):
        for key in keys:
            measure = evaluation.measures[key]
            yield name, measure.heading, measure.show(evaluation.figures["all"][key])

    for name in SEARCHED:
        more = ["right_verified", "wrong_verified"] * (name == "covers")
        yield from rows(name, evaluate_search(*sets[name], SearchOptions()), "map", *more)
    yield from rows(
        "caltech, `category`", evaluate_search(*sets["caltech"], SearchOptions(mode="category")), "map"
    )
    for name in "caltech", "scene15":
        yield from rows(name, evaluate_classify(*sets[name]), "mean_class_accuracy", "calibration_error")
    honesty = "mean_confidence", "within_own_radius", "median_radius_km", "error_at_confidence_km"
    within = (f"within_{km}_km" for km in (0.025, 0.1, 0.5))
    yield from rows("london", evaluate_geocode(*sets["london"]), *within, *honesty)
    yield from rows("world", evaluate_geocode(*sets["world"]), "estimated")


def strangers(sets):
    """Queries put to a collection that holds nothing of theirs."""
    for database, other in zip(SEARCHED, SEARCHED[2:] + SEARCHED[:2], strict=True):
        engine, (asker, files) = sets[database][0], sets[other]
        scores, chances, pairs, verified = [], [], 0, 0
        for source in files[:: max(1, len(files) // 100)]:
            with source.file.open("rb") as file:
                query = asker.read(file)
            results = engine.search(query, SearchOptions(k=10)).results
            scores.append(results[0].score)
            chances.append(engine.classify(query).predictions[0].probability)
            pairs, verified = pairs + len(results), verified + sum(it.verified for it in results)
        over_half = [f"{sum(it > 0.5 for it in values)} of {len(values)}" for values in (scores, chances)]
        yield (
            f"{other} in {database}",
            f"{sorted(scores)[len(scores) // 2]:.2f}",
            *over_half,
            f"{verified} of {pairs:,}",
        )


def ablations(whole):
    return {
        "Everything": whole,
        "without visual words": whole.without("words"),
        "without patches": whole.without(*BY_PATCHES),
        "without geometry": whole.without("geometry", "confirmation", "exactness"),
        "without colour": whole.without("colour", "aligned_colour"),
        "without the neighbourhood": whole.without(*BY_NEIGHBOURS),
        "without second looks": replace(whole, second_looks=False),
        "The embedding alone": whole.without(*BY_KEYPOINTS, *BY_PATCHES, *BY_NEIGHBOURS),
    }


def ablation(sets):
    for stage, recipe in ablations(SEARCH[sets.arguments.features]).items():
        options, start = replace(SearchOptions(), recipe=recipe), time.process_time()
        found = [evaluate_search(*sets[name], options).figures["all"] for name in SEARCHED]
        cost = 1000 * (time.process_time() - start) / sum(it["queries"] for it in found)
        yield stage, *(100 * it["map"] for it in found), cost


def main():
    sets = Sets(parser_with_features(__doc__).parse_args())
    print_table(["Set", "Measure", "Figure"], figures(sets))
    print_table(
        ["Strangers", "Median best score", "Best score over 0.5", "Class over 50%", "Verified results"],
        strangers(sets),
    )
    print_table(["mAP", *SEARCHED, "CPU ms after encoding"], ablation(sets))


if __name__ == "__main__":
    main()
