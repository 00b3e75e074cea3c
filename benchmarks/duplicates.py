"""How many generated copies `lookalike duplicates` finds, and how many look-alikes it takes for copies.

python -m benchmarks.duplicates FOLDER... --photos 10
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from PIL import Image, ImageDraw, ImageEnhance, ImageOps


def scaled(photo, factor):
    return photo.resize([round(side * factor) for side in photo.size], Image.Resampling.LANCZOS)


def cropped(photo, area, chance):
    width, height = (round(side * area**0.5) for side in photo.size)
    left, top = chance.randint(0, photo.width - width), chance.randint(0, photo.height - height)
    return photo.crop((left, top, left + width, top + height))


def moved(photo, side, chance):
    """A square of the given share of the width moves by half its side: the most detailed of eight."""
    side = round(photo.width * side)
    spots = [[chance.randint(0, length - 2 * side) for length in photo.size] for _ in range(8)]
    x, y = max(spots, key=lambda at: photo.crop((*at, at[0] + side, at[1] + side)).entropy())
    changed = photo.copy()
    changed.paste(photo.crop((x, y, x + side, y + side)), (x + side // 2, y + side // 4))
    return changed


def recoloured(photo):
    """The middle ninth has its red and blue swapped."""
    box = [side * third // 3 for third in (1, 2) for side in photo.size]
    changed = photo.copy()
    changed.paste(Image.merge("RGB", photo.crop(box).split()[::-1]), box)
    return changed


def captioned(photo):
    changed = photo.copy()
    ImageDraw.Draw(changed).text(
        (20, 20), "2019", "white", font_size=photo.width // 40, stroke_width=1, stroke_fill="black"
    )
    return changed


def variants(photo, chance):
    """By name, each with its JPEG quality."""
    return {
        "copy: quality 75": (photo, 75),
        "copy: quality 40": (photo, 40),
        "copy: 70% of the width": (scaled(photo, 0.7), 85),
        "copy: 30% of the width": (scaled(photo, 0.3), 85),
        "copy: crop to 90% of the area": (cropped(photo, 0.9, chance), 85),
        "copy: crop to 50%": (cropped(photo, 0.5, chance), 85),
        "copy: crop to 25%": (cropped(photo, 0.25, chance), 85),
        "copy: crop to 60%, at 60% of the width": (scaled(cropped(photo, 0.6, chance), 0.6), 85),
        "other: a square of 5% of the width moved": (moved(photo, 0.05, chance), 85),
        "other: a square of 2% moved": (moved(photo, 0.02, chance), 85),
        "other: red and blue swapped in the middle": (recoloured(photo), 85),
        "other: a small caption": (captioned(photo), 85),
        "other: 10% brighter": (ImageEnhance.Brightness(photo).enhance(1.1), 85),
    }


def generate(folders, count, target):
    """Photo N becomes target/N/original.png, with its variants beside it."""
    chance = random.Random(0)
    files = [file for folder in folders for file in chance.sample(sorted(folder.rglob("*.jpg")), count)]
    for number, file in enumerate(files):
        photo, own = ImageOps.exif_transpose(Image.open(file)).convert("RGB"), target / str(number)
        own.mkdir(parents=True)
        photo.save(own / "original.png", compress_level=1)
        for name, (picture, quality) in variants(photo, chance).items():
            picture.save(own / f"{name}.jpg", quality=quality)


def report(photos, collection):
    command = [sys.executable, "-m", "app"]
    subprocess.run([*command, "index", photos, "--collection", collection], check=True)
    body = subprocess.check_output([*command, "duplicates", "--json", "--collection", collection])
    groups = [[Path(image["path"]) for image in group["images"]] for group in json.loads(body)["groups"]]
    joined = Counter(
        path.stem for paths in groups if "original" in (it.stem for it in paths) for path in paths
    )
    for name, count in sorted(Counter(file.stem for file in photos.rglob("*.jpg")).items()):
        print(f"{name}: {joined[name]} of {count} in the original's group")
    print(sum(len({path.parent for path in paths}) > 1 for paths in groups), "groups mix different photos")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--photos", type=int, default=10, help="from each folder")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        generate(arguments.folders, arguments.photos, Path(work, "photos"))
        report(Path(work, "photos"), Path(work, "collection"))
