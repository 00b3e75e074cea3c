"""Edited copies of a photo: cropped, turned, captioned, or photographed again."""

import io

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont, ImageOps


def crop(picture, chance, share=None):
    side = (share or chance.uniform(0.1, 0.9)) ** 0.5
    width, height = round(picture.width * side), round(picture.height * side)
    left, top = chance.randint(0, picture.width - width), chance.randint(0, picture.height - height)
    return picture.crop((left, top, left + width, top + height))


def captioned(picture, chance):
    """White letters over the picture, and a bar of text added below it."""
    bar = picture.height // 6
    result = ImageOps.expand(picture, (0, 0, 0, bar), "white")
    draw, font = ImageDraw.Draw(result), ImageFont.load_default(max(8, bar * 0.6))
    words = ["".join(chance.choices("ABCDEFGHKLMNOPRSTUW", k=chance.randint(3, 7))) for _ in range(6)]
    draw.text((8, 4), " ".join(words[:3]), "white", font, stroke_width=2, stroke_fill="black")
    draw.text((8, picture.height + 2), " ".join(words[3:]).title(), "black", font)
    return result


def photographed(picture, chance, screen):
    """Seen askew against a plain ground, unevenly lit, soft and noisy: with moiré, or faded as a print is."""
    pixels = np.asarray(ImageOps.contain(picture, (800, 800)), np.float32)
    height, width = pixels.shape[:2]
    y, x = np.mgrid[:height, :width]
    if screen:
        moire = 1 + 0.12 * np.sin(x * chance.uniform(0.3, 0.9) + y * y / 4000)
        pixels = 255 * (pixels / 255) ** 0.8 * moire[..., None] * [0.9, 1, 1.1]
    else:
        pixels = (35 + 0.75 * pixels) * [1.08, 1, 0.85]
    glare = 50 * np.exp(
        -((x - chance.uniform(0, width)) ** 2 + (y - chance.uniform(0, height)) ** 2) / 250**2
    )
    corners = np.float32([[0, 0], [1, 0], [1, 1], [0, 1]])
    seen = [[abs(value - chance.uniform(0.04, 0.22)) for value in corner] for corner in corners]
    size = np.float32([width, height])
    askew = cv2.getPerspectiveTransform(corners * size, np.float32(seen) * size)
    ground = (25, 25, 30) if screen else (150, 115, 80)
    shot = cv2.warpPerspective(
        np.float32(pixels + glare[..., None]), askew, (width, height), borderValue=ground
    )
    shot += np.random.default_rng(chance.getrandbits(32)).normal(0, 6, shot.shape)
    return Image.fromarray(shot.clip(0, 255).astype(np.uint8)).filter(ImageFilter.GaussianBlur(1.2))


EDITS = {
    "crop, a tenth to nine tenths of the area": crop,
    "crop, exactly a tenth": lambda picture, chance: crop(picture, chance, 0.1),
    "quarter turn": lambda picture, chance: picture.rotate(chance.choice([90, 180, 270]), expand=True),
    "mirror image": lambda picture, _: ImageOps.mirror(picture),
    "thumbnail, 100 pixels": lambda picture, _: ImageOps.contain(picture, (100, 100)),
    "grey": lambda picture, _: picture.convert("L"),
    "captioned": captioned,
    "photo of a screen": lambda picture, chance: photographed(picture, chance, screen=True),
    "photo of a print": lambda picture, chance: photographed(picture, chance, screen=False),
}


def as_jpeg(picture):
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=80)
    return file
