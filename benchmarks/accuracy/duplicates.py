"""How many generated copies `lookalike duplicates` finds, and how many look-alikes it takes for copies.

python -m benchmarks.accuracy.duplicates FOLDER... --photos 10 --documents 200 --seed 0
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from PIL import ExifTags, Image, ImageEnhance, ImageOps

from tests.samples.copies import captioned, cropped, document, framed, moved, on_a_screen, scaled


def variants(photo, chance):
    """By name. All are saved at JPEG quality 85, unless the name ends in another."""
    turns = Image.Transpose
    return {
        "copy: quality 95": photo,
        "copy: quality 65": photo,
        "copy: quality 40": photo,
        "copy: resized": scaled(photo, chance.choice([0.4, 0.5, 0.7])),
        "copy: enlarged": scaled(photo, chance.choice([1.5, 2])),
        "copy: cropped": cropped(photo, chance.choice([0.9, 0.7, 0.5]), chance),
        "copy: turned": photo.transpose(chance.choice([turns.ROTATE_90, turns.ROTATE_180, turns.ROTATE_270])),
        "copy: mirrored": ImageOps.mirror(photo),
        "copy: stretched": scaled(photo, *chance.choice([(1, 0.75), (0.7, 1), (1.25, 1), (0.6, 0.8)])),
        "copy: framed": framed(photo, chance),
        "edit: grey": photo.convert("L"),
        "edit: brightened": ImageEnhance.Brightness(photo).enhance(chance.choice([1.1, 1.2, 1.4])),
        "edit: captioned": captioned(photo, chance),
        "edit: on a screen": on_a_screen(photo),
        "other: a square of 5% of the width moved": moved(photo, 0.05, chance),
    }


def as_from_a_camera(file):
    """On its side with an EXIF flag, at quality 90. Scaling rids it of the traces of its first JPEG."""
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    photo = scaled(Image.open(file).convert("RGB"), 0.93)
    photo.transpose(Image.Transpose.ROTATE_90).save(file, quality=90, exif=exif)


def generate(folders, photos, documents, seed, target):
    """Photo N gets a folder with its own file as `source` and its variants. Each document gets one too."""
    chance = random.Random(seed)
    files = [file for folder in folders for file in chance.sample(sorted(folder.rglob("*.jpg")), photos)]
    for number, file in enumerate(files):
        # It has the longest name, so that only its pixels can put it first.
        source = target / str(number) / f"source{'-' * 50}.jpg"
        source.parent.mkdir(parents=True)
        source.write_bytes(file.read_bytes())
        if is_flagged := number % 2:
            as_from_a_camera(source)
        photo = ImageOps.exif_transpose(Image.open(source)).convert("RGB")
        baked = {"copy: orientation baked in, quality 90": photo} if is_flagged else {}
        for name, picture in (variants(photo, chance) | baked).items():
            picture.save(source.with_name(f"{name}.jpg"), quality=int(name[-2:]) if "quality" in name else 85)
    for number in range(documents):
        page, own = document(100 * seed + number // 10, number % 10), target / f"document {number}"
        own.mkdir(parents=True)
        if chance.random() < 0.5:
            page.save(own / "document.png", compress_level=1)
        else:
            page = scaled(page, chance.choice([1, 1, 0.75]))
            page.save(own / "document.jpg", quality=chance.choice([70, 80, 92]))


def report(photos, collection, features):
    command = [sys.executable, "-m", "app"]
    subprocess.run(
        [*command, "index", photos, "--collection", collection, "--features", features], check=True
    )
    body = subprocess.check_output([*command, "duplicates", "--json", "--collection", collection])
    groups = [{Path(it["path"]): it for it in group["images"]} for group in json.loads(body)["groups"]]
    sourced = [group for group in groups if any(path.name.startswith("source") for path in group)]
    joined = Counter(path.stem for group in sourced for path in group)
    cleared = Counter(path.stem for group in groups for path, it in group.items() if it["spare"])
    for name, count in sorted(Counter(file.stem for file in photos.rglob("*:*.jpg")).items()):
        print(f"{name}: {joined[name]} of {count} in the source's group, {cleared[name]} spare")
    first = sum(next(iter(group)).name.startswith("source") for group in sourced)
    print(f"The source is first in {first} of {len(sourced)} groups")
    print(sum(len({path.parent for path in group}) > 1 for group in groups), "groups mix different pictures")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--photos", type=int, default=10, help="from each folder")
    parser.add_argument("--documents", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--features", default="hybrid")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        generate(options.folders, options.photos, options.documents, options.seed, Path(work, "photos"))
        report(Path(work, "photos"), Path(work, "collection"), options.features)
