"""What comparing two copies finds."""

from dataclasses import dataclass
from typing import Literal

Change = Literal[
    "remuxed", "re-encoded", "resized", "stretched", "turned", "mirrored", "framed", "cropped", "edited"
]


@dataclass(frozen=True)
class Likeness:
    """How two copies differ. Each number is 1 for the first, -1 for the second, and 0 for neither or unknown."""

    change: Change
    wider: int = 0
    """Shows more of the scene."""
    sharper: int = 0
    """Has more real detail in what both show."""
    unedited: int = 0
    earlier: int = 0
    """Is the one that the other seems to be made from."""
    larger: int = 0
    """Has more pixels in what both show, whether or not they hold more detail."""

    def swapped(self) -> "Likeness":
        return Likeness(self.change, -self.wider, -self.sharper, -self.unedited, -self.earlier, -self.larger)


def sign(value: float) -> int:
    return (value > 0) - (value < 0)
