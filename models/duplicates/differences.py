"""How two aligned pictures differ: by compression alone, by an edit of one of them, or as two pictures do."""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from models.arrays import Bytes, Floats, Mask
from models.duplicates.placement import averaged, blurred, brightness, sample_of, size_of

# A picture or a crop with a side shorter than this, in pixels compared, shows too little to be sure of.
SHORTEST_SIDE = 24
# Nor can one whose brightness deviates by fewer levels than this be told from any other blank.
LEAST_CONTRAST = 2
# Pixels at the rim, which resampling has mixed with whatever lay beyond.
RIM = 3
# Blur, in pixels. More forgives compression and resampling, and hides smaller changes. Print gets less.
BLUR, BLUR_OF_PRINT = 1.5, 1.0
# A difference is measured against the brightness range around it plus these levels: edges never agree fully.
NOISE_LEVELS = 80
# The worst difference may be this much plus so many times the pair's usual one, and never above the last.
LEAST_ALLOWED = 0.03
TIMES_USUAL = 11
MOST_ALLOWED = 0.15
# An edit keeps the fine detail. Another shot of the scene has a usual difference above this.
USUAL_IN_AN_EDIT = 0.018
# Colour is stored coarsely, so it is compared over so many squares a side, of at least so many pixels.
COLOUR_SQUARES, COLOUR_SIDE = 40, 12
COLOUR_WITHIN = 10
# Saving again leaves the tone alone. A usual difference of more levels is an edit.
TONE_WITHIN = 2.5
# With this share of its rim unchanged, only the subject has another colour.
UNCHANGED_RIM = 0.9
# Tints are one hue if their sum is at least this share of their summed lengths.
ONE_HUE = 0.9
# A fitted curve is not quite the real one, least of all where colours clip: limits widen so many times.
LEEWAY_OF_TONE = 2.5
# Print is a picture with this share of its pixels on blank ground. A mark added to it makes another document.
BLANK_IN_PRINT = 0.6
# A caption covers no more than this share, and has edges so many times as strong as what it hides.
LARGEST_CAPTION = 0.4
INK_EDGES = 1.25
# It is a line, at least so many times as long as it is thick.
CAPTION_LENGTH = 2.2

Edit = Literal["grey", "tone", "caption"]


@dataclass(frozen=True)
class Difference:
    """`edited` is the picture, 0 or 1, that has had the `edit`. A change of tone may not tell which."""

    edit: Edit | None = None
    edited: int | None = None


def difference(a: Bytes, b: Bytes, leeway: float = 1) -> Difference | None:
    """How two (H, W, 3) pictures differ. None if compression and one edit cannot explain it. `leeway` scales limits."""
    if min(a.shape[:2]) < SHORTEST_SIDE:
        return None
    pair = [np.ascontiguousarray(each[RIM:-RIM, RIM:-RIM]) for each in (a, b)]
    colours = [_colours(each) for each in pair]
    found = Difference()
    tints = [np.abs(each[..., 1:] - 128).max() for each in colours]
    if min(tints) <= 1 and max(tints) > COLOUR_WITHIN / 2:
        grey = int(np.argmin(tints))
        found, pair[1 - grey] = Difference("grey", grey), _greyed(pair[1 - grey], pair[grey])
    elif _differ_in_tone(*colours):
        # Clipping cannot be undone, so the source predicts its edit better than the edit does its source.
        (forward, error), (backward, error_back) = _tone_curves(*pair), _tone_curves(*pair[::-1])
        edited = int(error <= error_back)
        found = Difference("tone", edited if max(error, error_back) > 1.2 * min(error, error_back) else None)
        pair[1 - edited] = np.asarray(cv2.LUT(pair[1 - edited], forward if edited else backward), np.uint8)

    if found.edit and _is_colour_variant(colours[0], colours[1], found.edit):
        return None

    first, second = brightness(pair[0]), brightness(pair[1])
    if min(first[sample_of(first)].std(), second[sample_of(second)].std()) < LEAST_CONTRAST:
        return None
    printed = is_print(first) and is_print(second)
    leeway *= LEEWAY_OF_TONE if found.edit == "tone" and not printed else 1
    changed, usual = _changed(first, second, BLUR_OF_PRINT if printed else BLUR, leeway)
    if usual > USUAL_IN_AN_EDIT and (found.edit == "tone" or changed.any()):
        return None
    gaps = np.abs(_colours(pair[0]) - _colours(pair[1]))[..., 1:].max(axis=2)
    recoloured = gaps > COLOUR_WITHIN * leeway
    if not changed.any():
        return None if recoloured.any() else found
    covered = averaged(_spread(changed, 9).view(np.uint8) * 255, size_of(gaps)) > 0
    if (
        printed
        or found.edit == "tone"
        or changed.mean() > LARGEST_CAPTION
        or (recoloured & ~_spread(covered, 3)).any()
    ):
        return None
    captioned = _captioned(first, second, changed)
    return None if captioned is None else Difference("caption", captioned)


def _colours(pixels: Bytes) -> Floats:
    """Brightness and two colour differences, over squares."""
    side = max(COLOUR_SIDE, max(pixels.shape) / COLOUR_SQUARES)
    return cv2.cvtColor(averaged(pixels, size_of(pixels) / side), cv2.COLOR_RGB2YCrCb).astype(np.float32)


def _differ_in_tone(a: Floats, b: Floats) -> bool:
    """Whether the tone differs in more squares than a caption could cover, or in most of the mid-tone ones."""
    gaps, middling = np.abs(a - b).max(axis=2), (np.abs(np.stack([a, b])[..., 0] - 135) < 110).all(axis=0)
    shifted = gaps > TONE_WITHIN
    return bool(shifted.mean() > LARGEST_CAPTION or shifted[middling].sum() > max(8, 0.7 * middling.sum()))


def _is_colour_variant(a: Floats, b: Floats, edit: Edit) -> bool:
    """Whether only the subject changed, as a product does on its backdrop. An edit would change the rim too.

    Greying leaves a white backdrop alone as well, but shows itself by removing several hues.
    """
    is_same = np.abs(a - b).max(axis=2) <= TONE_WITHIN
    if np.r_[is_same[0], is_same[-1], is_same[:, 0], is_same[:, -1]].mean() < UNCHANGED_RIM:
        return False
    tints = (a - b)[~is_same][:, 1:]
    is_one_hue = np.linalg.norm(tints.sum(axis=0)) >= ONE_HUE * np.linalg.norm(tints, axis=1).sum()
    return bool(edit != "grey" or is_one_hue)


def _greyed(colour: Bytes, grey: Bytes) -> Bytes:
    """The colour picture in grey. Programs weigh red, green and blue in several ways, so the weights are fitted."""
    some = sample_of(grey)
    weights = np.linalg.lstsq(colour[some].reshape(-1, 3).astype(float), grey[some][..., 1].ravel())[0]
    return np.asarray(cv2.transform(colour, np.tile(weights, (3, 1))), np.uint8)


def _tone_curves(source: Bytes, target: Bytes) -> tuple[Bytes, float]:
    """(256, 1, 3): for each channel, the curve that gives `source` the histogram of `target`; and its error."""
    before, after = (each[sample_of(source)].reshape(-1, 3) for each in (source, target))
    curves, error = np.empty((256, 1, 3), np.uint8), 0.0
    for channel, (x, y) in enumerate(zip(before.T, after.T, strict=True)):
        counts = np.bincount(x, minlength=256)
        middle_ranks = (counts.cumsum() - (counts + 1) // 2).clip(0, len(y) - 1)
        curves[:, 0, channel] = np.sort(y, kind="stable")[middle_ranks]
        error += float(np.square(curves[x, 0, channel] - y.astype(float)).mean() / (y.var() + 1))
    return curves, error


def is_print(levels: Bytes) -> bool:
    """Whether most of it is flat and of one or two tones, as paper and the panes of a screen are."""
    small = averaged(levels, size_of(levels) / max(1, max(levels.shape) / 1000))
    counts = np.bincount(small[_contrast(small, 3) <= 8], minlength=256)
    # Paper is lit unevenly. A dark screen is quite even, which a night sky is not.
    paper, screen = (np.convolve(counts, np.ones(width), "same") for width in (13, 3))
    bands = np.where(np.arange(256) < 128, screen, paper)
    first, commonest = bands.max(), int(bands.argmax())
    bands[max(0, commonest - 12) : commonest + 13] = 0
    return bool(first + bands.max() > BLANK_IN_PRINT * small.size)


def _changed(a: Bytes, b: Bytes, blur: float, leeway: float) -> tuple[Mask, float]:
    """Where brightness differs by more than compression and resampling explain, and the usual difference."""
    first, second, some = blurred(a, blur), blurred(b, blur), sample_of(a)
    contrast = np.minimum(*(_contrast(each.astype(np.uint8), 7) for each in (first, second)))
    gaps = first - second
    first += second  # in place, here and below: each of these arrays may take 64 MB
    # Resampling leaves one picture a little softer throughout, which is taken off.
    curvature = np.asarray(cv2.Laplacian(first, -1, dst=second), np.float32)
    weighted = curvature[some] / (1 + (gaps[some] / 16) ** 2)
    curvature *= float((weighted * gaps[some]).sum() / ((weighted * curvature[some]).sum() + 1))
    gaps -= curvature
    shares = np.abs(gaps, out=gaps)
    shares /= np.add(contrast, NOISE_LEVELS, out=first, dtype=np.float32)
    # Noise shows at edges, so the usual difference is theirs: blank paper would make it nothing.
    weights = (contrast[some] + 1e-3) * (shares[some] < MOST_ALLOWED) + 1e-9
    usual = float(np.average(shares[some], weights=weights))
    allowed = min(LEAST_ALLOWED + TIMES_USUAL * usual, MOST_ALLOWED)
    return np.asarray(shares > allowed * leeway), usual


def _captioned(a: Bytes, b: Bytes, changed: Mask) -> int | None:
    """Which picture, 0 or 1, has a caption: harder edges or a bar where they differ. None if a thing has moved."""
    words = _spread(changed, max(9, max(a.shape) // 20))
    *_, parts, _ = cv2.connectedComponentsWithStats(words.view(np.uint8))
    left, top, width, height, _ = max(parts[1:].tolist(), key=lambda part: part[cv2.CC_STAT_AREA])
    sides = [np.ptp(places) + 1 for places in changed[top : top + height, left : left + width].nonzero()]
    if max(sides) < max(SHORTEST_SIDE, CAPTION_LENGTH * min(sides)):
        return None
    if changed.sum() > 0.4 * np.prod(sides) and max(sides) > min(a.shape) / 2:
        beside = _spread(words, 5) & ~words
        bars = [_bar_share(each[changed], each[beside]) for each in (a, b)]
        if max(bars) > 0.4:
            return int(np.argmax(bars))
    edges = [_contrast(each, 3)[changed].mean() + 1 for each in (a, b)]
    return int(np.argmax(edges)) if max(edges) > max(INK_EDGES * min(edges), NOISE_LEVELS / 4) else None


def _bar_share(inside: Bytes, beside: Bytes) -> float:
    """How much more of a region than of its surroundings has one tone. A plain sky goes on, and a bar ends."""
    within, without = (
        np.convolve(np.bincount(each, minlength=256), np.ones(13), "same") / max(1, len(each))
        for each in (inside, beside)
    )
    tone = int(within.argmax())
    return float(within[tone] - without[max(0, tone - 12) : tone + 13].max())


def _contrast(levels: Bytes | Floats, side: int) -> Floats:
    return np.asarray(cv2.morphologyEx(levels, cv2.MORPH_GRADIENT, np.ones((side, side), np.uint8)))


def _spread(mask: Mask, side: int) -> Mask:
    return np.asarray(cv2.dilate(mask.view(np.uint8), np.ones((side, side), np.uint8)) > 0)
