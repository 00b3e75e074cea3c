"""Running a pass: its switch, lock, cursor, commits and progress. A run may be killed at any moment."""

import os
import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import Any

from indexer.catalogue import pass_state
from indexer.catalogue.catalogue import Catalogue
from indexer.catalogue.collection import Collection, ModelChoice
from indexer.catalogue.derived import Builder, rebuild
from indexer.catalogue.pass_state import PendingFrame
from indexer.passes.base import Pass, PassContext

# How long a result may wait to be stored and searchable. Each publishing takes some tens of milliseconds.
COMMIT_EVERY_S = 3
# If set, a new collection gets by default only the passes whose options it lists: "text", say, or "none".
DEFAULTS_VARIABLE = "LOOKALIKE_DEFAULT_PASSES"


def turn(pass_: Pass[Any], catalogue: Catalogue, on: bool) -> None:
    """Turning a pass off keeps its results, so that turning it on again costs nothing."""
    if pass_.option and on != pass_.is_on(catalogue):
        with catalogue.writing():
            catalogue.put(pass_.option, on)
            pass_.note_change(catalogue, is_finished=True)


def chosen(pass_: Pass[Any], choice: ModelChoice) -> bool | None:
    """Whether the user has just turned it on or off. None if they did not say."""
    return getattr(choice, pass_.option, None) if pass_.option else None


def apply_choice(pass_: Pass[Any], collection: Collection, choice: ModelChoice, is_new: bool) -> None:
    """Where the user did not say, a new collection takes the default, and an old one keeps its setting."""
    on = chosen(pass_, choice)
    if on is None and is_new:
        listed = os.environ.get(DEFAULTS_VARIABLE)
        is_allowed = listed is None or pass_.option in listed.replace(",", " ").split()
        on = is_allowed and pass_.is_on_by_default(collection, choice.weights_folder)
    if on is not None:
        turn(pass_, collection.catalogue, on)


def has_work(pass_: Pass[Any], catalogue: Catalogue, with_postponed: bool = True) -> bool:
    return pass_.is_on(catalogue) and bool(
        pass_state.is_behind(catalogue, pass_.name)
        or pass_.download_bytes()
        or (with_postponed and pass_state.postponed(catalogue, pass_.name, 0, 1))
    )


def run(pass_: Pass[Any], context: PassContext, with_postponed: bool = True) -> None:
    """Until it has been offered every frame, or is turned off. If another process is running it, this waits."""
    context.progress(pass_.stage(context.collection.catalogue))
    with context.collection.lock(pass_.name):
        catch_up(pass_, context, with_postponed)


def catch_up(pass_: Pass[Any], context: PassContext, with_postponed: bool = True) -> None:
    """`run`, for a caller that holds the pass's lock."""
    catalogue, name, limit = context.collection.catalogue, pass_.name, pass_.frames_a_round
    after = 0
    while with_postponed and (frames := pass_state.postponed(catalogue, name, after, limit)):
        if not _run_round(pass_, context, frames):
            return
        after = frames[-1].id
    while frames := pass_state.upcoming(catalogue, name, limit):
        # A short round had all the frames that there were. More may keep coming, and are for the next run.
        if not _run_round(pass_, context, frames) or len(frames) < limit:
            return


def record(pass_: Pass[Any], catalogue: Catalogue, results: Mapping[int, Any], up_to: int) -> None:
    """Within a transaction: store results by frame id, and move the cursor."""
    for frame_id, result in results.items():
        if result is not None:
            pass_.store(catalogue, frame_id, result)
    pass_state.advance(catalogue, pass_.name, up_to, results)
    pass_.note_change(catalogue, is_finished=not pass_state.is_behind(catalogue, pass_.name))


def _run_round(pass_: Pass[Any], context: PassContext, frames: Sequence[PendingFrame]) -> bool:
    """Returns False if the pass was turned off meanwhile."""
    catalogue = context.collection.catalogue
    stage, counts = pass_.stage(catalogue), pass_state.counts(catalogue, pass_.name)
    done, committed_at = counts.done, time.monotonic()
    unstored: dict[int, Any] = {}
    context.progress(stage, done, counts.total)
    with closing(pass_.compute(context, frames)) as batches:
        for results in batches:
            unstored.update(results)
            done += len(results)
            context.progress(stage, min(done, counts.total), counts.total)
            if unstored and time.monotonic() - committed_at > COMMIT_EVERY_S:
                _commit(pass_, context.collection, unstored, max(unstored))
                unstored, committed_at = {}, time.monotonic()
                if not pass_.is_on(catalogue):
                    return False
    if unstored or frames[-1].id > pass_state.cursor(catalogue, pass_.name):
        _commit(pass_, context.collection, unstored, frames[-1].id)
    return True


def _commit(pass_: Pass[Any], collection: Collection, results: Mapping[int, Any], up_to: int) -> None:
    with collection.catalogue.writing():
        record(pass_, collection.catalogue, results, up_to)
    if indexes := pass_.indexes():
        rebuild(Builder(collection.current()), indexes)
