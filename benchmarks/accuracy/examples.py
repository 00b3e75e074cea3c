"""What several examples gain over one. They are pictures of the collection, and are not counted as results."""

import random
from collections import defaultdict

import numpy as np

from app.retrieval.examples import Examples
from app.retrieval.query import Query
from app.retrieval.search import SearchOptions
from benchmarks.fitting.held_out import held_out
from benchmarks.sets import engine_for, parser_with_features, print_table
from indexer.catalogue import contents
from indexer.filters import store as filtered

LIKED, UNLIKED, RESULTS = 3, 2, 45


def measure(engine):
    """For each label with R other pictures, the share of them that the first R results miss, and so on."""
    catalogue, labels = engine.collection.catalogue, defaultdict(list)
    for record in filtered.by_frame_ids(catalogue, contents.frame_ids(catalogue).tolist()):
        labels[record.label].append(record.id)
    figures = defaultdict(list)
    for label, ids in labels.items():
        if label and len(ids) > LIKED:
            liked = random.Random(label).sample(ids, LIKED)
            for title, figure in _figures(engine, label, liked, len(ids) - LIKED):
                figures[title].append(figure)
    return [(title, len(each), float(np.mean(each))) for title, each in figures.items()]


def _figures(engine, label, liked, others):
    def search(like, unlike=()):
        examples = Examples(*([engine.recall(it) for it in ids] for ids in (like, unlike)))
        results = engine.search(Query([]), SearchOptions(k=RESULTS), examples).results
        return [it for it in results if it.id not in liked]

    def missed(results):
        return 100 - 100 * sum(it.label == label for it in results[:others]) / others

    alone = [search([it]) for it in liked]
    yield from (("missed with one example, %", missed(it)) for it in alone)
    yield f"missed with {LIKED}, %", missed(search(liked))

    wrong = [it for it in alone[0] if it.label and it.label != label][:UNLIKED]
    if len(wrong) == UNLIKED:
        kinds, marked = {it.label for it in wrong}, [it.id for it in wrong]
        for when, results in ("before", alone[0]), ("after", search(liked[:1], marked)):
            rest = [it for it in results if it.id not in marked][: RESULTS - LIKED - UNLIKED]
            yield (
                f"results of the kinds of {UNLIKED} wrong ones, {when} marking",
                sum(it.label in kinds for it in rest),
            )
            yield f"missed {when} marking, %", missed(rest)


def main():
    options = parser_with_features(__doc__)
    options.add_argument("--set", default="logos")
    arguments = options.parse_args()
    with held_out(arguments, arguments.set):
        print_table([arguments.set, "Searches", "Mean"], measure(engine_for(arguments, arguments.set)))


if __name__ == "__main__":
    main()
