"""What each filter adds to a search, at its first use, in a catalogue of generated descriptions.

    python -m benchmarks.speed.filters DIR [--size 1000000]

No picture is encoded: a filter reads only what is said of the images. DIR keeps the catalogue from run to run.
"""

import argparse
import random
import statistics
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from app.answers.browse import browse, timeline
from app.parsing import FilterOptions
from benchmarks.sets import print_table
from indexer.catalogue.catalogue import Catalogue
from indexer.description import Description
from indexer.filters.common_lookups import CommonLookups
from indexer.filters.masks import Masks
from indexer.filters.pairs import Pairs
from models.location import Location
from models.presets.preset import DEFAULT_PRESET

FILTERS = [
    {"taken_after": "2010"},
    {"taken_after": "2018-07", "taken_before": "2018-08"},
    {"has_location": True},
    {"kind": "image"},
    {"folder": "/photos"},
    {"folder": "2018"},
    {"path_prefix": "201"},
    {"tag": ["tag0"]},
    {"q": "tag7"},
    {"q": "acme"},
    {"q": "jpg"},
    {"where": ["camera:Acme"]},
    {"filter": '{"price": {"$lt": 20}}'},
    {"filter": '{"price": {"$gt": 2}}'},
    {"filter": '{"camera": {"$ne": "Bolt"}}'},
    {"filter": '{"$or": [{"price": {"$lt": 5}}, {"camera": {"$in": ["Bolt", "Cirrus"]}}]}'},
    {"near": "51.5,-0.1", "radius_km": 2},
]


def fill(catalogue, size):
    chance = random.Random(0)
    with catalogue.writing():
        catalogue.execute("INSERT INTO folders (id, path, options) VALUES (1, ?, '{}')", [b"/photos"])
        for number in range(size):
            year, month, content = 2000 + 25 * number // size, chance.randint(1, 12), f"{number:064x}"
            said = Description(
                location=Location(51.5 + chance.gauss(0, 0.02), -0.1 + chance.gauss(0, 0.02))
                if number % 2
                else None,
                metadata={
                    "camera": chance.choices(["Acme", "Bolt", "Cirrus"], [5, 3, 2])[0],
                    "price": f"{chance.uniform(0, 100):.2f}",
                },
                taken_at=f"{year}-{month:02}-{chance.randint(1, 28):02}T12:00:00",
                tags=(f"tag{int(chance.expovariate(0.3))}",),
            )
            catalogue.execute(
                "INSERT INTO contents VALUES (?, ?, 1)", [content, "image" if number % 50 else "video"]
            )
            catalogue.execute("INSERT INTO frames VALUES (NULL, ?, 0, 1, 1, NULL)", [content])
            catalogue.execute(
                """INSERT INTO files (folder, path, content, state, sidecars, annotated)
                   VALUES (1, ?, ?, 'present', '', ?)""",
                [f"{year}/{month}/IMG_{number}.jpg".encode(), content, said.to_json()],
            )


def rows(catalogue, size):
    pairs = Pairs.current(catalogue, None)
    pairs = replace(pairs, common=CommonLookups.build(catalogue, pairs.columns["file_id"]))

    def milliseconds(ask):
        times = []
        for _ in range(3):
            masks = Masks(catalogue)
            masks.begin_from(pairs)
            began = time.perf_counter()
            ask(masks)
            times.append(1000 * (time.perf_counter() - began))
        return statistics.median(times)

    for options in FILTERS:
        filters = FilterOptions(**options).parsed()
        yield (
            "`"
            + "&".join(f"{name}={it[0] if isinstance(it, list) else it}" for name, it in options.items())
            + "`",
            100 * np.mean(pairs.passing(catalogue, filters.condition(catalogue))),
            milliseconds(lambda masks, filters=filters: masks.get(filters, pairs.revision, size)),
            milliseconds(lambda masks, filters=filters: browse(catalogue, masks, filters, "-taken_at", 100)),
            milliseconds(lambda masks, filters=filters: timeline(catalogue, masks, filters)),
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("directory", type=Path)
    parser.add_argument("--size", type=int, default=1_000_000)
    arguments = parser.parse_args()
    file = arguments.directory / f"{arguments.size}.sqlite"
    if not file.exists():
        arguments.directory.mkdir(parents=True, exist_ok=True)
        Catalogue.create(file, DEFAULT_PRESET)
        fill(Catalogue(file), arguments.size)
    print_table(
        ["Filter", "Passes, %", "A search, ms", "A page by date", "The timeline"],
        rows(Catalogue(file), arguments.size),
    )
