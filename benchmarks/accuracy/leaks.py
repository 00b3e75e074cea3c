"""How many planted leaks `audit --against` finds, and how many other photos it takes for leaks."""

import random
import tempfile
from pathlib import Path

from PIL import Image, ImageEnhance, ImageOps

from app.audit.leaks import find_leaks
from benchmarks.sets import engine_for, parser, print_table
from tests.samples.edits import crop
from tests.samples.messy_folders import photos

SETS = ["caltech", "scene15", "ukbench", "holidays", "oxford", "world", "covers"]


def turned(picture, chance):
    degrees = chance.choice([-1, 1]) * chance.uniform(1, 12)
    return picture.rotate(degrees, Image.Resampling.BILINEAR, expand=chance.random() < 0.3)


def two_edits(picture, chance):
    first, second = chance.sample(list(EDITS.values())[1:-1], 2)
    return second(first(picture, chance), chance)


EDITS = {
    "halved": lambda picture, _: picture.reduce(2),
    "mirrored": lambda picture, _: ImageOps.mirror(picture),
    "grey": lambda picture, _: picture.convert("L").convert("RGB"),
    "brightened": lambda picture, chance: ImageEnhance.Brightness(picture).enhance(chance.uniform(1.15, 1.6)),
    "cropped": lambda picture, chance: crop(picture, chance, chance.uniform(0.4, 0.9)),
    "turned": turned,
    "two edits": two_edits,
}


def plant(originals, folder, chance):
    """Each edit in turn. Returns each leak's edit and original."""
    planted = {}
    for number, original in enumerate(originals):
        kind, file = list(EDITS)[number % len(EDITS)], folder / f"leak-{number}.jpg"
        edited = EDITS[kind](Image.open(original).convert("RGB"), chance)
        edited.save(file, quality=chance.randint(60, 90))
        planted[file.name] = kind, original
    return planted


def rows(arguments):
    for name in arguments.sets:
        chance = random.Random(arguments.seed)
        engine, data = engine_for(arguments, name), arguments.data / name
        with tempfile.TemporaryDirectory() as scratch:
            planted = plant(chance.sample(photos(data / "database"), arguments.each), Path(scratch), chance)
            others = photos(data / "query")
            others = chance.sample(others, min(arguments.each, len(others)))
            for number, file in enumerate(others):
                Path(scratch, f"other-{number}.jpg").symlink_to(file.resolve())
            leaks = find_leaks(engine.collection, Path(scratch)).leaks
        pairs = {(Path(it.query).name, Path(it.image.folder, it.image.path)) for it in leaks}
        right = {(leak, original.resolve()) for leak, (_, original) in planted.items()}
        missed = sorted(planted[leak][0] for leak, _ in right - pairs)
        sources = {leak: original for leak, (_, original) in planted.items()}
        sources |= {f"other-{number}.jpg": file for number, file in enumerate(others)}
        false = sorted(f"{sources[leak].relative_to(data)} = {file.name}" for leak, file in pairs - right)
        yield name, len(planted), ", ".join(missed), len(others), ", ".join(false)


def main():
    options = parser(__doc__)
    options.add_argument("--sets", nargs="+", default=SETS)
    options.add_argument("--each", type=int, default=70, help="leaks, and other photos, for each set")
    options.add_argument("--seed", type=int, default=4)
    print_table(
        ["Set", "Planted", "Missed", "Other photos", "Other pairs reported"], rows(options.parse_args())
    )


if __name__ == "__main__":
    main()
