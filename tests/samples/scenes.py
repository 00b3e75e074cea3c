"""Scenes with small things pasted into them, whose boxes are known. `chance` is a seeded `random.Random`."""

import cv2
import numpy as np
from PIL import Image, ImageEnhance, ImageOps

SIZE = 1200, 900


def backdrop(photos, size=SIZE):
    """One photo, or 4 or 9 side by side. An enlarged photo lacks the fine clutter that several have."""
    across = round(len(photos) ** 0.5)
    width, height = size[0] // across, size[1] // across
    picture = Image.new("RGB", size)
    for number, photo in enumerate(photos):
        row, column = divmod(number, across)
        picture.paste(ImageOps.fit(photo.convert("RGB"), (width, height)), (column * width, row * height))
    return picture


def scene(background, things, share, chance):
    """The scene, and each thing's (x, y, width, height). A thing's longer side is `share` of the scene's width.

    Each is tilted and dimmed a little, so that it shares no pixels with its source, and has a column to itself.
    """
    pixels, boxes = np.array(background), []
    column = background.width / len(things)
    for number, thing in enumerate(things):
        side = round(share * background.width)
        small = ImageOps.contain(thing.convert("RGB"), (side, side), Image.Resampling.LANCZOS)
        small = ImageEnhance.Brightness(small).enhance(chance.uniform(0.8, 1.05))
        corners = np.float32([[0, 0], [small.width, 0], small.size, [0, small.height]])
        tilted = corners + [[chance.uniform(-0.07, 0.07) * it for it in small.size] for _ in corners]
        tilted -= tilted.min(axis=0)
        width, height = tilted.max(axis=0)
        x, y = (
            column * number + chance.uniform(0, column - width),
            chance.uniform(0, background.height - height),
        )
        transform = cv2.getPerspectiveTransform(corners, np.float32(tilted + np.array([x, y])))
        cv2.warpPerspective(
            np.asarray(small), transform, background.size, pixels, borderMode=cv2.BORDER_TRANSPARENT
        )
        boxes.append((round(x), round(y), round(width), round(height)))
    return Image.fromarray(pixels), boxes


def overlap(a, b):
    """Intersection over union of two boxes, each (x, y, width, height) or that as text."""
    a, b = (np.array(it.split(",") if isinstance(it, str) else it, float) for it in (a, b))
    common = (np.minimum(a[:2] + a[2:], b[:2] + b[2:]) - np.maximum(a[:2], b[:2])).clip(0).prod()
    return float(common / (a[2:].prod() + b[2:].prod() - common))
