"""A collection through a long life: against a simple model, and under a reader that never stops."""

import hashlib
import io
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from app.retrieval.search import SearchOptions
from indexer.catalogue import derived, edits
from indexer.catalogue.collection import Collection
from indexer.filters.filters import EVERYTHING
from indexer.indexes.reader import Reader
from indexer.sync import update
from tests.library import Library, picture

PATHS = st.sampled_from(["a.jpg", "b.jpg", "c.jpg", "cats/a.jpg", "cats/b.jpg"])
PICTURES = 10


@dataclass
class Known:
    """All that the model remembers of an image. It stays when the file goes."""

    id: int
    corrected: str | None = None
    deleted: bool = False


class Life(RuleBasedStateMachine):
    """No two files have one picture, so that it is never in doubt which is which."""

    def __init__(self, library):
        super().__init__()
        self.library, self.reader = library, Reader(library.collection)
        self.disk, self.indexed = {}, {}  # path to picture: now, and at the last run
        self.known = {}  # by picture
        self.write("a.jpg", 0), self.write("cats/a.jpg", 1)
        self.index()

    @rule(path=PATHS, number=st.integers(0, PICTURES - 1))
    def write(self, path, number):
        if number not in self.disk.values():
            self.library.put(path, number)
            self.disk[path] = number

    @rule(old=PATHS, new=PATHS, swap=st.booleans())
    def move(self, old, new, swap):
        if old in self.disk and old != new:
            steps = (
                [(new, "aside"), (old, new), ("aside", old)] if swap and new in self.disk else [(old, new)]
            )
            for source, target in steps:
                self.library.move(source, target)
                self.disk[target] = self.disk.pop(source)

    @rule(path=PATHS)
    def remove(self, path):
        if self.disk.pop(path, None) is not None:
            (self.library.folder / path).unlink()

    @precondition(lambda self: self.shown())
    @rule(choice=st.integers(0, 9), label=st.sampled_from(["x", "y", None]))
    def correct_or_delete(self, choice, label):
        image = list(self.shown().values())[choice % len(self.shown())]
        if label:
            self.library.correct(image.id, label=label)
            image.corrected = label
        else:
            edits.delete(self.library.collection, image.id)
            image.deleted = True

    @rule()
    def restart(self):
        self.library.collection = Collection(self.library.root)
        self.reader = Reader(self.library.collection)

    @rule()
    def index(self):
        stored = set(self.indexed.values())
        summary = self.library.index(self.library.folder, allow_removal=True)
        ids = self.library.ids()
        for path, number in self.disk.items():
            before = self.indexed.get(path)
            if number in self.known:
                continue
            if (
                before is not None and before not in self.disk.values() and not self.known[before].deleted
            ):  # an edit
                self.known[number] = self.known.pop(before)
            else:
                assert ids[path] not in {image.id for image in self.known.values()}
                self.known[number] = Known(ids[path])
        self.indexed = dict(self.disk)
        assert summary.encoded == len(set(self.indexed.values()) - stored)
        self.library.assert_sound()

    @invariant()
    def the_catalogue_and_a_reader_agree_with_the_model(self):
        images = self.library.images()
        assert {path: (it.id, it.label, it.content) for path, it in images.items()} == {
            path: (
                image.id,
                image.corrected or Path(path).parent.name or None,
                hashlib.sha256(picture(self.indexed[path])).hexdigest(),
            )
            for path, image in self.shown().items()
        }
        snapshot = self.reader.snapshot()
        allowed = snapshot.mask(EVERYTHING)
        searched = [
            frame_id for segment in snapshot.segments for frame_id in segment.frame_ids if allowed[frame_id]
        ]
        assert sorted(searched) == sorted(it.frame_id for it in images.values())

    def shown(self):
        return {
            path: self.known[number]
            for path, number in self.indexed.items()
            if not self.known[number].deleted
        }

    def teardown(self):
        self.index()
        self.the_catalogue_and_a_reader_agree_with_the_model()


def test_random_changes_leave_what_a_simple_model_expects(blank_collection, tmp_path):
    run_state_machine_as_test(
        lambda: Life(Library(Path(tempfile.mkdtemp(dir=tmp_path)), blank_collection)),
        settings=settings(max_examples=25, stateful_step_count=40),
    )


def test_a_reader_follows_the_indexer_through_new_vocabularies_and_merges(library, monkeypatch):
    monkeypatch.setattr(update, "PUBLISH_EVERY", 2)
    monkeypatch.setattr(update, "COMMIT_EVERY_S", 0)
    library.fill("0.jpg")
    engine, stop = library.engine, threading.Event()
    query = engine.read(io.BytesIO(picture(0)))

    def search_throughout():
        best = []
        while not stop.wait(0.01):
            best.append(engine.search(query, SearchOptions(k=1)).results[0].path)
        return best

    history = []
    with ThreadPoolExecutor() as pool:
        searching = pool.submit(search_throughout)
        try:
            for batch in ([1], [2, 3, 4, 5], [6], [7], [8], [9]):
                for number in batch:
                    library.put(f"{number}.jpg", number)
                library.index()
                assert library.search(batch[-1])[0].path == f"{batch[-1]}.jpg"
                history.append(derived.published(library.collection.catalogue)["segments"].names)
        finally:
            stop.set()
    assert set(searching.result()) == {"0.jpg"}
    assert len({vocabulary for vocabulary, *_ in history}) > 1
    assert any(old[0] == new[0] and not set(old) <= set(new) for old, new in pairwise(history))
