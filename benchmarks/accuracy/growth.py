"""Whether a collection grown from 10 images in steps is as good as one built at once."""

import random
import tempfile
from pathlib import Path

from app.answers.engine import Engine
from app.evaluate.asking import query_files
from app.evaluate.classify import evaluate_classify
from app.evaluate.search import evaluate_search
from app.retrieval.search import SearchOptions
from app.upkeep.indexing import IndexRequest, index
from benchmarks.sets import engine_for, parser, print_table
from indexer.catalogue.collection import Collection

STEPS = [10, 25, 60, 150, 350, 700, 1100]


def grown(database, home):
    files = sorted(database.rglob("*.jpg"))
    random.Random(0).shuffle(files)
    folder, start = home / "photos", 0
    folder.mkdir()
    (folder / "manifest.csv").symlink_to(database / "manifest.csv")
    for stop in [*(step for step in STEPS if step < len(files)), len(files)]:
        for file in files[start:stop]:
            link = folder / file.relative_to(database)
            link.parent.mkdir(exist_ok=True)
            link.symlink_to(file)
        index(IndexRequest(home / "collection", [folder]))
        start = stop
    return Engine(Collection(home / "collection"))


def rows(arguments):
    def accuracy(engine, files):
        return evaluate_classify(engine, files[::4]).figures["all"]["mean_class_accuracy"]

    def instance_map(engine, files):
        return evaluate_search(engine, files, SearchOptions(mode="instance")).figures["all"]["map"]

    for name, heading, measure in (
        ("scene15", "accuracy", accuracy),
        ("holidays", "`instance` mAP", instance_map),
    ):
        files = query_files(arguments.data / name / "query")
        with tempfile.TemporaryDirectory() as home:
            engines = (
                engine_for(arguments, name),
                grown((arguments.data / name / "database").resolve(), Path(home)),
            )
            yield f"{name}, {heading}", *(100 * measure(engine, files) for engine in engines)


if __name__ == "__main__":
    print_table(["", "Built at once", "Grown"], rows(parser(__doc__).parse_args()))
