"""The inventory of a file: all that it holds besides one 8-bit picture.

A copy may be cleared only if its inventory is a subset of the kept file's. Whatever cannot be parsed is listed by
its hash, so an unknown block or format keeps a file, and never lets it go.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Item:
    """One thing that a file holds. `name` completes the sentence "only it has …"."""

    name: str
    value: object = None


Inventory = frozenset[Item]

CAMERA, PLACE, DATE = "camera data", "a place", "a date"
TAGS, CAPTION, RATING, AUTHOR, COPYRIGHT = "tags", "a caption", "a rating", "an author", "a copyright"
DEPTH, TRANSPARENCY, SOUND = "more bits a pixel", "transparency", "sound"
RAW, CAPTURE_FORMAT, LAYERS = "the camera's RAW data", "the capture format", "Photoshop's layers"

# What marks a file as the camera's own, and what marks it as a master from which others were exported.
FROM_THE_CAMERA = frozenset({CAMERA, PLACE, DATE})
OF_A_MASTER = frozenset({DEPTH, TRANSPARENCY, RAW, CAPTURE_FORMAT, LAYERS})


def bit_depth(bits: int) -> list[Item]:
    """An item for each bit beyond eight, so that a deeper file includes a shallower one."""
    return [Item(DEPTH, bit) for bit in range(9, min(bits, 64) + 1)]
