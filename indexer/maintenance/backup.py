"""Backing up a collection into another, and restoring it. Neither ever deletes an uploaded original.

Whatever catalogue either replaces is kept in a subdirectory, which is a backup too.
"""

import shutil
import time
from dataclasses import dataclass, field
from pathlib import Path

from indexer.catalogue import originals
from indexer.catalogue.collection import CATALOGUE, Collection, is_served, job_lock, models_in
from indexer.catalogue.folders import known_folders
from indexer.duplicates import pair_store
from indexer.durable import CHECKSUMS, entries, is_intact, move_into_place, rename
from indexer.errors import CollectionError
from indexer.locks import BRIEFLY
from indexer.maintenance import backup_store, copying
from indexer.names import is_within, readable
from indexer.progress import Progress, no_progress
from indexer.shares import store as shares

# A backup keeps this many earlier states. Each takes as much room as the catalogue.
EARLIER_STATES = 3
EARLIER, REPLACED = "earlier-", "replaced-"
# What a collection's directory can hold before it has a catalogue, besides hidden files.
_OWN_NAMES = ("model", "originals", "derived", "duplicates", "lookalike.", EARLIER, REPLACED)


@dataclass
class Copied:
    files: int = 0
    lost_originals: list[str] = field(default_factory=list)
    """The hashes of uploads of which neither side has a sound file."""
    mended_originals: int = 0
    """Uploads that were missing or damaged in the collection, and that a backup run copied back."""
    previous: Path | None = None
    """The backup that now holds the state that was replaced."""


def back_up(collection: Collection, target: Path, progress: Progress = no_progress) -> Copied:
    """Servers and indexers may go on writing. Killed at any moment, it leaves the last backup whole."""
    _check_target(collection, target)
    target.mkdir(mode=0o700, parents=True, exist_ok=True)
    root, catalogue, copied = collection.root, target / CATALOGUE, Copied()
    with job_lock(target, "index", BRIEFLY), collection.lock("publish"):
        copying.clear_drafts(target)
        if catalogue.exists() and Collection(target).catalogue.revision() != collection.catalogue.revision():
            progress("Keeping the earlier state")
            copied.previous = _keep_earlier_state(target)
        copied.files += copying.copy_directories(root, target)
        sound = _copy_originals(root, target, copied, progress)
        progress("Copying the catalogue")
        draft = catalogue if catalogue.exists() else copying.draft_in(target)
        with backup_store.mirroring(root / CATALOGUE, draft) as mirror:
            for content in mirror.uploads() - sound:  # added since the files were copied, lost, or erased
                if _copy_original(root, target, content, copied):
                    sound.add(content)
                elif originals.is_uploaded(collection.catalogue, content):
                    copied.lost_originals.append(content)
                else:
                    mirror.drop_uploads(content)
        if draft != catalogue:
            move_into_place(draft, catalogue)
        copying.drop_other_directories(target, like=root)
        copied.mended_originals = _mend_originals(collection, target, sound)
    return copied


def restore(backup: Path, root: Path, progress: Progress = no_progress, replace: bool = False) -> Copied:
    """Only with `replace` may it be another collection's backup. If this is cut short, running it again finishes it."""
    _check_restorable(backup, root, replace, progress)
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    copied = Copied()
    with job_lock(root, "conversion", BRIEFLY), job_lock(root, "index", BRIEFLY), job_lock(root, "publish"):
        copying.clear_drafts(root)
        sound = _copy_originals(backup, root, copied, progress)
        progress("Copying the catalogue")
        draft = copying.draft_in(root)
        backup_store.copy_whole(backup / CATALOGUE, draft)
        shares.copy_revocations(root / CATALOGUE, draft)
        copied.previous = _set_aside(root)
        for model in models_in(root):  # every collection's first model has the same name
            if not _has_same_checksums(model, backup / model.name):
                shutil.rmtree(model)
        copied.files += copying.copy_directories(backup, root)
        shutil.rmtree(root / pair_store.DIRECTORY, ignore_errors=True)
        move_into_place(draft, root / CATALOGUE)
        copying.drop_other_directories(root, like=backup)
        catalogue = Collection(root).catalogue
        with catalogue.writing():
            catalogue.put("backed_up_at", None)
        missing = {content for _, content in originals.uploads(catalogue)} - sound
        outer = enclosing(backup) or backup
        copied.lost_originals = [it for it in missing if not _copy_original(outer, root, it, copied)]
    return copied


def enclosing(backup: Path) -> Path | None:
    """The collection or backup whose earlier state this is."""
    backup = backup.resolve()
    return backup.parent if backup.name.startswith((EARLIER, REPLACED)) else None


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


def _check_restorable(backup: Path, root: Path, replace: bool, progress: Progress) -> None:
    if not Collection.exists(backup):
        raise CollectionError(f"There is no backup in {readable(backup)}.")
    is_undo = enclosing(backup) == root.resolve()
    if not is_undo:
        _check_apart(backup, root)
    if is_served(root):
        raise CollectionError(f"The collection in {readable(root)} is being served. Stop the server first.")
    ours, theirs = (backup_store.identity_of(it / CATALOGUE) for it in (root, backup))
    progress("Checking the backup")
    models = models_in(backup)
    if not (backup_store.is_sound(backup / CATALOGUE) and models and all(map(is_intact, models))):
        raise CollectionError(f"The backup in {readable(backup)} is damaged. Nothing was changed.")
    if ours not in (None, theirs) and not (replace or is_undo):
        raise CollectionError(
            f"{readable(backup)} is a backup of another collection than the one in {readable(root)}. Nothing was "
            "changed. Name a new place with --collection, or pass --replace."
        )


def _check_apart(source: Path, target: Path) -> None:
    if is_within(target, source) or is_within(source, target):
        raise CollectionError("A collection and its backup must lie apart.")
    if not Collection.exists(target) and any(not it.name.startswith(_OWN_NAMES) for it in entries(target)):
        raise CollectionError(
            f"{readable(target)} holds other files. A collection needs a directory of its own."
        )


def _copy_originals(source: Path, target: Path, copied: Copied, progress: Progress) -> set[str]:
    """Returns the hashes of the source's uploads of which the target now has a sound file."""
    files, sound = originals.kept_in(source), set()
    for done, file in enumerate(files, start=1):
        if _copy_original(source, target, file.name, copied):
            sound.add(file.name)
        progress("Copying the uploads", done, len(files))
    return sound


def _copy_original(source: Path, target: Path, content: str, copied: Copied) -> bool:
    """Whether the target now has a sound file."""
    if copying.is_sound_original(target, content):
        return True
    is_sound = copying.copy_original(source, target, content)
    copied.files += is_sound
    return is_sound


def _mend_originals(collection: Collection, backup: Path, contents: set[str]) -> int:
    """Copy back the uploads that the collection has lost or damaged. Returns how many."""
    catalogue, mended = collection.catalogue, 0
    for content in () if catalogue.is_read_only else contents:
        if not copying.is_sound_original(collection.root, content):
            with catalogue.writing():  # so that it cannot be erased meanwhile
                if originals.is_uploaded(catalogue, content):
                    mended += copying.copy_original(backup, collection.root, content)
    return mended


def _keep_earlier_state(backup: Path) -> Path:
    """Copy a backup's state into a subdirectory. The oldest is reused, so that only rows that differ are written."""
    source, draft, kept = backup / CATALOGUE, copying.draft_in(backup), sorted(backup.glob(f"{EARLIER}*"))
    name = _dated_name(backup, EARLIER)
    draft.mkdir()
    for oldest in kept[: max(0, len(kept) + 1 - EARLIER_STATES)]:
        rename(oldest, retired := copying.draft_in(backup))
        old = retired / CATALOGUE
        if backup_store.can_mirror(source, old):
            rename(old, draft / CATALOGUE)
        shutil.rmtree(retired)
    if Collection.exists(draft):
        with backup_store.mirroring(source, draft / CATALOGUE):
            pass
    else:
        backup_store.copy_whole(source, draft / CATALOGUE)
    copying.share_files(backup, draft)
    move_into_place(draft, name)
    return name


def _set_aside(root: Path) -> Path | None:
    """Move the catalogue into a subdirectory, which gets all else that a backup needs. It may be damaged."""
    # The catalogue moves before its log: left without that, it would open and silently lack its last writes.
    files = [it for ending in ("", "-wal", "-shm") if (it := root / f"{CATALOGUE}{ending}").exists()]
    if not files:
        return None
    draft, aside = copying.draft_in(root), _dated_name(root, REPLACED)
    draft.mkdir()
    copying.share_files(root, draft)
    move_into_place(draft, aside)
    for file in files:
        move_into_place(file, aside / file.name)
    return aside


def _dated_name(root: Path, prefix: str) -> Path:
    """A new name, in UTC, that sorts after those of the same second."""
    stamp = f"{prefix}{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}"
    taken = [int(it.name[-2:]) for it in root.glob(f"{stamp}-[0-9][0-9]")]
    return root / f"{stamp}-{max(taken, default=0) + 1:02}"


def _has_same_checksums(a: Path, b: Path) -> bool:
    try:
        return (a / CHECKSUMS).read_bytes() == (b / CHECKSUMS).read_bytes()
    except OSError:
        return False
