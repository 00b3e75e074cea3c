"""One run of `index`, from the folders and options that a user gave to a collection that is up to date.

FAISS, OpenCV and the model take longer to load than most folders to list, so only work that needs them does.
"""

import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from app.default_collection import is_in_data_directory, lenders
from indexer.catalogue.collection import Collection, ModelChoice, is_served
from indexer.catalogue.derived import is_whole
from indexer.catalogue.folders import FolderOptions, forget_folder, known_folders, merge_aliases, stacks
from indexer.encoding.jobs import ORDINARY_PIXELS
from indexer.errors import CollectionError
from indexer.locks import BRIEFLY, FOR_EVER
from indexer.media import MediaError, OverBudget
from indexer.names import Paths, is_within, readable, true_path
from indexer.passes.conversion.finishing import drop_retired_model, replace_thumbnail_fallbacks
from indexer.passes.registry import PASSES
from indexer.passes.runner import apply_choice
from indexer.progress import Progress, no_progress
from indexer.sync.index_status import IndexStatus, reporting
from indexer.sync.plan import Plan, make_plan
from indexer.sync.scan_cache import cache_scans
from indexer.sync.sources import Source, read_source
from indexer.sync.store import cached_scans, rows_digest
from indexer.sync.update import Update, Workforce, carry_out
from indexer.threads import usable_cores
from models.presets.preset import PRESETS

if TYPE_CHECKING:
    from models.arrays import Bytes

# Pictures that train the papers' dense codebook: a small, diverse sample is as good as all of them.
DENSE_PICTURES = 200
# A confirmed removal waits so long for the index lock: the server's own indexer may still be at work.
REMOVAL_TIMEOUT_S = 60


@dataclass(frozen=True)
class IndexRequest:
    """What to index, and how. No `folders` means all the collection's; `options` replace those that each remembers."""

    root: Path
    folders: Sequence[Path] = ()
    options: Mapping[str, Any] = field(default_factory=dict)
    model: ModelChoice = field(default_factory=ModelChoice)
    workforce: Workforce = field(default_factory=Workforce)
    allow_removal: bool = False


def preview(request: IndexRequest) -> Plan:
    """What `index` would do. It writes nothing, and makes no collection."""
    collection = Collection(request.root) if Collection.exists(request.root) else None
    sources = _read_sources(request, collection)
    return make_plan(collection.catalogue if collection else None, sources, request.allow_removal)


def index(request: IndexRequest, progress: Progress = no_progress, wait: bool = False) -> tuple[Plan, Update]:
    """Bring the collection up to date. Without `wait`, raises Unavailable if another indexer is at work."""
    collection, sources = _opened(request, progress)
    collection.catalogue.require_writable()
    with collection.lock("index", FOR_EVER if wait else BRIEFLY):
        return _run(collection, request, sources, progress)


def _run(
    collection: Collection, request: IndexRequest, sources: list[Source], progress: Progress
) -> tuple[Plan, Update]:
    """The caller holds the index lock."""
    with reporting(collection.root, progress) as report:
        collection = collection.current()
        merge_aliases(collection.catalogue)
        sources = sources or _read_sources(request, collection)
        plan = make_plan(collection.catalogue, sources, request.allow_removal, report)
        if plan.arrivals and (others := lenders(request.root)):
            from indexer.sync.borrowing import borrow

            borrow(collection, others, plan.arrivals, report)
        if plan.has_work:  # changes to deleted images move no counter, and yet leave contents to drop
            with collection.catalogue.writing():
                collection.catalogue.put("caught_up", None)
        update = carry_out(collection, plan, request.workforce, report)
        finish(collection, request.workforce, report)
        cache_scans(collection.catalogue, sources)
        collection.catalogue.keep_reserve()
        IndexStatus.of(plan).save(collection.root)
    return plan, update


def finish(collection: Collection, workforce: Workforce, progress: Progress) -> None:
    """The last steps of a run: refresh what is derived, and tidy up after a conversion.

    The caller holds the index lock.
    """
    replace_thumbnail_fallbacks(collection, workforce, progress)
    _catch_up(collection, workforce.workers, progress)
    drop_retired_model(collection, progress)


def prepare(request: IndexRequest, progress: Progress = no_progress) -> Collection:
    """Check the request, and open or create its collection, without indexing anything yet."""
    collection, _ = _opened(request, progress)
    _folders_of(request, collection)
    return collection


def _opened(request: IndexRequest, progress: Progress) -> tuple[Collection, list[Source]]:
    """The collection and, if it is new, its sources. It is created only once those have been read without error."""
    sources = [] if Collection.exists(request.root) else _read_sources(request, None)
    if sources:
        progress("Preparing the model")
    return open_or_create(request, _sample(sources)), sources


def open_or_create(request: IndexRequest, sample: "Iterable[Bytes]" = ()) -> Collection:
    """The request's collection, with its passes turned on or off as the user chose."""
    is_new = not Collection.exists(request.root)
    collection = Collection.create(request.root, request.model, sample)
    for pass_ in PASSES:
        apply_choice(pass_, collection, request.model, is_new)
    return collection


def forget(collection: Collection, folder: Path, progress: Progress = no_progress) -> int:
    """Remove a folder from the collection. Returns how many images went with it."""
    with collection.lock("index", BRIEFLY):
        merge_aliases(collection.catalogue)
        count = forget_folder(collection.catalogue, folder)
        _catch_up(collection, usable_cores(), progress)
    return count


def remove_held(served: IndexRequest, folder: str, images: int) -> None:
    """Index a folder with permission to remove up to so many images. `folder` is its readable name."""
    collection = Collection(served.root)
    collection.catalogue.require_writable()
    with collection.lock("index", REMOVAL_TIMEOUT_S):
        named = [it for it in known_folders(collection.catalogue) if readable(it) == folder]
        request = IndexRequest(served.root, named, workforce=served.workforce)
        held = preview(request).held_back.total() if named else 0
        if held > images:
            raise CollectionError(
                f"By now {held:,} are gone from {folder}, and not {images:,}. None was removed."
            )
        if not held:
            raise CollectionError(f"No removals are held for {folder}.")
        _run(collection, replace(request, allow_removal=True), [], no_progress)


def mend(collection: Collection, progress: Progress = no_progress) -> None:
    from indexer.maintenance.repair import repair

    with collection.lock("index", BRIEFLY):
        progress("Repairing")
        repair(collection)
        _catch_up(collection, usable_cores(), progress, afresh=True)
        drop_retired_model(collection, progress)


def adopt_originals(collection: Collection, progress: Progress = no_progress) -> tuple[int, dict[Path, str]]:
    from indexer.maintenance.repair import adopt

    with collection.lock("index", BRIEFLY):
        progress("Adopting")
        outcome = adopt(collection)
        _catch_up(collection, usable_cores(), progress)
    return outcome


def _catch_up(collection: Collection, threads: int, progress: Progress, afresh: bool = False) -> None:
    """Drop unused contents and refresh what is derived, unless nothing has happened since the last time."""
    catalogue = collection.catalogue
    counters = catalogue.counters()
    is_caught_up = catalogue.get("caught_up") == [counters, catalogue.get("published")]
    if is_caught_up and is_whole(collection) and not afresh:
        return
    from app.answers.derivations import refresh
    from indexer.catalogue import contents

    progress("Building the indexes")
    contents.release_unused(catalogue)
    refresh(collection, threads, afresh)
    with catalogue.writing():
        catalogue.put("caught_up", [counters, catalogue.get("published")])


def refresh_after_pass(collection: Collection, threads: int) -> None:
    """Refresh what is derived. Unless images changed meanwhile, the next `index` has nothing left to do."""
    from app.answers.derivations import refresh

    catalogue = collection.catalogue
    counters = catalogue.counters()
    refresh(collection, threads)
    with catalogue.writing():
        if (before := catalogue.get("caught_up")) and before[0]["revision"] == counters["revision"]:
            catalogue.put("caught_up", [counters, catalogue.get("published")])


def _read_sources(request: IndexRequest, collection: Collection | None) -> list[Source]:
    known = known_folders(collection.catalogue) if collection else {}
    folders = _folders_of(request, collection)
    cached = cached_scans(collection.catalogue, rows_digest(collection.catalogue)) if collection else {}
    return [
        read_source(
            folder,
            replace(known[folder].options if folder in known else FolderOptions(), **request.options),
            (known.keys() | folders) - {folder},
            partial(stacks, collection.catalogue, folder) if collection else dict,
            cached.get(folder),
        )
        for folder in folders
    ]


def _folders_of(request: IndexRequest, collection: Collection | None) -> list[Path]:
    known = known_folders(collection.catalogue) if collection else {}
    everything = Paths(known)
    folders = list(
        dict.fromkeys(map(everything.add, map(true_path, request.folders) if request.folders else known))
    )
    if not folders and collection is None:
        raise CollectionError("Name a folder: `lookalike index FOLDER`.")
    if request.options.get("manifest") and len(folders) > 1:
        raise CollectionError("A manifest describes one folder. Name that folder alone with --manifest.")
    for folder in set(folders) - known.keys():
        if not folder.is_dir():
            raise CollectionError(f"{readable(folder)} is not a folder.")
        if outer := next((it for it, way_down in everything.around(folder) if way_down.parts), None):
            raise CollectionError(
                f"{readable(folder)} is part of {readable(outer)}. Index that folder instead."
            )
        # The default place is spared, or nobody could index their home directory.
        if is_within(request.root, folder) and not is_in_data_directory(request.root):
            raise CollectionError(
                f"The collection would lie inside {readable(folder)}, which is never written to. "
                "Name another place with --collection."
            )
        if known and is_served(request.root, only_alone=True):
            raise CollectionError(
                f"A server shows this collection as {readable(next(iter(known)))} alone, and would show "
                f"{readable(folder)} too. Stop it, or name another place with --collection."
            )
    return folders


def _sample(sources: Sequence[Source]) -> "Iterator[Bytes]":
    from indexer.media import read_media

    files = [source.folder / entry.path for source in sources for entry in source.listing.entries]
    for path in random.Random(0).sample(files, min(len(files), DENSE_PICTURES)):
        with suppress(MediaError, OverBudget, OSError), path.open("rb") as file:  # indexing will report it
            yield (
                read_media(file, PRESETS["sift"].side, most_frames=1, pixel_budget=ORDINARY_PIXELS)
                .pictures[0]
                .pixels
            )
