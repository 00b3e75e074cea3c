"""Backing up a collection into another, and restoring it. Neither ever deletes an uploaded original."""

import json
import shutil
import time
import uuid
from dataclasses import dataclass
from pathlib import Path

from indexer.catalogue import originals
from indexer.catalogue.collection import CATALOGUE, Collection, is_served, job_lock, models_in
from indexer.catalogue.folders import known_folders
from indexer.duplicates import pair_store
from indexer.durable import CHECKSUMS, entries, flush, is_intact, move_into_place
from indexer.errors import CollectionError
from indexer.hashing import file_hash
from indexer.locks import BRIEFLY
from indexer.maintenance import backup_store
from indexer.names import is_within, readable
from indexer.progress import Progress, no_progress

# All that a collection's directory holds, but for hidden files.
_OWN_NAMES = ("model", "originals", "derived", "duplicates", "lookalike.", "replaced-")


@dataclass(frozen=True)
class Copied:
    files: int
    lost_originals: list[str]
    """The hashes of uploads whose file the source has lost."""
    set_aside: Path | None = None
    """Where the catalogue that was replaced now lies."""


def back_up(collection: Collection, target: Path, progress: Progress = no_progress) -> Copied:
    """Servers and indexers may go on writing. Killed at any moment, it leaves the last backup whole."""
    _check_target(collection, target)
    target.mkdir(mode=0o700, parents=True, exist_ok=True)
    source, catalogue = collection.root / CATALOGUE, target / CATALOGUE
    with job_lock(target, "index", BRIEFLY), collection.lock("publish"):
        _clear_drafts(target)
        files = _copy_files(collection.root, target, progress)
        progress("Copying the catalogue")
        draft = catalogue if catalogue.exists() else target / f".draft-{uuid.uuid4().hex}"
        if draft != catalogue:
            backup_store.copy_whole(source, draft)
        lost = []
        with backup_store.mirroring(source, draft) as copy:
            for content in copy.uploads():  # some may have come since the files were copied, and some gone
                try:
                    files += _copy_original(collection.original(content), target)
                except FileNotFoundError:
                    if originals.is_uploaded(collection.catalogue, content):
                        lost.append(content)
                    else:
                        copy.drop_uploads(content)
        if draft != catalogue:
            move_into_place(draft, catalogue)
        _prune(target, like=collection.root)
    return Copied(files, lost)


def restore(backup: Path, root: Path, progress: Progress = no_progress) -> Copied:
    """The catalogue that was in `root` is set aside. If this is cut short, running it again finishes it."""
    if not Collection.exists(backup):
        raise CollectionError(f"There is no backup in {readable(backup)}.")
    _check_apart(backup, root)
    if is_served(root):
        raise CollectionError(f"The collection in {readable(root)} is being served. Stop the server first.")
    progress("Checking the backup")
    models = models_in(backup)
    if not (backup_store.is_sound(backup / CATALOGUE) and models and all(map(is_intact, models))):
        raise CollectionError(f"The backup in {readable(backup)} is damaged. Nothing was changed.")
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (
        job_lock(root, "conversion", BRIEFLY),
        job_lock(root, "index", BRIEFLY),
        job_lock(root, "publish"),
    ):
        _clear_drafts(root)
        progress("Copying the catalogue")
        draft = root / f".draft-{uuid.uuid4().hex}"
        backup_store.copy_whole(backup / CATALOGUE, draft)
        aside = root / f"replaced-{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:4]}"
        # The catalogue before its log: opened without that, it would silently lack its last writes.
        outdated = [root / f"{CATALOGUE}{ending}" for ending in ("", "-wal", "-shm")]
        outdated += [it for it in models_in(root) if not _is_same_directory(it, backup / it.name)]
        files = _copy_files(backup, root, progress, verify=True)
        for path in outdated:
            if path.exists():
                move_into_place(path, aside / path.name)
        files += _copy_models(backup, root)
        shutil.rmtree(root / pair_store.DIRECTORY, ignore_errors=True)
        move_into_place(draft, root / CATALOGUE)
        _prune(root, like=backup)
    collection = Collection(root)
    with collection.catalogue.writing():
        collection.catalogue.put("backed_up_at", None)
    lost = [it for _, it in originals.uploads(collection.catalogue) if not collection.original(it).exists()]
    return Copied(files, lost, aside if aside.exists() else None)


def _check_target(collection: Collection, target: Path) -> None:
    _check_apart(collection.root, target)
    for folder in known_folders(collection.catalogue):
        if is_within(target, folder):
            raise CollectionError(
                f"{readable(target)} lies inside {readable(folder)}, which is never written to."
            )
    if Collection.exists(target):
        theirs = Collection(target).catalogue
        if (
            theirs.get("identity") != collection.catalogue.get("identity")
            or theirs.get("backed_up_at") is None
        ):
            raise CollectionError(f"{readable(target)} holds a collection that is no backup of this one.")
        if theirs.get("backed_up_at") != theirs.revision() or is_served(target):
            raise CollectionError(
                f"The backup in {readable(target)} has been changed, or is in use. Name a new place."
            )


def _check_apart(source: Path, target: Path) -> None:
    if is_within(target, source) or is_within(source, target):
        raise CollectionError("A collection and its backup must lie apart.")
    if any(not path.name.startswith(_OWN_NAMES) for path in entries(target)):
        raise CollectionError(
            f"{readable(target)} holds other files. A collection needs a directory of its own."
        )


def _copy_files(source: Path, target: Path, progress: Progress, verify: bool = False) -> int:
    """Those that the target lacks. To `verify`, its damaged ones count as lacking."""
    copied = _copy_models(source, target)
    for directory in entries(source / "derived"):
        own = target / "derived" / directory.name
        if verify and not is_intact(own):
            shutil.rmtree(own, ignore_errors=True)
        copied += _copy_directory(directory, own)
    kept = originals.kept_in(source)
    for done, file in enumerate(kept, start=1):
        try:
            copied += _copy_original(file, target, verify)
        except FileNotFoundError:
            continue  # erased meanwhile
        progress("Copying the uploads", done, len(kept))
    return copied


def _copy_models(source: Path, target: Path) -> int:
    return sum(_copy_directory(model, target / model.name) for model in models_in(source))


def _copy_original(file: Path, root: Path, verify: bool = False) -> int:
    target = root / "originals" / file.parent.name / file.name
    if target.exists() and not (verify and file_hash(target) != file.name == file_hash(file)):
        return 0
    draft = root / f".draft-{uuid.uuid4().hex}"
    shutil.copyfile(file, draft)
    flush(draft)
    move_into_place(draft, target)
    return 1


def _copy_directory(source: Path, target: Path) -> int:
    """Whole or not at all. Such a directory never changes, so one that is there is left."""
    if target.exists():
        return 0
    draft = target.with_name(f".draft-{uuid.uuid4().hex}")
    draft.mkdir(parents=True)
    files = entries(source)
    for file in files:
        flush(Path(shutil.copyfile(file, draft / file.name)))
    move_into_place(draft, target)
    return len(files)


def _is_same_directory(a: Path, b: Path) -> bool:
    if not (is_intact(a) and b.exists()):
        return False
    return bool(json.loads((a / CHECKSUMS).read_bytes()) == json.loads((b / CHECKSUMS).read_bytes()))


def _prune(root: Path, like: Path) -> None:
    for directory in (*root.glob("derived/*"), *models_in(root)):
        if not (like / directory.relative_to(root)).exists():
            shutil.rmtree(directory, ignore_errors=True)


def _clear_drafts(root: Path) -> None:
    for draft in root.glob(".draft-*"):
        if draft.is_dir():
            shutil.rmtree(draft)
        else:
            draft.unlink()
