"""What one overlay on every picture costs, and whether it makes strangers match. Likewise for pages of text."""

import random
from itertools import chain

from app.evaluate.asking import query_files
from benchmarks.fitting.held_out import held_out
from benchmarks.sets import kept_in, parser_with_features, print_table
from tests.samples.edits import photographed
from tests.samples.marks import OVERLAYS, page
from tests.samples.trials import PHOTOS, opened, part_of, trial

STRANGERS_FROM = ["caltech", "covers", "london", "ukbench", "oxford"]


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
        yield kind, *trial(root / kind, arguments.features, *pairs, map(marked, strangers), arguments.text)


def pages(arguments, root):
    """The queries are photos of printed pages."""
    for kind, letterhead in ("pages of text", None), ("pages with a letterhead", arguments.seed):
        chance = random.Random(arguments.seed)
        database = [(f"page {number}", page(chance, letterhead)) for number in range(PHOTOS // 2)]
        queries = [(label, photographed(sheet, chance, screen=False)) for label, sheet in database[::3]]
        strangers = (page(chance, letterhead) for _ in range(arguments.strangers))
        yield kind, *trial(root / kind, arguments.features, database, queries, strangers, arguments.text)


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
    with held_out(arguments, arguments.set):
        print_table(["On both sides", "mAP", verified, "A score over 0.5", "A class over 50%"], rows)


if __name__ == "__main__":
    main()
