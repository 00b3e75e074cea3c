"""A probe's candidates: the frames that the indexes find for it, and how their vectors compare with its own."""

from dataclasses import dataclass, fields
from functools import partial
from typing import Self

import numpy as np

from app.retrieval.query import Probe
from app.stages import timed
from indexer.indexes.snapshot import Snapshot
from indexer.passes.siglip import store as siglip_store
from indexer.passes.siglip.index import WINDOWS
from models.arrays import Floats, Ints, Mask, among, unit
from models.matching.centring import centre, siglip_mean
from models.siglip.windows import STORED, WIDTH


@dataclass(frozen=True)
class Candidates:
    """N frames. Cosines are with the probe, and all are centred but the `plain_cosines` of the embeddings.

    `window_cosines` is (N, 10). It and `siglip_cosines` are zero unless the pair `has_text`. `vectors` are (N, D)
    unit vectors that join both models, to compare the frames with each other.
    """

    frame_ids: Ints
    word_scores: Floats
    plain_cosines: Floats
    cosines: Floats
    has_text: Mask
    siglip_cosines: Floats
    window_cosines: Floats
    vectors: Floats

    def __getitem__(self, rows: Ints) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))


def has_windows(snapshot: Snapshot) -> bool:
    """Whether SigLIP's pass has reached any frame."""
    return bool((index := snapshot.piece(WINDOWS)) and index.size)


class ProbeVectors:
    """A probe's vectors, centred on a collection. Without a `siglip` vector, search goes by the backbone alone."""

    def __init__(self, snapshot: Snapshot, probe: Probe, with_text: bool) -> None:
        self._snapshot, self._probe = snapshot, probe
        self._embedding = snapshot.embed(probe.appearance().features)
        self._centre = centre(*snapshot.mean_embedding)
        self._index = index = snapshot.piece(WINDOWS)
        self._siglip = None
        if with_text and index and index.size and (windows := probe.windows()) is not None:
            self._siglip_centre = centre(index.mean, index.size, siglip_mean())
            self._siglip = unit(windows.mean(axis=0) - self._siglip_centre)

    @timed("neighbours")
    def nearest(self, allowed: Mask, count: int) -> Ints:
        """Up to `count` sorted frames, shared between the two models if both have a say."""
        snapshot, probe = self._snapshot, self._probe
        by_windows: Ints = np.zeros(0, np.int64)
        if self._index and self._siglip is not None:
            count = (count + 1) // 2
            search = partial(self._index.shortlist, self._siglip)
            by_windows = probe.by_windows.best(snapshot, search, allowed, count).frame_ids
        search = partial(snapshot.by_embedding, self._embedding)
        return np.union1d(probe.by_embedding.best(snapshot, search, allowed, count).frame_ids, by_windows)

    def stored(self, frame_ids: Ints) -> Candidates:
        """For sorted frames of the collection."""
        wanted = frame_ids[:0] if self._siglip is None else frame_ids
        found, windows = siglip_store.read_windows(self._snapshot.catalogue, wanted)
        word_scores = self._probe.by_words.scores_of(frame_ids)
        embeddings = self._snapshot.embeddings(frame_ids)
        return self._compared(frame_ids, word_scores, embeddings, among(frame_ids, found), windows)

    def other(self, probe: Probe, word_score: float) -> Candidates:
        """For another probe, as frame 0."""
        windows = None if self._siglip is None else probe.windows()
        return self._compared(
            np.array([0]),
            np.array([word_score]),
            self._snapshot.embed(probe.appearance().features)[None],
            np.array([windows is not None]),
            np.zeros((0, len(STORED), WIDTH)) if windows is None else windows[None],
        )

    def _compared(
        self, frame_ids: Ints, word_scores: Floats, embeddings: Floats, has_text: Mask, windows: Floats
    ) -> Candidates:
        """`windows` is (M, 10, 768), for the M frames that have text."""
        centred = unit(embeddings - self._centre)
        cosines = centred @ unit(self._embedding - self._centre)
        siglip_cosines, window_cosines = np.zeros(len(frame_ids)), np.zeros((len(frame_ids), len(STORED)))
        if self._siglip is not None:
            means = np.zeros((len(frame_ids), WIDTH), np.float32)
            means[has_text] = unit(windows.mean(axis=1) - self._siglip_centre)
            siglip_cosines[:] = means @ self._siglip
            window_cosines[has_text] = _centred_cosines(windows, self._siglip_centre, self._siglip)
            centred = unit(np.hstack([centred, means]))
        plain = embeddings @ self._embedding
        return Candidates(
            frame_ids, word_scores, plain, cosines, has_text, siglip_cosines, window_cosines, centred
        )


def _centred_cosines(units: Floats, centre: Floats, centred: Floats) -> Floats:
    """As `unit(units - centre) @ centred` for (…, D) unit vectors, without a copy of them."""
    cosines: Floats = (units @ centred - centre @ centred) / np.sqrt(
        1 - 2 * (units @ centre) + centre @ centre
    )
    return cosines
