"""A small collection cut from a real set, and how it answers its own queries and strangers."""

from statistics import fmean

from PIL import Image, ImageOps

from app.answers.engine import Engine
from app.evaluate.asking import query_files
from app.evaluate.metrics import DEPTH, average_precision
from app.retrieval.search import SearchOptions
from app.upkeep.indexing import IndexRequest, index
from app.upkeep.passes import run_passes
from indexer.catalogue.collection import Collection, ModelChoice
from tests.samples.edits import as_jpeg

PHOTOS = 120


def opened(source):
    return ImageOps.contain(Image.open(source.file).convert("RGB"), (640, 640))


def part_of(folder, chance):
    """Whole groups of a set's database, up to about so many photos, and their queries. Each is (label, picture)."""
    database, queries = query_files(folder / "database"), query_files(folder / "query")
    labels, kept = sorted({it.label for it in queries}), []
    for label in chance.sample(labels, len(labels)):
        if len(kept) < PHOTOS:
            kept += [it for it in database if it.label == label][:12]
    asked = [it for it in queries if it.label in {photo.label for photo in kept}]
    return ([(it.label, opened(it)) for it in files] for files in (kept, asked))


def trial(root, features, database, queries, strangers, text=False):
    """mAP, and how many strangers are verified, score over 0.5 and get a class. The collection is kept in `root`."""
    if not root.exists():
        for number, (label, picture) in enumerate(database):
            (root / "photos" / label).mkdir(parents=True, exist_ok=True)
            picture.save(root / "photos" / label / f"{number}.jpg", quality=88)
    request = IndexRequest(root / "collection", [root / "photos"], model=ModelChoice(features, text=text))
    index(request)
    run_passes(request)
    engine = Engine(Collection(root / "collection"))
    labels = [label for label, _ in database]

    precisions = []
    for label, picture in queries:
        results = engine.search(engine.read(as_jpeg(picture)), SearchOptions(k=DEPTH)).results
        precisions.append(average_precision([it.label == label for it in results], labels.count(label)))
    answers = [engine.analyze(engine.read(as_jpeg(picture)), SearchOptions()) for picture in strangers]
    return (
        100 * fmean(precisions),
        sum(any(result.verified for result in it.search.results) for it in answers),
        sum(any(result.score > 0.5 for result in it.search.results) for it in answers),
        sum(any(guess.probability > 0.5 for guess in it.classify.predictions) for it in answers),
    )
