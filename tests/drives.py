"""A stand-in for the drives of other systems: within one directory, this process's file calls behave as they do."""

import io
import os
import unicodedata
import zlib
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from types import SimpleNamespace

# How a drive numbers its files, from the true number and the path as it was asked for.
NUMBERINGS = {
    "apfs": lambda number, path: number,
    "ntfs": lambda number, path: number,  # but not in a directory's listing
    "zeros": lambda number, path: 0,
    "one for all": lambda number, path: 7,
    "one a spelling": lambda number, path: zlib.crc32(os.fsencode(path)),
}
_lstat, _listdir, _scandir = os.lstat, os.listdir, os.scandir


class Drive:
    """It ignores letter case and Unicode form, and keeps both. `mounts` are further places where it shows."""

    def __init__(self, root, numbering, monkeypatch):
        self.root, self.numbering, self.mounts = root, numbering, {}
        for module, name in [
            (io, "open"),
            *((os, it) for it in ("open", "listdir", "readlink", "mkdir", "unlink")),
        ]:
            monkeypatch.setattr(module, name, partial(self._call, getattr(module, name)))
        for name in "stat", "lstat":
            monkeypatch.setattr(os, name, partial(self._status, getattr(os, name)))
        rename = os.rename
        monkeypatch.setattr(os, "rename", lambda old, new: rename(self._stored(old), self._stored(new)))
        monkeypatch.setattr(os, "scandir", self._scandir)

    def _is_ours(self, path):
        return isinstance(path, str | Path) and Path(path).is_relative_to(self.root)

    def _stored(self, path):
        if not self._is_ours(path):
            return path
        found = self.root
        for name in Path(path).relative_to(self.root).parts:
            with suppress(OSError):
                name = next((it for it in _listdir(found) if _folded(it) == _folded(name)), name)
            found = self.mounts.get(found / name, found / name)
        return found

    def _call(self, call, path, *arguments, **options):
        return call(self._stored(path), *arguments, **options)

    def _status(self, call, path, **options):
        status = self._call(call, path, **options)
        if not self._is_ours(path):
            return status
        fields = {name: getattr(status, name) for name in dir(status) if name.startswith("st_")}
        reached = path if call is _lstat else os.path.realpath(path)
        fields["st_ino"] = NUMBERINGS[self.numbering](status.st_ino, reached)
        fields["st_dev"] += any(map(Path(path).is_relative_to, self.mounts))
        return SimpleNamespace(**fields)

    def _scandir(self, path):
        return self._listing(path) if self._is_ours(path) else _scandir(path)

    @contextmanager
    def _listing(self, path):
        yield [_Entry(it, self.numbering == "ntfs") for it in Path(path).iterdir()]


class _Entry:
    def __init__(self, path, is_on_windows):
        self.name, self.path, self._is_on_windows = path.name, str(path), is_on_windows
        self.is_dir, self.is_file, self.is_symlink = path.is_dir, path.is_file, path.is_symlink

    def __fspath__(self):
        return self.path

    def stat(self, follow_symlinks=True):
        is_followed = follow_symlinks and self.is_symlink()
        status = os.stat(self.path) if is_followed else os.lstat(self.path)  # noqa: PTH116
        if self._is_on_windows and not is_followed:
            status.st_ino = status.st_dev = status.st_nlink = 0
        return status


def _folded(name):
    return unicodedata.normalize("NFD", name).lower()
