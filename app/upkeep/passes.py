"""Running the registered passes for `index` and for a server. With nothing to do, it loads no model."""

from collections.abc import Callable
from typing import Any

from app.upkeep.indexing import IndexRequest, refresh_after_pass
from indexer.catalogue import pass_state
from indexer.catalogue.collection import Collection
from indexer.errors import CollectionError
from indexer.passes import runner
from indexer.passes.base import Pass, PassContext
from indexer.passes.registry import PASSES
from indexer.progress import Progress, no_progress


class ModelUnavailable(CollectionError):
    """A pass's model could not be downloaded or converted."""


def run_passes(
    request: IndexRequest, progress: Progress = no_progress, warn: Callable[[str], None] | None = None
) -> None:
    """Every automatic pass that is on, in turn.

    Given a way to `warn`, it skips a pass whose model cannot be had, unless the request asked for that pass.
    """
    for pass_ in PASSES:
        try:
            if pass_.is_automatic:
                run_pass(pass_, request, progress)
        except ModelUnavailable as error:
            if warn is None or runner.chosen(pass_, request.model):
                raise
            warn(f"Going on without {pass_.title}, which the next run will try again. {error}")


def run_pass(
    pass_: Pass[Any], request: IndexRequest, progress: Progress = no_progress, with_postponed: bool = True
) -> None:
    """It takes no index lock, so new files can be indexed meanwhile."""
    collection = Collection(request.root)
    if not runner.has_work(pass_, collection.catalogue, with_postponed):
        return
    context = PassContext(collection, request.workforce, request.model.weights_folder, progress)
    try:
        pass_.get_model(context)
    except CollectionError as error:
        way_out = f", and --no-{pass_.option} turns {pass_.title} off" if pass_.option else ""
        raise ModelUnavailable(f"{error} Search by picture works meanwhile{way_out}.") from error
    before = pass_state.counts(collection.catalogue, pass_.name)
    runner.run(pass_, context, with_postponed)
    has_changed = pass_state.counts(collection.catalogue, pass_.name) != before
    if has_changed and not collection.being_indexed:  # an indexer rebuilds everything when it ends
        progress("Building the indexes")
        refresh_after_pass(collection.current(), request.workforce.workers)
