"""Geotagged collections of every size and kind, and the strangers that none of them should place."""

import csv
import io
import random
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from models.sphere import kilometres, to_vectors
from tests.samples.marks import OVERLAYS

TOWN_SCENES = {"Highway", "InsideCity", "Street", "Suburb", "TallBuilding"}
OXFORD = 51.7534, -1.2540
# With no picture so near it, a query is from a street that the collection lacks.
OWN_STREETS_KM = 0.3


@dataclass(frozen=True)
class Photo:
    file: Path
    label: str = ""
    location: tuple[float, float] | None = None


@dataclass(frozen=True)
class Stranger:
    """`source` is the set that it comes from, to which it is no stranger."""

    kind: str
    source: str
    picture: bytes


@dataclass(frozen=True)
class PlaceSet:
    """Photos of the set `source` to index, and others of it to ask with. All, strangers too, bear the `overlay`."""

    source: str
    database: list[Photo]
    queries: list[Photo]
    overlay: str | None = None


def photos(folder):
    with (folder / "manifest.csv").open(newline="") as file:
        return [
            Photo(
                folder / row["path"],
                row.get("label", ""),
                (float(row["lat"]), float(row["lon"])) if row.get("lat") else None,
            )
            for row in csv.DictReader(file)
        ]


def some(items, count):
    return random.Random(0).sample(items, min(count, len(items)))


def strangers(data, share=1.0):
    """A thousand, or a share of each kind."""
    scenes = photos(data / "scene15" / "query")
    kinds = [
        ("objects", "caltech", photos(data / "caltech" / "query"), 60),
        ("objects", "ukbench", photos(data / "ukbench" / "query"), 40),
        ("covers", "covers", photos(data / "covers" / "query"), 50),
        ("rooms and landscapes", "scene15", [it for it in scenes if it.label not in TOWN_SCENES], 150),
        ("streets and buildings", "scene15", [it for it in scenes if it.label in TOWN_SCENES], 150),
        ("Oxford", "oxford", photos(data / "oxford" / "database"), 150),
        ("holidays", "holidays", photos(data / "holidays" / "query"), 100),
        ("world", "world", photos(data / "world" / "database"), 250),
    ]
    return [
        Stranger(kind, source, photo.file.read_bytes())
        for kind, source, candidates, count in kinds
        for photo in some(candidates, round(share * count))
    ] + [Stranger("screenshots", "", screenshot(seed)) for seed in range(round(share * 50))]


def screenshot(seed):
    """A phone's list of messages, light or dark."""
    chance = random.Random(seed)
    paper, ink = chance.choice([("white", "black"), ("#111", "#eee")])
    picture = Image.new("RGB", (390, 844), paper)
    draw = ImageDraw.Draw(picture)
    for top in range(40, 800, chance.randrange(50, 110)):
        draw.ellipse((12, top, 52, top + 40), tuple(chance.choices(range(256), k=3)))
        words = ("".join(chance.choices("aeioulnrst", k=chance.randrange(2, 8))) for _ in range(12))
        draw.text((64, top + 8), " ".join(words), ink, font_size=17)
    picture.save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def place_sets(data):
    """By name. Only london and world have true locations: the others' are made up, a spot for each subject."""

    def whole(name, locate=lambda photo: photo.location):
        parts = (photos(data / name / part) for part in ("database", "query"))
        return PlaceSet(name, *([Photo(it.file, it.label, locate(it)) for it in part] for part in parts))

    def cut(full, count):
        return PlaceSet(full.source, some(full.database, count), some(full.queries, 100))

    london, world, holidays = whole("london"), whole("world"), whole("holidays", _on_holiday)
    oxford = whole("oxford", lambda photo: _spot(OXFORD, 0.005, photo.label or photo.file.name))
    return {
        "london": london,
        **{f"london, {count}": cut(london, count) for count in (100, 9, 1)},
        "london, other streets": _other_streets(london),
        "oxford": oxford,
        **{f"oxford, {count}": cut(oxford, count) for count in (9, 1)},
        "world": world,
        **{f"world, {count}": cut(world, count) for count in (100, 9)},
        "holidays": holidays,
        "london, 300, marked": replace(cut(london, 300), overlay="dash-camera bar"),
        "oxford, 9, marked": replace(cut(oxford, 9), overlay="watermark"),
        "holidays, marked": replace(holidays, overlay="watermark"),
    }


def _other_streets(full):
    """The last third of the database, and the queries that were taken away from it."""
    database = full.database[2 * len(full.database) // 3 :]
    ours, asked = (to_vectors(np.array([it.location for it in part])) for part in (database, full.queries))
    is_away = kilometres(asked[:, None], ours).min(axis=1) > OWN_STREETS_KM
    return PlaceSet(full.source, database, list(compress(full.queries, is_away)))


def _on_holiday(photo):
    """Its scenes are numbered in order of taking, so each run of twenty stands for a trip."""
    scene = int(photo.file.stem) // 100
    return _spot(_spot((30, 0), 25, scene // 20), 0.05, scene)


def _spot(centre, degrees, seed):
    chance = random.Random(seed)
    return tuple(middle + chance.uniform(-degrees, degrees) for middle in centre)


def marked(picture, overlay):
    """A file's bytes, with the one design of that overlay if any is named."""
    if not overlay:
        return picture
    drawn = OVERLAYS[overlay](Image.open(io.BytesIO(picture)).convert("RGB"), 0, random.Random(picture))
    drawn.save(file := io.BytesIO(), "JPEG", quality=90)
    return file.getvalue()


def write_folder(folder, database, overlay=None):
    """Copies of the photos, with a manifest of their locations."""
    folder.mkdir(parents=True, exist_ok=True)
    for photo in database:
        if not (copy := folder / photo.file.name).exists():
            copy.write_bytes(marked(photo.file.read_bytes(), overlay))
    with (folder / "manifest.csv").open("w", newline="") as file:
        csv.writer(file).writerows(
            [("path", "lat", "lon"), *((it.file.name, *it.location) for it in database)]
        )
    return folder
