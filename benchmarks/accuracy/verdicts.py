"""Whether a result's score and verdict are its own pair's, and what a cover verifies once its own is gone."""

from statistics import fmean

from app.retrieval.search import SearchOptions
from benchmarks.accuracy.search import SEARCHED, Sets
from benchmarks.sets import parser_with_features, print_table
from indexer.catalogue import records
from indexer.filters.filters import Filters

QUERIES = 45


def asked(engine, files):
    for source in files:
        with source.file.open("rb") as file:
            yield source, engine.read(file)


def agreement(engine, files):
    """The shares of the first 20 results on which a comparison gives the same verdict, and the same score."""
    verdicts, scores = [], []
    for _, query in asked(engine, files[:: max(1, len(files) // QUERIES)]):
        for result in engine.search(query, SearchOptions()).results:
            comparison = engine.compare(query, engine.recall(result.id))
            verdicts.append(comparison.verified == result.verified)
            scores.append(abs(comparison.score - result.score) <= 0.02)
    return len(scores), 100 * fmean(verdicts), 100 * fmean(scores)


def verified_without_own(engine, files):
    labels = [label for label, _ in records.label_counts(engine.collection.catalogue)]
    count = 0
    for source, query in asked(engine, files):
        others = Filters(labels=tuple(label for label in labels if label != source.label))
        count += any(it.verified for it in engine.search(query, SearchOptions(filters=others)).results)
    return count


def main():
    sets = Sets(parser_with_features(__doc__).parse_args())
    rows = ((name, *agreement(*sets[name])) for name in [*SEARCHED, "london"])
    print_table(["Set", "Results", "Same verdict, %", "Score within 0.02, %"], rows)
    engine, files = sets["covers"]
    print(
        f"\nWith its own cover left out, {verified_without_own(engine, files)} of {len(files)} snapshots verify one."
    )


if __name__ == "__main__":
    main()
