"""How often an edited copy of a photo finds its original first."""

import random

import numpy as np
from PIL import Image

from app.retrieval.search import SearchOptions
from benchmarks.fitting.held_out import held_out
from benchmarks.fitting.search import FOLDS
from benchmarks.sets import engine_for, parser_with_features, print_table
from indexer.catalogue import records
from indexer.filters import store as filtered
from indexer.filters.filters import EVERYTHING
from tests.samples.edits import EDITS, as_jpeg

SETS = ["covers", "holidays", "ukbench", "oxford", "caltech", "logos"]


def finds_original(arguments, name, engine, record, edit, chance):
    edited = edit(Image.open(record.folder / record.path).convert("RGB"), chance)
    with held_out(arguments, name):
        best = engine.search(engine.read(as_jpeg(edited)), SearchOptions(k=1)).results[0]
    return records.by_id(engine.collection.catalogue, best.id).content == record.content


def main():
    options = parser_with_features(__doc__)
    options.add_argument("--each", type=int, default=30, help="photos from each set")
    options.add_argument("--seed", type=int, default=0)
    options.add_argument("--sets", nargs="+", default=SETS, choices=FOLDS, metavar="SET")
    options.add_argument("--only", default="", metavar="WORD", help="the edits with this in their names")
    arguments = options.parse_args()
    chance = random.Random(arguments.seed)
    originals = []
    for name in arguments.sets:
        engine = engine_for(arguments, name)
        everything = sorted(
            filtered.page(engine.collection.catalogue, EVERYTHING, -1), key=lambda it: it.path
        )
        originals += [
            (arguments, name, engine, record) for record in chance.sample(everything, arguments.each)
        ]
    shares = (
        (kind, 100 * float(np.mean([finds_original(*original, edit, chance) for original in originals])))
        for kind, edit in EDITS.items()
        if arguments.only in kind
    )
    print_table(["Edit", f"Original first, % of {len(originals)}"], shares)


if __name__ == "__main__":
    main()
