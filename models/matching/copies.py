"""Whether one picture is a copy of another: the same pixels, once scaled and shifted, wherever one looks."""

import io
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from PIL import Image

from models.arrays import Bytes, Floats
from models.features.keypoints import Keypoints
from models.matching.verification import verify

# Matches that a scale and a shift alone must carry to within so many longest sides of their place.
FEWEST_MATCHES = 6
ALIGNED_WITHIN = 0.006
# Edges this close together, as a share of the side, are one edge. Wider calls a slight crop a resize.
SAME_EDGE = 0.008
# A picture or a crop with a side shorter than this, in pixels compared, shows too little to be sure of.
SHORTEST_SIDE = 24
# Nor can one whose brightness deviates by fewer levels than this be told from any other blank.
LEAST_CONTRAST = 2
# Blur, in pixels. More forgives compression and resampling, and hides smaller changes.
BLUR = 1.5
# A difference is measured against the brightness range around it plus these levels: edges never agree fully.
NOISE_LEVELS = 80
# The worst difference may be this much plus so many times the pair's usual one, and never above the last.
LEAST_ALLOWED = 0.015
TIMES_USUAL = 11
MOST_ALLOWED = 0.15
# Colour is stored coarsely, so it is compared over squares of this side, to within so many levels.
COLOUR_SIDE = 8
COLOUR_WITHIN = 7
# Saving again leaves the tone alone. A mean difference of more levels is another exposure, or an edit.
TONE_WITHIN = 2.5


@dataclass(frozen=True)
class Thumbnail:
    """A picture's (H, W, 3) thumbnail as Y, Cb and Cr, and its keypoints."""

    pixels: Bytes
    keypoints: Keypoints

    @classmethod
    def of(cls, jpeg: bytes, keypoints: Keypoints) -> Self:
        thumbnail = Image.open(io.BytesIO(jpeg), formats=["JPEG"])
        thumbnail.draft("YCbCr", None)  # as JPEG stores it
        return cls(np.asarray(thumbnail), keypoints)

    @property
    def size(self) -> Floats:
        return np.array(self.pixels.shape[1::-1], float)


@dataclass(frozen=True)
class Box:
    """Where one picture lies in another: its (2,) `corner` and `size`, as shares of that one's sides."""

    corner: Floats
    size: Floats

    def inverse(self) -> "Box":
        return Box(-self.corner / self.size, 1 / self.size)

    def is_inside(self, slack: float = SAME_EDGE) -> bool:
        return bool((self.corner > -slack).all() and (self.corner + self.size < 1 + slack).all())


_WHOLE = Box(np.zeros(2), np.ones(2))


def copied_share(a: Thumbnail, b: Thumbnail) -> float | None:
    """How much of the scene `b` shows against `a`, if one is a copy of the other or of a part of it.

    Under 1, `b` is a crop of `a`; over 1, `a` is a crop of `b`. Pictures that merely overlap are no copies.
    """
    if np.abs(a.size / a.size.max() - b.size / b.size.max()).max() < 0.02 and _agree(*_overlay(a, b, _WHOLE)):
        return 1
    box = _locate(a, b)
    if box is None:
        return None
    swapped = box.size.prod() > 1
    whole, part, box = (b, a, box.inverse()) if swapped else (a, b, box)
    if not box.is_inside(3 * SAME_EDGE):
        return None
    box = _refine(whole, part, box)
    if not box.is_inside() or not _agree(*_overlay(whole, part, box)):
        return None
    share = 1 if box.inverse().is_inside() else float(box.size.prod())
    return 1 / share if swapped else share


def _locate(a: Thumbnail, b: Thumbnail) -> Box | None:
    """Where keypoints put `b` in `a`, if it is neither turned nor seen from elsewhere."""
    found = verify(b.keypoints, a.keypoints)
    if found is None:
        return None
    kept = np.ones(found.inliers, bool)
    for tolerance in (2 * ALIGNED_WITHIN, ALIGNED_WITHIN):
        source, target = found.source[kept], found.target[kept]
        scale = target.std(axis=0) / np.maximum(source.std(axis=0), 1e-6)
        shift = target.mean(axis=0) - scale * source.mean(axis=0)
        errors = np.abs(scale * found.source + shift - found.target).max(axis=1)
        kept = errors < tolerance * max(1, scale.max())
        if kept.sum() < max(FEWEST_MATCHES, found.inliers / 2) or not scale.all():
            return None
    extent_a, extent_b = a.size / a.size.max(), b.size / b.size.max()
    return Box(shift / extent_a, scale * extent_b / extent_a)


def _refine(whole: Thumbnail, part: Thumbnail, box: Box) -> Box:
    """Gauss–Newton steps on brightness, which bring the box to within a small fraction of a pixel."""
    for _ in range(2):
        seen, wanted = (_blurred(pixels[..., 0]) for pixels in _overlay(whole, part, box))
        height, width = seen.shape
        by_x = cv2.Sobel(seen, -1, 1, 0, scale=width / 8)
        by_y = cv2.Sobel(seen, -1, 0, 1, scale=height / 8)
        x, y = ((np.arange(side, dtype=np.float32) + 0.5) / side for side in (width, height))
        slopes = np.stack([by_x, by_y, by_x * x, by_y * y[:, None]]).reshape(4, -1)
        step = np.linalg.lstsq(slopes @ slopes.T, slopes @ (wanted - seen).ravel())[0].clip(-0.05, 0.05)
        box = Box(box.corner + box.size * step[:2], box.size * (1 + step[2:]))
    return box


def _overlay(whole: Thumbnail, part: Thumbnail, box: Box) -> tuple[Bytes, Bytes]:
    """The box of `whole`, and `part`, at the size of the one that has less detail."""
    size = np.minimum(part.size, np.rint(whole.size * box.size)).clip(1)
    reduced = _resized(whole.pixels, np.rint(size / box.size))
    if box is not _WHOLE:
        sides = np.array(reduced.shape[1::-1])
        scale = box.size * sides / size
        to_whole = np.column_stack([np.diag(scale), box.corner * sides + (scale - 1) / 2])
        flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        cut = cv2.warpAffine(
            reduced, to_whole, size.astype(int).tolist(), flags=flags, borderMode=cv2.BORDER_REPLICATE
        )
        reduced = np.asarray(cut, np.uint8)
    return reduced, _resized(part.pixels, size)


def _agree(a: Bytes, b: Bytes) -> bool:
    """Whether two (H, W, 3) pictures differ nowhere by more than compression and resampling explain."""
    if min(a.shape[:2]) < SHORTEST_SIDE:
        return False
    cells = np.array(a.shape[1::-1]) // COLOUR_SIDE
    gaps = cv2.absdiff(_resized(a, cells), _resized(b, cells))
    if gaps[..., 1:].max() > COLOUR_WITHIN or gaps.mean(axis=(0, 1)).max() > TONE_WITHIN:
        return False
    first, second = _blurred(a[..., 0]), _blurred(b[..., 0])
    if first.std() < LEAST_CONTRAST:
        return False
    around = np.ones((7, 7), np.uint8)
    contrast = np.minimum(*(cv2.morphologyEx(each, cv2.MORPH_GRADIENT, around) for each in (first, second)))
    differences = (np.abs(first - second) / (contrast + NOISE_LEVELS))[2:-2, 2:-2]
    # Noise shows at edges, so the usual difference is theirs: blank paper would make it nothing.
    usual = np.average(differences, weights=contrast[2:-2, 2:-2] + 1e-3)
    return bool(differences.max() < min(LEAST_ALLOWED + TIMES_USUAL * usual, MOST_ALLOWED))


def _blurred(brightness: Bytes) -> Floats:
    return np.asarray(cv2.GaussianBlur(brightness.astype(np.float32), (0, 0), BLUR), np.float32)


def _resized(pixels: Bytes, size: Floats) -> Bytes:
    return np.asarray(cv2.resize(pixels, size.astype(int).tolist(), interpolation=cv2.INTER_AREA), np.uint8)
