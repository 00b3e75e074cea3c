"""The real sets that are hidden in the collection, and the few queries of each that are timed."""

from app.evaluate.asking import query_files

TARGETS = ("covers", "holidays", "ukbench", "oxford", "logos")
# Its queries are sentences.
DESCRIBED = "flickr"
QUERIES_A_SET = 40


def sources(arguments, name):
    files = query_files(arguments.data / name / "query")
    return [files[number * len(files) // QUERIES_A_SET] for number in range(QUERIES_A_SET)]


def in_quarters(arguments):
    """Four lists of files, each with as many from every set."""
    files = [source.file for name in TARGETS for source in sources(arguments, name)]
    return [files[start::4] for start in range(4)]
