"""How often `classify` gives a folder's name that is no class, and a class to a photo of none."""

import tempfile
from functools import cache
from pathlib import Path

from app.answers.engine import Engine
from app.retrieval.search import SearchOptions
from app.upkeep.indexing import IndexRequest, index
from benchmarks.encoded_queries import afresh, encoded
from benchmarks.sets import engine_for, parser, print_table
from indexer.catalogue.collection import Collection
from tests.samples.messy_folders import layouts, photos

# A junk label misleads from this probability, and a class or a score is confident over the other.
MISLEADING = 0.3
CONFIDENT = 0.5
QUERIES = 100
STRANGERS = ["holidays", "world", "oxford", "ukbench", "covers", "london", "scene15"]


def query_reader(engine):
    """Each file is encoded once, whichever collections it is put to."""
    once = cache(lambda file: encoded(engine.read, file.read_bytes()))
    return lambda file: afresh(once(file))


def some(files, count=QUERIES):
    return files[:: max(1, len(files) // count)][:count]


def share(flags):
    return f"{sum(flags)} of {len(flags)}" if flags else ""


def junk_figures(engine, layout, strangers, read):
    junk = {Path(folder).name for folder in layout.junk}

    def misleads(file):
        found = engine.classify(read(file)).predictions
        return any(it.label in junk and it.probability >= MISLEADING for it in found)

    def is_right(label, file):
        [best] = engine.classify(read(file), 1).predictions
        return best.label == label and best.probability > CONFIDENT

    return (
        share([misleads(file) for file in strangers]),
        share([misleads(file) for file in some(layout.unseen)]),
        share([is_right(label, file) for label, files in layout.members.items() for file in files]),
    )


def messy_rows(data, read):
    strangers = [file for name in ("ukbench", "oxford") for file in some(photos(data / name / "query"), 30)]
    strangers += some(photos(data / "scene15" / "query"), 40)
    for name, layout in layouts(data).items():
        with tempfile.TemporaryDirectory() as scratch:
            root = Path(scratch, "collection")
            index(IndexRequest(root, [layout.write(Path(scratch, "photos"))]))
            yield name, *junk_figures(Engine(Collection(root)), layout, strangers, read)


def stranger_rows(data, caltech, read):
    for name in STRANGERS:
        files, by_class = some(photos(data / name / "query"), 150), SearchOptions(k=1, mode="category")
        yield (
            name,
            share([caltech.classify(read(it), 1).predictions[0].probability > CONFIDENT for it in files]),
            share([caltech.search(read(it), by_class).results[0].score > CONFIDENT for it in files]),
        )


def main():
    arguments = parser(__doc__).parse_args()
    caltech = engine_for(arguments, "caltech")
    read = query_reader(caltech)
    headings = ["Folders", "Strangers with a junk label", "Unseen photos with one", "Members told right"]
    print_table(headings, messy_rows(arguments.data, read))
    headings = ["Put to caltech", "A class over 50%", "A `category` score over 0.5"]
    print_table(headings, stranger_rows(arguments.data, caltech, read))


if __name__ == "__main__":
    main()
