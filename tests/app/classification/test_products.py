"""A shop's hard cases: one design in several colours, and different products under one logo."""

import random

import pytest
from PIL import Image, ImageDraw, ImageFont

from tests.photos import photo, save
from tests.running import ask, lookalike, serving
from tests.samples.edits import photographed

COLOURS = {
    "red": (200, 35, 40),
    "orange": (235, 130, 30),
    "green": (40, 150, 70),
    "blue": (35, 70, 190),
    "grey": (125, 125, 125),
}
SHAPES = {
    "shirt": [
        (130, 50),
        (270, 50),
        (380, 130),
        (335, 185),
        (295, 155),
        (295, 370),
        (105, 370),
        (105, 155),
        (65, 185),
        (20, 130),
    ],
    "bag": [(60, 130), (140, 130), (150, 30), (250, 30), (260, 130), (340, 130), (370, 370), (30, 370)],
    "bottle": [(175, 15), (225, 15), (225, 90), (285, 150), (285, 385), (115, 385), (115, 150), (175, 90)],
}
DESIGNS = ["astronaut", "chelsea", "coffee"]


def with_logo(picture):
    logo = photo("camera").resize((130, 130))
    ImageDraw.Draw(logo).text(
        (4, 95), "ACME 42", "yellow", ImageFont.load_default(28), stroke_width=2, stroke_fill="black"
    )
    picture.paste(logo, (135, 190))
    return picture


def plain(shape, colour):
    picture = Image.new("RGB", (400, 400), "white")
    ImageDraw.Draw(picture).polygon(SHAPES[shape], COLOURS[colour])
    return with_logo(picture)


def printed(design, turn):
    hue, *rest = photo(design).resize((400, 400)).convert("HSV").split()
    return with_logo(
        Image.merge("HSV", [hue.point(lambda value: (value + 64 * turn) % 256), *rest]).convert("RGB")
    )


PRODUCTS = {f"{shape}-{colour}": (plain, shape, colour) for shape in SHAPES for colour in COLOURS}
PRODUCTS |= {f"{design}-{turn}": (printed, design, turn) for design in DESIGNS for turn in range(4)}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    root = tmp_path_factory.mktemp("shop")
    for name, (draw, *details) in PRODUCTS.items():
        save(draw(*details), root / "photos" / f"{name}.jpg", quality=90)
    lookalike("index", root / "photos", "--collection", root / "collection")
    with serving("--collection", root / "collection") as client:
        yield client


@pytest.mark.parametrize("screen", [True, False])
def test_a_snapshot_of_a_product_finds_it_before_its_other_colours_and_its_brand(shop, tmp_path, screen):
    chance, firsts = random.Random(1), {}
    for name, (draw, *details) in PRODUCTS.items():
        snapshot = save(photographed(draw(*details), chance, screen), tmp_path / "snapshot.jpg")
        firsts[name] = ask(shop, "search", snapshot, k=1)["results"][0]["path"].removesuffix(".jpg")
    missed = {name: first for name, first in firsts.items() if name != first}
    # Under a colour cast, orange may pass for red.
    assert len(missed) <= 1 and all(name.replace("orange", "red") == first for name, first in missed.items())


def test_a_shared_logo_is_no_match_until_a_box_is_drawn_round_it(shop, tmp_path):
    query = save(with_logo(photo("china").resize((400, 400))), tmp_path / "query.jpg")
    assert not any(it["verified"] or it["score"] > 0.5 for it in ask(shop, "search", query)["results"])
    boxed = ask(shop, "search", query, region="125,180,150,150")["results"]
    assert all(it["verified"] for it in boxed)
    assert all(115 <= x <= 285 and 170 <= y <= 340 for it in boxed for x, y in it["outline"])
