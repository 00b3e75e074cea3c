"""A server's overviews. Each is made in a child process, which cannot stall a search and gives its memory back."""

import threading
from dataclasses import replace
from functools import partial
from pathlib import Path

from app.explore.answers import Exploration
from app.schemas import Work
from indexer.catalogue.collection import Collection
from indexer.children import Child, ChildDied, yield_to_searches
from indexer.errors import CollectionError, Unavailable
from indexer.explore.keeping import MOST_KEPT, keep_overview, kept_overview
from indexer.explore.making import make_overview
from indexer.explore.overview import NO_OVERVIEW, Overview
from indexer.explore.scope import Scope
from indexer.filters.filters import Filters
from indexer.filters.masks import Masks
from models.arrays import Ints

# Overviews that are made at once: a narrow filter need not wait for a million pictures.
MOST_RUNNING = 2
# The request that starts a first overview waits so long for it.
WAIT_S = 10

# The model's name, and the filters.
_Key = tuple[str, Filters]


class Explorer:
    """The latest overviews, and the work on new ones. Thread-safe."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._overviews: dict[_Key, Overview] = {}
        self._running: set[_Key] = set()
        self._faults: dict[_Key, str] = {}

    def latest(self, collection: Collection, masks: Masks, filters: Filters) -> Exploration:
        """What was last made, however outdated."""
        key = collection.catalogue.model_name, filters
        with self._lock:
            overview = self._overviews.get(key) or kept_overview(collection, filters)
            self._remember(key, overview)
        return Exploration(collection, Scope.of(collection.catalogue, masks, filters), overview)

    def explore(self, collection: Collection, masks: Masks, filters: Filters) -> Exploration:
        """The latest. If that is outdated, work on a new one begins, unless an indexer is still adding pictures."""
        found = self.latest(collection, masks, filters)
        is_first = found.overview is NO_OVERVIEW
        if not found.overview.is_outdated(found.scope) or (collection.being_indexed and not is_first):
            return found
        key = collection.catalogue.model_name, filters
        if (thread := self._start(key, found)) and is_first:
            thread.join(WAIT_S)
            if not thread.is_alive():
                self._raise_any_fault(key)
                return self.latest(collection, masks, filters)
        return replace(found, work=Work(stage="Finding clusters", done=0, total=0))

    def _start(self, key: _Key, outdated: Exploration) -> threading.Thread | None:
        """None if it has begun or just ended, or must wait its turn. The caller's next request tries again."""
        self._raise_any_fault(key)
        with self._lock:
            is_replaced = self._overviews.get(key, outdated.overview) is not outdated.overview
            if is_replaced or key in self._running or len(self._running) >= MOST_RUNNING:
                return None
            self._running.add(key)
        thread = threading.Thread(
            target=self._make, args=(key, outdated.collection, outdated.scope), daemon=True
        )
        thread.start()
        return thread

    def _make(self, key: _Key, collection: Collection, scope: Scope) -> None:
        try:
            overview = _made_in_child(collection.root, scope)
            with self._lock:
                self._remember(key, overview)
            keep_overview(collection, scope.filters, overview)
        except (CollectionError, OSError) as error:
            is_short = isinstance(error, ChildDied) and error.was_killed
            self._faults[key] = "The server ran out of memory." if is_short else str(error)
        finally:
            self._running.discard(key)

    def _remember(self, key: _Key, overview: Overview) -> None:
        if overview is not NO_OVERVIEW:
            self._overviews.pop(key, None)
            self._overviews[key] = overview
        if len(self._overviews) > MOST_KEPT:
            del self._overviews[next(iter(self._overviews))]

    def _raise_any_fault(self, key: _Key) -> None:
        if fault := self._faults.pop(key, None):
            raise Unavailable(f"The clusters could not be found. {fault}")


def _made_in_child(root: Path, scope: Scope) -> Overview:
    child = Child()
    try:
        child.send(partial(_make, root, scope.ready, scope.with_siglip))
        made: Overview | CollectionError = child.receive()
    finally:
        child.stop()
    if isinstance(made, CollectionError):
        raise made
    return made


def _make(root: Path, frame_ids: Ints, with_siglip: bool) -> Overview | CollectionError:
    yield_to_searches()
    try:
        return make_overview(Collection(root).catalogue, frame_ids, with_siglip)
    except CollectionError as error:
        return error
