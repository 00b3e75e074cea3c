"""What each kind of evidence is worth: mAP on each set, with weights fitted without that evidence and that set."""

from dataclasses import replace
from functools import cache

from app.evaluate.asking import query_files
from app.retrieval.recipes import Recipe
from app.retrieval.search import SearchOptions
from benchmarks.accuracy.search import answers, percent
from benchmarks.encoded_queries import afresh
from benchmarks.fitting.generated import GENERATED
from benchmarks.fitting.search import BY_KEYPOINTS, BY_PATCHES, BY_TEXT, FOLDS, fit_weights
from benchmarks.sets import engine_for, parser_with_features, print_table, read_query, spread
from models.matching.evidence import Weights

LEFT_OUT = {
    "Everything": [],
    "without SigLIP's best window": ["siglip_window"],
    "without patches": BY_PATCHES,
    "without colour": ["colour_gap"],
    "without keypoints": BY_KEYPOINTS,
    "without the lift": ["lift"],
}


def recipe_without(arguments, name, left_out):
    def weights(evidence):
        kept = [it for it in evidence if it not in left_out]
        fitted = Weights(**fit_weights(arguments, {*FOLDS, *GENERATED} - {name}, kept))
        return replace(fitted, lift=0) if "lift" in left_out else fitted

    evidence = ["embedding", *BY_PATCHES, *BY_KEYPOINTS]
    return Recipe(weights(evidence), weights(BY_TEXT + evidence))


def column(arguments, name):
    engine, sources = engine_for(arguments, name), query_files(arguments.data / name / "query")
    sources = {it.file: it for it in spread(sources, arguments.most)}
    read_once = cache(lambda file: read_query(engine, sources[file]))
    for left_out in LEFT_OUT.values():
        options = SearchOptions(recipe=recipe_without(arguments, name, left_out))
        found = answers(engine, sources.values(), options, lambda _, source: afresh(read_once(source.file)))
        yield percent([it.average_precision for it in found])


def main():
    options = parser_with_features(__doc__)
    options.add_argument("--sets", nargs="+", choices=FOLDS, default=FOLDS)
    options.add_argument("--most", type=int, default=100, help="queries from each set")
    arguments = options.parse_args()
    columns = [list(column(arguments, name)) for name in arguments.sets]
    print_table(["mAP", *arguments.sets], zip(LEFT_OUT, *columns, strict=True))


if __name__ == "__main__":
    main()
