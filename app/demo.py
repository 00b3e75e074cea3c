"""The demo's pictures: the real photos that ship inside scikit-image and scikit-learn, and views made from them."""

import csv
import random
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from PIL import Image, ImageDraw, ImageEnhance, ImageFont, ImageOps

# Views of each photo beside the photo itself: enough to fill out a class, few enough to index in moments.
VIEWS = 4
QUALITY = 90
# The sample that is offered first: it has matches, a class and a place.
LEADING_SAMPLE = "palace.jpg"
# A description, one that names a town, and one that only the words in a picture can answer.
SENTENCES = ["a man with a camera", "a tower by a lake in Beijing", "the receipt for cardamom buns"]
RECEIPT = {"Espresso": "2.80", "Cardamom buns": "7.00", "Lemonade": "3.40", "Total": "13.20"}


@dataclass(frozen=True)
class Photo:
    file: str
    label: str
    credit: str
    location: tuple[float, float] | None = None
    folder: str = "skimage/data"

    def open(self) -> Image.Image:
        package, _, folder = self.folder.partition("/")
        with (files(package) / folder / self.file).open("rb") as file:
            return Image.open(file).convert("RGB")


SKLEARN = "sklearn/datasets/images"
FLICKR = "danielbuechele on Flickr, CC BY 2.0"
PHOTOS = {
    # Its credit names the place: Launch Complex 40, Cape Canaveral.
    "rocket": Photo("rocket.jpg", "rocket", "SpaceX, public domain", (28.5621, -80.5772)),
    # A landmark: the Tower of Buddhist Incense at the Summer Palace, Beijing.
    "palace": Photo("china.jpg", "palace", FLICKR, (39.9984, 116.2680), SKLEARN),
    "dahlia": Photo("flower.jpg", "flower", FLICKR, folder=SKLEARN),
    "astronaut": Photo("astronaut.png", "person", "NASA, public domain"),
    "photographer": Photo("camera.png", "person", "Lav Varshney, CC0"),
    "cat": Photo("chelsea.png", "cat", "Stefan van der Walt, CC0"),
    "espresso": Photo("coffee.png", "coffee", "Rachel Michetti, CC0"),
    "motorcycle": Photo("motorcycle_left.png", "motorcycle", "Middlebury 2014 stereo benchmark"),
    "coins": Photo("coins.png", "coins", "Brooklyn Museum, no known restrictions"),
    "galaxies": Photo("hubble_deep_field.jpg", "space", "NASA, public domain"),
    "brick": Photo("brick.png", "texture", "CC0Textures, CC0"),
    "gravel": Photo("gravel.png", "texture", "CC0Textures, CC0"),
    "grass": Photo("grass.png", "texture", "linolafett on DeviantArt, CC0"),
}
# Truly a second photo of its subject, from a step to the right.
OTHER_MOTORCYCLE = Photo("motorcycle_right.png", "motorcycle", PHOTOS["motorcycle"].credit)


def has_pictures(target: Path) -> bool:
    """Whether `write_pictures` has run to its end."""
    return (target / "complete").exists()


def write_pictures(target: Path) -> None:
    """Fills `target` with photos/ to index, and samples/ to ask with."""
    _write_photos(target / "photos")
    for name, picture in _samples().items():
        _save(picture, target / "samples" / f"{name}.jpg")
    (target / "complete").touch()


def _write_photos(folder: Path) -> None:
    credited: dict[str, Photo] = {}

    def add(photo: Photo, name: str, picture: Image.Image) -> None:
        credited[path := f"{photo.label}/{name}.jpg"] = photo
        _save(picture, folder / path)

    for name, photo in PHOTOS.items():
        whole = photo.open()
        add(photo, name, whole)
        for number in range(1, VIEWS + 1):
            add(photo, f"{name}-view-{number}", _view(whole, f"{name} {number}"))

    # Something for the page of duplicates to find.
    add(PHOTOS["cat"], "cat-copy", PHOTOS["cat"].open())
    add(PHOTOS["espresso"], "espresso-small", PHOTOS["espresso"].open().reduce(2))

    add(Photo("", "paper", "Drawn for the demo"), "scan", _receipt())

    with (folder / "manifest.csv").open("w", newline="", encoding="utf-8") as file:
        manifest = csv.writer(file)
        manifest.writerow(["path", "credit", "lat", "lon"])
        manifest.writerows([path, it.credit, *(it.location or ("", ""))] for path, it in credited.items())


def _samples() -> dict[str, Image.Image]:
    views = {
        name: _view(PHOTOS[name].open(), f"{name} sample")
        for name in ("palace", "rocket", "astronaut", "cat")
    }
    pair = Image.new("RGB", (720, 480))
    for left, name in ((0, "dahlia"), (360, "espresso")):
        pair.paste(ImageOps.fit(PHOTOS[name].open(), (360, 480)), (left, 0))
    return views | {
        "motorcycle": OTHER_MOTORCYCLE.open(),
        "flower and coffee": pair,
        "postcards": _postcards(),
    }


def _postcards() -> Image.Image:
    """A scene in which each thing is small: three of the photos, lying askew on a table."""
    table = ImageOps.colorize(Image.linear_gradient("L").resize((1200, 800)), "#b08b5e", "#7a5634")
    for name, corner, degrees in (
        ("astronaut", (70, 60), 8),
        ("palace", (690, 90), -6),
        ("cat", (380, 450), 4),
    ):
        card = ImageOps.expand(ImageOps.contain(PHOTOS[name].open(), (360, 300)), 10, "white")
        card = card.convert("RGBA").rotate(degrees, Image.Resampling.BICUBIC, expand=True)
        table.paste(card, corner, card)
    return table


def _receipt() -> Image.Image:
    paper = Image.new("RGB", (480, 560), "#f6f3ea")
    pen, font = ImageDraw.Draw(paper), ImageFont.load_default(30)
    pen.text((240, 80), "RECEIPT", "#222", ImageFont.load_default(44), anchor="mm")
    for row, (item, price) in enumerate(RECEIPT.items()):
        pen.text((40, 190 + 64 * row), item, "#222", font, anchor="lm")
        pen.text((440, 190 + 64 * row), price, "#222", font, anchor="rm")
    pen.text((240, 490), "Thank you", "#222", font, anchor="mm")
    return paper


def _view(whole: Image.Image, seed: str) -> Image.Image:
    """As if taken again: closer, from a little to one side, and in other light."""
    chance = random.Random(seed)
    share = chance.uniform(0.68, 0.86)
    slack = (1 - share) / 2
    centre = 0.5 + chance.uniform(-slack, slack) / 2, 0.5 - slack / 2  # high, which spares heads and roofs
    corners = [
        side * (middle + sign * share / 2 + chance.uniform(-slack, slack) / 2)
        for signs in ((-1, -1), (-1, 1), (1, 1), (1, -1))
        for side, middle, sign in zip(whole.size, centre, signs, strict=True)
    ]
    view = whole.transform(whole.size, Image.Transform.QUAD, corners, Image.Resampling.BICUBIC)
    for enhancer in (ImageEnhance.Brightness, ImageEnhance.Color):
        view = enhancer(view).enhance(chance.uniform(0.8, 1.1))
    return view


def _save(picture: Image.Image, file: Path) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    picture.save(file, quality=QUALITY)
