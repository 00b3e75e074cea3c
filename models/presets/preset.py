"""The ways to encode pictures, each with the tuning that was fitted for it.

A collection records its preset's settings, so a later change here cannot spoil its vectors. It does not record
the tuning, which only shapes answers.
"""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal

Features = Literal["hybrid", "large", "sift"]


@dataclass(frozen=True)
class Preset:
    """Every setting that shapes a collection's vectors, beside the weights and codebooks in its model directory."""

    name: Features
    backbone: str | None
    """The DINOv2 repository. Without one, the S3R paper's pyramid of dense SIFT describes the picture."""
    embedding_size: int
    """The backbone's width, which is also the bits of a patch; or what the pyramid is projected to."""
    patches: int = 0
    """The picture, in its own proportions, is cut into about this many. Time grows in step."""
    dense_words: int = 0
    """The size of the pyramid's codebook."""
    side: int = 480
    """The longest side that pictures are decoded to: enough for the keypoints, the backbone and the thumbnail."""
    keypoint_area: int = 288 * 216
    """The pixels in which keypoints are sought: more finds finer detail, and costs in step."""
    most_keypoints: int = 450
    """Matching grows with their square."""

    @property
    def tuning_file(self) -> Path:
        """Written by `python -m benchmarks.fitting`."""
        return Path(__file__).with_name(f"{self.name}.json")

    @property
    def tuning(self) -> dict[str, Any]:
        """The fitted values, with a section for each step of the fitting. The file is read once."""
        return _read_tuning(self.tuning_file)

    @property
    def bytes_a_frame(self) -> int:
        """At most, for an encoding and its share of the indexes."""
        values = 4 * self.embedding_size if self.backbone else 21 * self.dense_words + self.embedding_size
        return 2 * values + self.patches * (self.embedding_size // 8 + 3) + 60 * self.most_keypoints


PRESETS: dict[Features, Preset] = {
    "hybrid": Preset("hybrid", "facebook/dinov2-small", embedding_size=384, patches=144),
    "large": Preset(
        "large",
        "facebook/dinov2-base",
        embedding_size=768,
        patches=400,
        keypoint_area=480 * 360,
        most_keypoints=900,
    ),
    "sift": Preset("sift", None, embedding_size=384, dense_words=1024),
}
DEFAULT_PRESET = PRESETS["hybrid"]


@dataclass(frozen=True)
class Model:
    """All that a process needs in order to encode for a collection."""

    preset: Preset
    directory: Path


@cache
def _read_tuning(file: Path) -> dict[str, Any]:
    sections: dict[str, Any] = json.loads(file.read_bytes())
    return sections
