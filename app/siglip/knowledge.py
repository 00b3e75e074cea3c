"""The text model as answers use it, with its vectors for everyday things and for the world's places."""

import logging
import threading
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache

import numpy as np

from app.retrieval.query import Probe, Query
from indexer.catalogue import contents
from indexer.catalogue.catalogue import Catalogue
from indexer.catalogue.collection import is_served
from indexer.errors import Conflict
from indexer.passes.siglip import SIGLIP, model
from indexer.passes.siglip import store as text_vectors
from indexer.passes.siglip.lists import BuiltInLists
from indexer.passes.siglip.model import DOWNLOAD_BYTES, NOT_CONVERTED, TextModel
from indexer.passes.siglip.thumbnails import encode_thumbnail
from indexer.threads import usable_cores
from models.arrays import Bytes, Floats
from models.classification.zero_shot import Everyday, class_sentences
from models.geo.world_vote import World
from models.siglip.towers import PictureTokens

TEXT_IS_OFF = (
    "Search by description is off for this collection. Turn it on with `lookalike index --text`, with "
    f"`serve --text`, or on the web page. It downloads {DOWNLOAD_BYTES / 1e9:.1f} GB, once."
)
# Candidates whose vectors are kept, at 3 KB each: a program sends the same ones with every picture.
KEPT_CANDIDATES = 2048
# More threads make one answer no quicker.
MOST_THREADS = 4

log = logging.getLogger("lookalike")


class TextKnowledge:
    """The text model, with the built-in lists and the vectors of recent candidate classes. Thread-safe.

    `has_lists` says whether the lists may be used now.
    """

    def __init__(self, model: TextModel, has_lists: Callable[[], bool] = lambda: True) -> None:
        self.model, self._has_lists, self._lists = model, has_lists, BuiltInLists(model)
        self._class_vector = lru_cache(KEPT_CANDIDATES)(model.sentence)

    def class_vectors(self, names: Sequence[str]) -> Floats:
        return np.stack([self._class_vector(sentence) for sentence in class_sentences(names)])

    @cached_property
    def everyday(self) -> Everyday:
        return self._ready_lists.everyday

    @cached_property
    def world(self) -> World:
        return self._ready_lists.world

    @cached_property
    def _ready_lists(self) -> BuiltInLists:
        if not self._has_lists():
            raise Conflict("The server is still learning everyday things and places. Try again in a minute.")
        if not model.has_lists():
            log.warning("%s. That takes about a minute.", model.LEARNING_LISTS)
            _ = self._lists.world
        return self._lists


class TextSwitch:
    """A collection's access to the text model. It loads the model when first needed, and never downloads it."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._lock = threading.Lock()
        self._knowledge: TextKnowledge | None = None

    @property
    def is_on(self) -> bool:
        if not (on := SIGLIP.is_on(self._catalogue)):
            self._knowledge = None
        return on

    @property
    def is_ready(self) -> bool:
        return self.is_on and model.is_converted()

    @property
    def knows_the_world(self) -> bool:
        return self.is_ready and self._may_use_lists()

    def _may_use_lists(self) -> bool:
        """A server computes them in the background, so no request waits. A command computes them when it must."""
        return model.has_lists() or not is_served(self._catalogue.file.parent)

    def require_on(self) -> None:
        if not self.is_on:
            raise Conflict(TEXT_IS_OFF)

    def knowledge(self) -> TextKnowledge:
        """Raises Conflict unless it is ready."""
        self.require_on()
        with self._lock:
            if self._knowledge is None and not model.is_converted():
                raise Conflict(NOT_CONVERTED)
            threads = min(usable_cores(), MOST_THREADS)
            self._knowledge = found = self._knowledge or TextKnowledge(
                TextModel(None, threads, may_convert=False), self._may_use_lists
            )
            return found

    def pictures(self, query: Query) -> list[Floats]:
        return [self.picture(query, probe) for probe in query.probes]

    def tokens(self, pixels: Bytes) -> PictureTokens | None:
        """None unless the model is ready."""
        return self.knowledge().model.tokens(pixels) if self.is_ready else None

    def picture(self, query: Query, probe: Probe) -> Floats:
        """A probe's (768,) text vector. Raises Conflict unless the model is ready."""
        self.knowledge()
        windows = probe.windows()
        vector: Floats = self._recall(query.own_frame_id) if windows is None else windows[0]
        return vector

    def _recall(self, frame_id: int) -> Floats:
        """From its thumbnail, if the pass has yet to reach it."""
        _, stored = text_vectors.read(self._catalogue, np.array([frame_id]))
        vector: Floats = stored[0] if len(stored) else self.own_windows(frame_id)[0]
        return vector

    def own_windows(self, frame_id: int) -> Floats:
        """The (10, 768) vectors of a frame's stored windows. From its thumbnail, if the pass has yet to reach it."""
        _, stored = text_vectors.read_windows(self._catalogue, np.array([frame_id]))
        jpeg = contents.thumbnail(self._catalogue, frame_id) or b""
        vectors = stored[0] if len(stored) else encode_thumbnail(self.knowledge().model, jpeg)
        if vectors is None:
            raise Conflict("The image has just been deleted, or its thumbnail is damaged.")
        return vectors
