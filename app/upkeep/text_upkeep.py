"""Keeping search by description up to date: its model, its pass and its lists. With nothing to do, it loads none."""

from typing import TYPE_CHECKING

from app.upkeep.indexing import IndexRequest, catch_up_with_text
from indexer.catalogue import text_state
from indexer.catalogue.catalogue import Catalogue
from indexer.catalogue.collection import Collection
from indexer.errors import CollectionError
from indexer.passes.siglip import model
from indexer.progress import Progress, no_progress

if TYPE_CHECKING:
    from app.siglip.knowledge import TextKnowledge

MEANWHILE = "Search by picture works meanwhile, and --no-text does without the text model."


def has_text_work(catalogue: Catalogue) -> bool:
    return text_state.is_on(catalogue) and (text_state.is_behind(catalogue) or not model.is_prepared())


class TextUpkeep:
    """It keeps the model from one `update` to the next."""

    def __init__(self, request: IndexRequest, progress: Progress = no_progress) -> None:
        self._request, self._progress = request, progress
        self._collection = Collection(request.root)
        self._kept: TextKnowledge | None = None

    def update(self) -> None:
        """It takes no index lock, so new files can be indexed meanwhile. If another pass is at work, it waits."""
        if not has_text_work(self._collection.catalogue):
            return
        from indexer.passes.siglip.encoding import fill_in

        collection, workforce, knowledge = self._collection, self._request.workforce, self._knowledge()
        self._progress(text_state.ENCODING)
        _ = knowledge.everyday  # classes need only this, and so need not wait for the pass
        with collection.lock("text"):
            if text_state.is_behind(collection.catalogue):
                fill_in(collection, knowledge.model, workforce, self._progress)
        if not collection.being_indexed:  # an indexer rebuilds everything when it ends
            self._progress("Building the indexes")
            catch_up_with_text(collection.current(), workforce.workers)
        if not model.is_prepared():
            self._progress(text_state.LISTING)
            _ = knowledge.world
            model.note_prepared()

    def _knowledge(self) -> "TextKnowledge":
        from app.siglip.knowledge import TextKnowledge

        if self._kept is None or not model.is_converted():  # a cache may be cleared at any time
            try:
                loaded = model.TextModel(self._request.model.weights_folder, progress=self._progress)
            except CollectionError as error:
                raise CollectionError(f"{error} {MEANWHILE}") from error
            self._kept = TextKnowledge(loaded)
        return self._kept
