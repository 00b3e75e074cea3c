from contextlib import closing
from pathlib import PureWindowsPath
from types import SimpleNamespace
from urllib.parse import unquote, urlsplit

import pytest

from indexer.catalogue.connection import address, connect
from indexer.errors import CollectionError


def test_a_commit_reaches_the_platter_on_macos_too(tmp_path):
    with closing(connect(tmp_path / "a.sqlite")) as connection:
        assert connection.execute("PRAGMA fullfsync").fetchone() == (1,)
        assert connection.execute("PRAGMA synchronous").fetchone() == (2,)


def test_a_name_is_never_read_as_part_of_an_address(tmp_path):
    with closing(connect(tmp_path / "100%41 #1 &写真")) as connection:
        connection.execute("CREATE TABLE a (b)")
    assert [it.name for it in tmp_path.iterdir()] == ["100%41 #1 &写真"]


def test_a_windows_network_path_names_no_host_which_sqlite_would_refuse():
    share = PureWindowsPath(r"\\nas\backups\lookalike.sqlite")
    parts = urlsplit(address(SimpleNamespace(absolute=lambda: share), read_only=False))
    assert (parts.netloc, unquote(parts.path)) == ("", str(share))


def test_an_old_sqlite_is_refused_by_name(tmp_path, monkeypatch):
    monkeypatch.setattr("sqlite3.sqlite_version_info", (3, 34, 1))
    with pytest.raises(CollectionError, match=r"needs SQLite 3\.35"):
        connect(tmp_path / "catalogue")
