"""What macOS, Windows and network drives ask of a writer, by imitation."""

import errno
import os
import stat
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from indexer import durable

F_FULLFSYNC = 51
needs_posix = pytest.mark.skipif(sys.platform == "win32", reason="Windows flushes no directory")


@pytest.fixture
def macos(monkeypatch):
    """Notes the inodes that get each kind of flush."""
    system = SimpleNamespace(platform="darwin", has_full_sync=True, fully=set(), plainly=set())

    def control(descriptor, request):
        if not system.has_full_sync or request != F_FULLFSYNC:
            raise OSError(errno.ENOTSUP, "Operation not supported")
        system.fully.add(os.fstat(descriptor).st_ino)

    monkeypatch.setattr(durable, "sys", system)
    monkeypatch.setitem(sys.modules, "fcntl", SimpleNamespace(fcntl=control, F_FULLFSYNC=F_FULLFSYNC))
    monkeypatch.setattr(os, "fsync", lambda descriptor: system.plainly.add(os.fstat(descriptor).st_ino))
    return system


def written(target):
    with durable.new_directory(target) as draft:
        (draft / "a").write_bytes(b"a")
    return {path.stat().st_ino for path in (target.parent, target, *target.iterdir())}


@needs_posix
def test_macos_is_told_to_empty_the_drives_cache(macos, tmp_path):
    assert written(tmp_path / "new") == macos.fully


@needs_posix
def test_a_file_system_that_cannot_is_still_flushed(macos, tmp_path):
    macos.has_full_sync = False
    assert written(tmp_path / "new") == macos.plainly


@needs_posix
def test_a_network_drive_need_flush_only_files(macos, monkeypatch, tmp_path):
    def refuse(descriptor):
        raise OSError(errno.EINVAL if stat.S_ISDIR(os.fstat(descriptor).st_mode) else errno.EIO, "No")

    macos.has_full_sync = False
    monkeypatch.setattr(os, "fsync", refuse)
    durable.flush(tmp_path)
    with pytest.raises(OSError, match="No"):
        written(tmp_path / "new")


@pytest.mark.parametrize("refusals", [2, 100])
def test_windows_is_given_a_while_to_let_go_of_a_file(refusals, monkeypatch, tmp_path):
    replace, tries = Path.replace, iter(range(1000))

    def while_scanned(source, target):
        if next(tries) < refusals:
            raise PermissionError(errno.EACCES, "The file is being used by another process")
        return replace(source, target)

    monkeypatch.setattr(durable, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(durable, "time", SimpleNamespace(sleep=lambda _: None))
    monkeypatch.setattr(Path, "replace", while_scanned)
    if refusals < len(durable.RENAME_WAITS_S):
        written(tmp_path / "new")
        assert durable.is_intact(tmp_path / "new")
    else:
        with pytest.raises(PermissionError):
            written(tmp_path / "new")
        assert not any(tmp_path.iterdir())


def test_what_file_managers_leave_is_no_damage(tmp_path):
    written(tmp_path / "new")
    for name in ".DS_Store", "._a", "desktop.ini", "Thumbs.db":
        (tmp_path / "new" / name).touch()
    assert durable.is_intact(tmp_path / "new")
    (tmp_path / "new" / "b").touch()
    assert not durable.is_intact(tmp_path / "new")
