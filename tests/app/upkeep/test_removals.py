"""Confirming the removals that an update held back."""

import pytest

from app.upkeep.indexing import IndexRequest, remove_held
from indexer.errors import Conflict


def test_a_read_only_collection_refuses_before_it_writes_anything(library, monkeypatch):
    ids = library.fill("a.jpg", "b.jpg")
    (library.root / ".index.lock").unlink(missing_ok=True)
    monkeypatch.setattr(
        "indexer.catalogue.catalogue.is_writable", lambda _: False
    )  # root ignores permissions
    with pytest.raises(Conflict, match="read-only"):
        remove_held(IndexRequest(library.root, [library.folder]), str(library.folder), 2)
    assert library.ids() == ids
    assert not (library.root / ".index.lock").exists()
