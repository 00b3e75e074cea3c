"""Copies and edits of a photo, and documents that only look like copies."""

import random

from PIL import Image, ImageDraw, ImageOps

WORDS = ["account", "amount", "balance", "credit", "due", "invoice", "item", "net", "order", "paid", "tax"]


def scaled(photo, across, down=None):
    size = round(photo.width * across), round(photo.height * (down or across))
    return photo.resize(size, Image.Resampling.LANCZOS)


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


def captioned(photo, chance):
    """Outlined letters, or letters on a bar, at the top or the bottom."""
    changed, size = photo.copy(), photo.width // chance.choice([12, 18, 25])
    draw, top = ImageDraw.Draw(changed), chance.choice([size // 2, photo.height - 2 * size])
    if chance.random() < 0.3:
        draw.rectangle((0, top - size // 4, photo.width, top + size * 3 // 2), "black")
    draw.text((size, top), "Summer 2019", "white", font_size=size, stroke_width=1, stroke_fill="black")
    return changed


def framed(photo, chance):
    """A border all round, or bars that make it square."""
    small, colour = scaled(photo, chance.choice([1, 0.75])), chance.choice(["black", "white"])
    if chance.random() < 0.5 and abs(small.width - small.height) > 20:
        return ImageOps.pad(small, (max(small.size),) * 2, color=colour)
    return ImageOps.expand(small, small.width // chance.choice([10, 20]), colour)


def on_a_screen(photo):
    screen = Image.new("RGB", (photo.width + 80, photo.height + 320), "white")
    screen.paste(photo, (40, 120))
    draw = ImageDraw.Draw(screen)
    draw.rectangle((0, 0, screen.width, 60), "steelblue")
    draw.text((40, screen.height - 160), "12 likes\nWhat a day that was", "black", font_size=22)
    return screen


def document(template, serial):
    """An invoice or a screenshot. Those of one template differ in one digit, one word or one line."""
    words, is_screen = random.Random(template), template % 2
    size, font_size = ((1920, 1080), words.choice([13, 16])) if is_screen else ((1240, 1754), 20)
    paper, ink = ("#202428", "#c8c8c8") if template % 4 == 3 else ("white", "black")
    page = Image.new("RGB", size, paper)
    draw = ImageDraw.Draw(page)
    draw.rectangle((0, 0, size[0], 70), words.choice(["navy", "teal", "gray"]))
    lines = [" ".join(words.choices(WORDS, k=words.randint(4, 12))) for _ in range(words.randint(8, 28))]
    total = f"Total 1,2{serial % 10}4.50"
    last = [total, f"{WORDS[serial]} is due", "paid in full " * serial][template % 3]
    for row, line in enumerate([*lines, last]):
        draw.text((80, 110 + 30 * row), line, ink, font_size=font_size)
    return page


def sidecar(*properties):
    """XMP with these elements."""
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:xmp="http://ns.adobe.com/xap/1.0/">'
        f"{''.join(properties)}</rdf:Description></rdf:RDF></x:xmpmeta>"
    )


def keywords(*tags):
    return f"<dc:subject><rdf:Bag>{''.join(f'<rdf:li>{tag}</rdf:li>' for tag in tags)}</rdf:Bag></dc:subject>"
