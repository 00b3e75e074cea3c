"""Moving one of a user's files so that, whenever it is cut short, the file is whole in one place at least."""

import errno
import hashlib
import os
import shutil
import stat
import sys
from contextlib import suppress
from pathlib import Path

from indexer.durable import flush, rename
from indexer.hashing import file_hash
from indexer.names import is_same, readable


class Refused(Exception):
    """A file is left where it is. The message says why."""


def hash_of(file: Path) -> str | None:
    """None if there is no such ordinary file."""
    return file_hash(file) if file.is_file() else None


def check_free(source: Path, target: Path, content: str) -> None:
    """Nothing may be at `target`, unless it is another file with these bytes, as an interrupted move leaves."""
    if os.path.lexists(target) and (
        target.is_symlink() or is_same(source, target) or hash_of(target) != content
    ):
        raise Refused(f"{readable(target)} is in the way")


def move(source: Path, target: Path, content: str) -> None:
    """`content` is the hash that the source has just been found to have. Nothing is overwritten."""
    target.parent.mkdir(parents=True, exist_ok=True)
    version = _version(source)
    check_free(source, target, content)
    if target.exists():
        _check_apart(source, target)
    else:
        try:
            source.rename(target)
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
            _copy(source, target, content)
        else:
            flush(target.parent)
            flush(source.parent)
            return
    try:
        if _version(source) != version:
            raise Refused("it changed while it was being moved")
        _remove(source)
    except (OSError, Refused):
        if hash_of(source) == content:  # as on a read-only drive
            _remove(target)
        raise
    flush(source.parent)


def copy(source: Path, target: Path, content: str) -> None:
    """As `move`, but the source stays."""
    target.parent.mkdir(parents=True, exist_ok=True)
    if not target.exists():
        _copy(source, target, content)


def discard_draft(target: Path) -> None:
    """Remove the partial file that a killed move to another drive leaves."""
    with suppress(OSError):
        _remove(_draft(target))


def _check_apart(source: Path, target: Path) -> None:
    """Refuse if the two are one file on a share that is mounted twice: a new file then shows beside both."""
    draft = _draft(target)
    try:
        draft.touch()
        if source.with_name(draft.name).exists():
            raise Refused(f"{readable(target)} is the very same file")
    finally:
        discard_draft(target)


def _copy(source: Path, target: Path, content: str) -> None:
    draft = _draft(target)
    try:
        discard_draft(target)
        shutil.copyfile(source, draft)
        flush(draft)
        if hash_of(draft) != content:
            raise Refused("its copy on the other drive did not read back the same")
        with suppress(OSError):  # not every drive keeps times and permissions
            shutil.copystat(source, draft)
        check_free(source, target, content)
        rename(draft, target)
        for directory in target.parents:  # any of them may be new
            with suppress(PermissionError):
                flush(directory)
    finally:
        discard_draft(target)


def _remove(file: Path) -> None:
    """Windows renames a read-only file, but deletes none."""
    if sys.platform == "win32" and not os.access(file, os.W_OK):
        file.chmod(stat.S_IWRITE)
    file.unlink()


def _draft(target: Path) -> Path:
    return target.with_name(f".lookalike-{hashlib.sha256(os.fsencode(target.name)).hexdigest()[:16]}.part")


def _version(file: Path) -> tuple[int, int]:
    status = file.lstat()
    if not stat.S_ISREG(status.st_mode):
        raise Refused(f"{readable(file)} is a link")
    return status.st_size, status.st_mtime_ns
