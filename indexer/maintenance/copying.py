"""Copying a collection's files, all but its catalogue, for a backup or a restore. Each arrives whole or not at all."""

import os
import shutil
import uuid
from contextlib import suppress
from pathlib import Path

from indexer.catalogue import originals
from indexer.catalogue.collection import models_in
from indexer.durable import entries, flush, is_intact, move_into_place
from indexer.hashing import has_hash


def draft_in(root: Path) -> Path:
    return root / f".draft-{uuid.uuid4().hex}"


def clear_drafts(root: Path) -> None:
    for draft in root.glob(".draft-*"):
        if draft.is_dir():
            shutil.rmtree(draft)
        else:
            draft.unlink()


def directories_of(root: Path) -> list[Path]:
    """The models and indexes, relative to `root`. Such a directory never changes once it is written."""
    return [it.relative_to(root) for it in (*models_in(root), *entries(root / "derived"))]


def copy_directories(source: Path, target: Path) -> int:
    """Copy the models and indexes that the target lacks, or has only damaged. Returns the number of files."""
    copied = 0
    for name in directories_of(source):
        ours, theirs = target / name, source / name
        if ours.exists() and (is_intact(ours) or not is_intact(theirs)):
            continue
        draft = draft_in(target)
        draft.mkdir()
        for file in entries(theirs):
            flush(Path(shutil.copyfile(file, draft / file.name)))
            copied += 1
        shutil.rmtree(ours, ignore_errors=True)
        move_into_place(draft, ours)
    return copied


def drop_other_directories(root: Path, like: Path) -> None:
    for name in set(directories_of(root)).difference(directories_of(like)):
        shutil.rmtree(root / name, ignore_errors=True)


def original_in(root: Path, content: str) -> Path:
    return root / "originals" / content[:2] / content


def is_sound_original(root: Path, content: str) -> bool:
    return has_hash(original_in(root, content), content)


def copy_original(source: Path, target: Path, content: str) -> bool:
    """Copy an upload, and say whether the copy is sound. A damaged one is kept only where there is none at all."""
    draft, file = draft_in(target), original_in(target, content)
    try:
        shutil.copyfile(original_in(source, content), draft)
        is_sound = has_hash(draft, content)
        if is_sound or not file.exists():
            flush(draft)
            move_into_place(draft, file)
    except FileNotFoundError:
        return False
    finally:
        draft.unlink(missing_ok=True)
    return is_sound


def share_files(root: Path, nested: Path) -> None:
    """Give a directory within `root` its models, indexes and uploads, as hard links.

    Where the disk has no links, models and indexes are copied, and a restore takes the uploads from `root`.
    """
    for name in directories_of(root):
        (nested / name).mkdir(parents=True)
        for file in entries(root / name):
            try:
                os.link(file, nested / name / file.name)
            except OSError:
                flush(Path(shutil.copyfile(file, nested / name / file.name)))
    with suppress(OSError):
        for file in originals.kept_in(root):
            link = original_in(nested, file.name)
            link.parent.mkdir(parents=True, exist_ok=True)
            os.link(file, link)
