"""A query's photo as a scene: the boxes that are proposed in it, and what a search for each finds."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
from PIL import Image

from app.objects import proposals
from app.retrieval.query import Probe, Query, Unencoded
from app.retrieval.search import SearchOptions, search
from app.schemas import Result
from indexer.indexes.snapshot import Snapshot
from indexer.media.picture import View, scaled
from indexer.passes.siglip.index import TEXT
from models.arrays import Bytes, Floats
from models.objects.boxes import Proposal, area

# The results of a part that are looked at, to tell what it shows.
RESULTS_JUDGED = 20
# A part must be verified over this share of some result. No window covers so much of the query.
LEAST_SHARE_OF_RESULT = 0.4


@dataclass(frozen=True)
class Thresholds:
    """The preset's fitted section `objects`: when a plain search looks at parts, and when it takes one.

    Windows of the `least_strength` are tried while the best score so far is under `windows_under`, and fine
    keypoints while it is under `keypoints_under`. The best part needs the `least_score`, and odds that are
    `least_odds_ratio` times the whole's, since the best of several tries scores high by chance. A thing
    is among the `objects` if it scores `listed_from`.
    """

    windows_under: float
    least_strength: float
    keypoints_under: float
    least_score: float
    least_odds_ratio: float
    listed_from: float


@dataclass(frozen=True)
class Part:
    """A (4,) `box` of a scene, the probe that is cut from it, and that probe's first results."""

    box: Floats
    probe: Probe
    results: list[Result]

    @cached_property
    def score(self) -> float:
        """Its best result's, or zero if it is only a detail of its results too, as a watermark or a letterhead is."""
        shares = [
            cv2.contourArea(np.array(it.outline, np.float32)) / (it.width * it.height)
            for it in self.results
            if it.outline
        ]
        is_detail = area(self.box) < 1 and max(shares, default=1) < LEAST_SHARE_OF_RESULT
        return self.results[0].score if self.results and not is_detail else 0

    @property
    def region(self) -> str:
        left, top, right, bottom = self.probe.box
        return f"{left},{top},{right - left},{bottom - top}"


class Scene:
    """For a query of one picture that has its pixels. Its parts are searched with the `options`."""

    def __init__(self, snapshot: Snapshot, query: Query, options: SearchOptions) -> None:
        self._snapshot, self._query = snapshot, query
        self._options = replace(options, k=RESULTS_JUDGED, offset=0, min_score=0)
        [self.probe] = query.probes
        assert isinstance(self.probe.source, Unencoded)
        self._source = self.probe.source
        self._allowed = snapshot.mask(options.filters)
        index = snapshot.piece(TEXT)
        self._index = index if index and index.size else None

    @property
    def thresholds(self) -> Thresholds:
        section = self._snapshot.catalogue.preset.tuning["objects"]
        return Thresholds(**section["with_text" if self._index else "without_text"])

    def windows(self, count: int) -> list[Proposal]:
        """None in the mode `instance`, which runs no model."""
        if self._options.mode == "instance":
            return []
        tokens = self._source.tokens if self._index else None
        return proposals.by_windows(
            self.probe.appearance().patches, tokens, self._index, self._allowed, count
        )

    def printed(self, count: int) -> list[Proposal]:
        return proposals.by_keypoints(self._snapshot, self._pixels, self._allowed, count)

    def part(self, box: Floats) -> Part:
        """Search a (4,) box as if it had been drawn by hand."""
        probe = self.probe if area(box) == 1 else self._cut_out(box)
        return Part(box, probe, search(self._snapshot, replace(self._query, probes=[probe]), self._options))

    def _cut_out(self, box: Floats) -> Probe:
        left, top, right, bottom = _in_pixels(box, self._pixels.shape[1::-1])
        crop = Image.fromarray(self._pixels[top:bottom, left:right])
        crop = crop.resize(scaled(crop.size, View(self._source.encoder.preset.side).scale(crop.size)))
        x, y, x_end, y_end = self.probe.box
        left, top, right, bottom = _in_pixels(box, (x_end - x, y_end - y))
        source = replace(self._source, pixels=np.asarray(crop))
        return Probe(self.probe.size, (x + left, y + top, x + right, y + bottom), source)

    @cached_property
    def _pixels(self) -> Bytes:
        return self._query.enlarged() if self._query.enlarged else self._source.pixels


def _in_pixels(box: Floats, size: tuple[int, ...]) -> list[int]:
    """Rounded outwards, so that it is never empty."""
    return [int(it) for it in (*np.floor(box[:2] * size), *np.ceil(box[2:] * size))]
