"""What one overlay on every picture costs, and whether it makes strangers match. Likewise for pages of text."""

import random
from itertools import chain
from statistics import fmean

from PIL import Image, ImageOps

from app.evaluate.asking import query_files
from app.evaluate.metrics import DEPTH, average_precision
from app.retrieval.search import SearchOptions
from benchmarks.accuracy.edits import as_jpeg, photographed
from benchmarks.sets import engine_of, kept_in, parser_with_features, print_table
from tests.samples.marks import OVERLAYS, page

PHOTOS = 120
STRANGERS_FROM = ["caltech", "covers", "london", "ukbench", "oxford"]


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


def trial(root, features, database, queries, strangers):
    """A row of the table, from a collection that is made in `root` unless it is there."""
    if not root.exists():
        for number, (label, picture) in enumerate(database):
            (root / "photos" / label).mkdir(parents=True, exist_ok=True)
            picture.save(root / "photos" / label / f"{number}.jpg", quality=88)
    engine = engine_of(root / "collection", root / "photos", features)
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


def marked_photos(arguments, root):
    chance = random.Random(arguments.seed)
    database, queries = part_of(arguments.data / arguments.set, chance)
    others = [name for name in STRANGERS_FROM if name != arguments.set]
    files = [it for name in others for it in chance.sample(query_files(arguments.data / name / "query"), 40)]
    strangers = [opened(it) for it in chance.sample(files, arguments.strangers)]
    for kind, overlay in ({"none": lambda picture, *_: picture} | OVERLAYS).items():

        def marked(picture, overlay=overlay):
            return overlay(picture.copy(), arguments.seed, chance)

        pairs = ([(label, marked(picture)) for label, picture in part] for part in (database, queries))
        yield kind, *trial(root / kind, arguments.features, *pairs, map(marked, strangers))


def pages(arguments, root):
    """The queries are photos of printed pages."""
    for kind, letterhead in ("pages of text", None), ("pages with a letterhead", arguments.seed):
        chance = random.Random(arguments.seed)
        database = [(f"page {number}", page(chance, letterhead)) for number in range(PHOTOS // 2)]
        queries = [(label, photographed(sheet, chance, screen=False)) for label, sheet in database[::3]]
        strangers = (page(chance, letterhead) for _ in range(arguments.strangers))
        yield kind, *trial(root / kind, arguments.features, database, queries, strangers)


def main():
    options = parser_with_features(__doc__)
    options.add_argument("--set", default="holidays", help="the set whose photos are marked")
    options.add_argument(
        "--seed", type=int, default=2, help="of the overlays' designs, and the choice of photos"
    )
    options.add_argument("--strangers", type=int, default=50)
    options.add_argument("--no-pages", action="store_true")
    arguments = options.parse_args()
    root = kept_in(arguments) / f"overlays-{arguments.set}-{arguments.seed}"
    rows = chain(marked_photos(arguments, root), [] if arguments.no_pages else pages(arguments, root))
    verified = f"Of {arguments.strangers} strangers: a verified result"
    print_table(["On both sides", "mAP", verified, "A score over 0.5", "A class over 50%"], rows)


if __name__ == "__main__":
    main()
