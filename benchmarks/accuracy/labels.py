"""How often `classify` is right and how sure it says it is, on real classes, strangers and junk folders.

Each set is measured with the tuning that was fitted without it.
"""

import io
from pathlib import Path

import numpy as np

from app.evaluate.metrics import calibration_error
from benchmarks.encoding_cache import with_cache
from benchmarks.fitting import classes as fitting
from benchmarks.fitting.held_out import held_out
from benchmarks.fitting.logistic import print_reliability
from benchmarks.sets import engine_for, engine_of, kept_in, parser_with_features, print_table
from models.classification.logistic import probability
from tests.samples.messy_folders import by_label, layouts, photos, some

# A junk label misleads from the first probability, and a class is confident over the second.
MISLEADING, CONFIDENT = 0.3, 0.5
SETS = ["caltech", "scene15", "oxford", "grocery"]
STRANGERS = ["holidays", "oxford", "ukbench", "covers"]
PARTS = ["sets", "strangers", "curves", "junk"]


def predictions(engine, file):
    return engine.classify(engine.read(io.BytesIO(file.read_bytes()))).predictions


def share(flags):
    return f"{sum(flags)} of {len(flags)}" if flags else ""


def answers(arguments, name):
    """By label, the probability of each query's first prediction, and whether it is right."""
    engine, found = with_cache(engine_for(arguments, name), arguments.collections), {}
    with held_out(arguments, name, must_exist=name in fitting.FOLDS):
        for label, files in by_label(arguments.data / name / "query").items():
            firsts = [predictions(engine, file)[0] for file in some(files, arguments.each or len(files))]
            found[label] = [(it.probability, it.label == label) for it in firsts]
    return found


def print_sets(arguments):
    rows, curves = [], {}
    for name in arguments.sets:
        found = answers(arguments, name)
        each = [100 * np.mean([right for _, right in pairs]) for pairs in found.values()]
        curves[name] = pairs = [pair for pairs in found.values() for pair in pairs]
        rows.append(
            (
                name,
                len(pairs),
                np.mean(each),
                min(each),
                f"{calibration_error(*zip(*pairs, strict=True)):.3f}",
            )
        )
    print_table(["Set", "Queries", "Mean per-class accuracy", "Worst class", "Calibration error"], rows)
    print_reliability(curves)


def print_strangers(arguments):
    engine = with_cache(engine_for(arguments, "caltech"), arguments.collections)
    asked = {name: some(photos(arguments.data / name / "query"), 150) for name in STRANGERS}
    with held_out(arguments, "caltech"):
        print_table(
            ["Put to caltech", "A class over 50%"],
            (
                (name, share([predictions(engine, it)[0].probability > CONFIDENT for it in files]))
                for name, files in asked.items()
            ),
        )


def print_curves(arguments):
    """Of the two regressions alone, on the fitting's trial collections."""
    curves = {"A label is a class": [], "A picture is of a class": []}
    for trial in (it for it in fitting.trials(arguments) if it.source):
        with held_out(arguments, trial.source):
            tuning = trial.pictures.preset.tuning["classes"]
        weights = tuning["class_test"], tuning["familiarity"]
        for curve, fitted, rows in zip(
            curves.values(), weights, (trial.label_rows, trial.query_rows), strict=True
        ):
            curve += [(float(probability(fitted, measures)), truth) for measures, truth in rows]
    print_reliability(curves)


def junk_row(arguments, name, layout, strangers):
    home = kept_in(arguments) / "folders" / name.replace(",", "").replace(" ", "-")
    if not (home / "photos").exists():
        layout.write(home / "photos")
    engine = with_cache(
        engine_of(home / "collection", home / "photos", arguments.features, arguments.text),
        arguments.collections,
    )
    junk = {Path(folder).name for folder in layout.junk}

    def misleads(file):
        return any(it.label in junk and it.probability >= MISLEADING for it in predictions(engine, file))

    def is_right(label, file):
        best = predictions(engine, file)[0]
        return best.label == label and best.probability > CONFIDENT

    return (
        name,
        share([misleads(file) for file in strangers]),
        share([misleads(file) for file in some(layout.unseen)]),
        share([is_right(label, file) for label, files in layout.members.items() for file in files]),
    )


def print_junk(arguments):
    counts = {"ukbench": 30, "oxford": 30, "scene15": 40}
    strangers = [it for name in counts for it in some(photos(arguments.data / name / "query"), counts[name])]
    print_table(
        ["Folders", "Strangers with a junk label", "Unseen photos with one", "Members told right"],
        (junk_row(arguments, name, layout, strangers) for name, layout in layouts(arguments.data).items()),
    )


def main():
    options = parser_with_features(__doc__)
    options.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    options.add_argument("--sets", nargs="+", default=SETS)
    options.add_argument("--each", type=int, help="at most so many queries of each class")
    arguments = options.parse_args()
    for part in arguments.parts:
        {"sets": print_sets, "strangers": print_strangers, "curves": print_curves, "junk": print_junk}[part](
            arguments
        )


if __name__ == "__main__":
    main()
