"""What people lay over their pictures, and pages of text. A `seed` picks the design; `chance` what varies within it."""

import random

from PIL import Image, ImageDraw, ImageFont, ImageOps

SYLLABLES = [
    start + vowel + end for start in "bcdfghklmnprstvw" for vowel in "aeiou" for end in ("", "n", "r", "st")
]


def words(chance, count):
    return " ".join("".join(chance.choices(SYLLABLES, k=chance.randint(1, 3))) for _ in range(count))


def font(size):
    return ImageFont.load_default(max(size, 6))


def colour(chance, low=0, high=255):
    return tuple(chance.randint(low, high) for _ in range(3))


def logo(seed):
    """An emblem and a name, 360 × 200, on an opaque ground."""
    design = random.Random(f"logo {seed}")
    picture = Image.new("RGB", (360, 200), colour(design, 200))
    draw = ImageDraw.Draw(picture)
    for _ in range(14):
        circle = design.randint(25, 335), design.randint(25, 95), design.randint(12, 34)
        draw.regular_polygon(circle, design.randint(3, 6), design.randint(0, 90), colour(design, 0, 190))
    draw.text((180, 160), words(design, 3).upper()[:11], "black", font(48), "mm", stroke_width=1)
    return picture


def logo_box(size, seed):
    """Left, top, right and bottom of the logo in a picture of this size."""
    design = random.Random(f"corner {seed}")
    width = round(size[0] * design.uniform(0.25, 0.38))
    height, margin = width * 5 // 9, size[0] // 40
    left, top = (
        design.choice([margin, whole - part - margin])
        for whole, part in zip(size, (width, height), strict=True)
    )
    return left, top, left + width, top + height


def corner_logo(picture, seed, chance):
    left, top, right, bottom = logo_box(picture.size, seed)
    picture.paste(logo(seed).resize((right - left, bottom - top), Image.Resampling.LANCZOS), (left, top))
    return picture


def watermark(picture, seed, chance):
    """Two translucent lines across the middle."""
    design, ink = random.Random(f"watermark {seed}"), Image.new("RGBA", picture.size)
    ImageDraw.Draw(ink).text(
        (picture.width / 2, picture.height * design.uniform(0.45, 0.75)),
        f"© {words(design, 4).title()[:15]}\nwww.{words(design, 3).replace(' ', '')[:9]}.example",
        (255, 255, 255, design.randint(150, 220)),
        font(picture.width / design.uniform(11, 14)),
        "mm",
        align="center",
        stroke_width=max(1, picture.width // 300),
        stroke_fill=(0, 0, 0, 150),
    )
    return Image.alpha_composite(picture.convert("RGBA"), ink).convert("RGB")


def tiled_watermark(picture, seed, chance):
    """One name all over the picture, as stock agencies have it."""
    design, side = random.Random(f"tiles {seed}"), max(picture.size)
    ink, name = Image.new("RGBA", (2 * side, 2 * side)), words(design, 4).title()[:9]
    draw, fill = ImageDraw.Draw(ink), (255, 255, 255, design.randint(110, 170))
    for row in range(12):
        for column in range(6):
            spot = (column + row % 2 / 2) * side * 0.36, row * side / 6
            draw.text(spot, name, fill, font(side / 17), stroke_width=1, stroke_fill=(0, 0, 0, 90))
    left, top = side - picture.width // 2, side - picture.height // 2
    ink = ink.rotate(design.choice([0, 20, 30]), Image.Resampling.BILINEAR)
    ink = ink.crop((left, top, left + picture.width, top + picture.height))
    return Image.alpha_composite(picture.convert("RGBA"), ink).convert("RGB")


def dash_camera_bar(picture, seed, chance):
    """The maker's name stays, and the digits change."""
    design, draw = random.Random(f"bar {seed}"), ImageDraw.Draw(picture)
    line = picture.width / design.uniform(19, 25)
    top = picture.height - 2.6 * line
    draw.rectangle((0, top, *picture.size), "black")
    clock = ":".join(f"{chance.randrange(limit):02}" for limit in (24, 60, 60))
    text = (
        f"{words(design, 4).upper()[:12]} DR-{design.randint(100, 999)} FHD  2024/06/{chance.randint(10, 28)}\n"
        f"{clock}  {chance.randint(10, 99)} KM/H  N51.{chance.randint(1000, 9999)} W0.{chance.randint(1000, 9999)}"
    )
    draw.text((line / 2, top + line / 8), text, design.choice(["white", "yellow"]), font(line))
    return picture


def banner(picture, seed, chance):
    """A shop's strip across the top."""
    design, draw = random.Random(f"banner {seed}"), ImageDraw.Draw(picture)
    height = round(min(picture.size) * design.uniform(0.16, 0.24))
    draw.rectangle((0, 0, picture.width, height), colour(design, 0, 150))
    picture.paste(logo(seed).resize((height * 9 // 5, height), Image.Resampling.LANCZOS))
    text = f"{words(design, 5).upper()[:18]}\n{words(design, 6)[:24]}"
    draw.text((2 * height, height / 10), text, "white", font(height / 3))
    return picture


def screenshot(picture, seed, chance):
    """The picture in a program's window, with a menu, a side bar and a status line."""
    design = random.Random(f"window {seed}")
    ground, ink = design.choice([("#f2f2f2", "#111"), ("#22252b", "#eee")])
    window, side = Image.new("RGB", (800, 560), ground), design.randint(130, 200)
    draw = ImageDraw.Draw(window)
    draw.rectangle((0, 0, 800, 44), colour(design, 40, 140))
    draw.text((12, 8), words(design, 9).title().replace(" ", "   "), "white", font(24))
    for row in range(10):
        draw.regular_polygon((22, 76 + 45 * row, 13), design.randint(3, 7), 0, colour(design))
        draw.text((44, 64 + 45 * row), words(design, 2).title(), ink, font(22))
    draw.text(
        (12, 528), f"{words(design, 7)}   {chance.randint(10, 23)}:{chance.randint(10, 59)}", ink, font(22)
    )
    window.paste(ImageOps.pad(picture, (790 - side, 466), color=ground), (side, 52))
    return window


OVERLAYS = {
    "corner logo": corner_logo,
    "watermark": watermark,
    "tiled watermark": tiled_watermark,
    "dash-camera bar": dash_camera_bar,
    "banner": banner,
    "screenshot": screenshot,
}


def page(chance, letterhead=None):
    """A page of text, under the letterhead of that seed if one is given."""
    sheet = Image.new("RGB", (850, 1100), "white")
    draw, top, size = ImageDraw.Draw(sheet), 80, chance.choice([18, 18, 22, 26])
    if letterhead is not None:
        design, top = random.Random(f"letterhead {letterhead}"), 260
        sheet.paste(logo(letterhead).resize((270, 150)), (70, 50))
        draw.text((380, 60), "\n".join(words(design, 3).title() for _ in range(3)), "navy", font(34))
        draw.line((70, 220, 780, 220), "navy", 4)
    while top < 1000:
        for _ in range(chance.randint(3, 8)):
            line = words(chance, 30)
            if top < 1000:
                draw.text((70, top), line[: 1420 // size].rpartition(" ")[0], "black", font(size))
            top += 1.45 * size
        top += size
    return sheet
