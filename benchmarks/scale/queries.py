"""The real sets that are hidden in the collection, and the few queries of each that are timed."""

from app.evaluate.asking import query_files
from app.evaluate.sentences import query_sentences
from benchmarks.sets import spread

TARGETS = ("covers", "holidays", "ukbench", "oxford", "logos")
QUERIES_A_SET = 40
CAPTIONS = 50


def sources(arguments, name):
    files = query_files(arguments.data / name / "query")
    return [files[number * len(files) // QUERIES_A_SET] for number in range(QUERIES_A_SET)]


def captions(arguments):
    """Sentences that people wrote of other photos."""
    return [it.text for it in spread(query_sentences(arguments.data / "flickr" / "query"), CAPTIONS)]


def in_quarters(arguments):
    """Four lists of files, each with as many from every set."""
    files = [source.file for name in TARGETS for source in sources(arguments, name)]
    return [files[start::4] for start in range(4)]
