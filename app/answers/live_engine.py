"""An engine for a process that may outlast a conversion of its collection to other features."""

import threading
from collections.abc import Callable
from typing import TypeVar

from app.answers.engine import Engine

T = TypeVar("T")


class LiveEngine:
    """Threads may share one."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._loading = threading.Lock()

    @property
    def engine(self) -> Engine:
        """The one for the collection's present model. Just after a change-over, callers wait while it loads."""
        if self._engine.collection.catalogue.is_superseded:
            with self._loading:
                if self._engine.collection.catalogue.is_superseded:
                    self._engine = self._engine.successor()
        return self._engine

    def across_change_over(self, work: Callable[[], T]) -> T:
        """Work that fails as the model changes under it begins again. It must take the `engine` anew."""
        before = self.engine
        try:
            return work()
        except Exception:  # vectors of two models may have met anywhere
            if self.engine is before:
                raise
        return work()
