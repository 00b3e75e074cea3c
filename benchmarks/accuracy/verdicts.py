"""Whether a comparison agrees with a search, and what a cover verifies once its own is gone."""

from statistics import fmean

from app.evaluate.asking import query_files
from app.retrieval.search import SearchOptions
from benchmarks.fitting.held_out import held_out
from benchmarks.fitting.search import FOLDS
from benchmarks.sets import engine_for, parser_with_features, print_table, read_query, spread
from indexer.catalogue import records
from indexer.filters.filters import Filters


def agreement(arguments, name):
    """The shares of the first 20 results on which a comparison gives the same verdict, and the same score."""
    engine, verdicts, scores = engine_for(arguments, name), [], []
    with held_out(arguments, name):
        for source in spread(query_files(arguments.data / name / "query"), arguments.most):
            query = read_query(engine, source)
            for result in engine.search(query, SearchOptions()).results:
                comparison = engine.compare(query, engine.recall(result.id))
                verdicts.append(comparison.verified == result.verified)
                scores.append(abs(comparison.score - result.score) <= 0.02)
    return name, len(scores), 100 * fmean(verdicts), 100 * fmean(scores)


def verified_without_own(arguments):
    engine = engine_for(arguments, "covers")
    labels = [label for label, _ in records.label_counts(engine.collection.catalogue)]
    with held_out(arguments, "covers"):
        for source in query_files(arguments.data / "covers" / "query"):
            options = SearchOptions(filters=Filters(labels=tuple(it for it in labels if it != source.label)))
            yield any(it.verified for it in engine.search(read_query(engine, source), options).results)


def main():
    options = parser_with_features(__doc__)
    options.add_argument("--most", type=int, default=45, help="queries from each set")
    arguments = options.parse_args()
    rows = (agreement(arguments, name) for name in FOLDS)
    print_table(["Set", "Results", "Same verdict, %", "Score within 0.02, %"], rows)
    verified = list(verified_without_own(arguments))
    print(f"\nWith its own cover left out, {sum(verified)} of {len(verified)} snapshots verify one.")


if __name__ == "__main__":
    main()
