"""Generated sets, for the cases that the real ones lack: edited copies, colour variants, pages and overlays.

Each has a `database` and a `query` folder, with a subfolder for each label. They are only fitted on, and their
photos come from `world`, on which no search is measured.
"""

import random
from itertools import cycle

from PIL import Image, ImageDraw, ImageOps

from app.evaluate.asking import query_files
from tests.samples.edits import EDITS, photographed
from tests.samples.marks import OVERLAYS, logo, page
from tests.samples.trials import opened

# Added to a label for a second shot of its scene: no wrong result, but one that belongs behind the original.
SECOND_SHOT = " again"
STRANGER = "stranger"
# The benchmarks and tests draw their overlays with small seeds.
DESIGN = 100


def copies(photos, _, chance):
    def middle(picture, share):
        return ImageOps.fit(picture, (480, 480), bleed=(1 - share) / 2)

    for number, edit in zip(range(72), cycle(EDITS.values())):
        photo = next(photos)
        yield "database", number, photo
        yield "query", number, edit(photo, chance)
    for number in range(72, 96):
        scene = middle(next(photos), 1)
        turned = scene.rotate(chance.uniform(6, 15), Image.Resampling.BICUBIC)
        yield "database", number, scene
        yield "database", f"{number}{SECOND_SHOT}", middle(turned, 0.65)
        yield "query", number, middle(scene, chance.uniform(0.3, 0.5))


def variants(photos, _, chance):
    """Products that differ only in colour: prints, and plain shapes. All bear one logo."""

    def shape():
        picture = Image.new("RGB", (400, 400), "white")
        corners = [(chance.randint(20, 130), y) for y in range(20, 400, 90)]
        outline = corners + [(400 - x, y) for x, y in reversed(corners)]
        ImageDraw.Draw(picture).polygon(outline, (chance.randint(150, 230), chance.randint(30, 120), 40))
        return picture

    designs = [next(photos).resize((400, 400)) for _ in range(24)]
    designs.sort(key=lambda it: -it.convert("HSV").resize((1, 1)).getpixel((0, 0))[1])
    for number, design in enumerate(designs[:8] + [shape() for _ in range(6)]):
        hue, *rest = design.convert("HSV").split()
        for turn in range(4):
            turned = hue.point(lambda value, turn=turn: (value + 64 * turn) % 256)
            product = Image.merge("HSV", [turned, *rest]).convert("RGB")
            product.paste(logo(DESIGN).resize((144, 80)), (128, 200))
            yield "database", f"{number}-{turn}", product
            yield "query", f"{number}-{turn}", photographed(product, chance, screen=turn % 2)


def pages(_, data, chance):
    receipts = [Image.open(it.file).convert("RGB") for it in query_files(data / "receipts" / "database")[:24]]
    sheets = [page(chance, DESIGN if number % 2 else None) for number in range(36)] + receipts
    for number, sheet in enumerate(sheets):
        if number % 3 == 0:
            yield "query", STRANGER, sheet
        else:
            yield "database", number, sheet
        if number % 3 == 1:
            yield "query", number, photographed(sheet, chance, screen=False)


def overlays(photos, _, chance):
    for kind, overlay in OVERLAYS.items():

        def marked(picture, overlay=overlay):
            return overlay(picture.resize((640, 480)), DESIGN, chance)

        for number in range(12):
            photo = next(photos)
            yield "database", f"{kind} {number}", marked(photo)
            if number < 5:
                view = ImageOps.crop(photo.rotate(12, Image.Resampling.BICUBIC), min(photo.size) // 6)
                yield "query", f"{kind} {number}", marked(view)
                yield "query", STRANGER, marked(next(photos))


GENERATED = {make.__name__: make for make in (copies, variants, pages, overlays)}


def generated_set(arguments, name):
    """Its folder, which is made unless it is there."""
    folder, chance = arguments.collections / "generated" / name, random.Random(name)
    if not folder.exists():
        files = query_files(arguments.data / "world" / "database")
        photos = map(opened, chance.sample(files, len(files)))
        for number, (side, label, picture) in enumerate(GENERATED[name](photos, arguments.data, chance)):
            (folder / side / str(label)).mkdir(parents=True, exist_ok=True)
            picture.save(folder / side / str(label) / f"{number}.jpg", quality=85)
    return folder
