"""A folder of small pictures and its collection, indexed in this process by the real model."""

import functools
import io
import os
import shutil
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path

from app.answers.engine import Engine
from app.cli.summary import Summary
from app.retrieval.search import SearchOptions
from app.upkeep import indexing
from indexer.catalogue import edits, trash
from indexer.catalogue.collection import Collection
from indexer.description import Description
from indexer.encoding.encoder import Content
from indexer.encoding.jobs import encode_file
from indexer.filters import store as filtered
from indexer.filters.filters import EVERYTHING
from indexer.maintenance.check import check
from indexer.sync import annotating
from indexer.sync.update import Workforce
from tests.photos import NAMES, view

_encoded = {}
_clock = count(1_700_000_000)


@functools.cache
def picture(number):
    """The bytes of a small JPEG. The first ten show ten different things."""
    small, file = view(NAMES[number % 10], number // 10).copy(), io.BytesIO()
    small.thumbnail((160, 160))
    small.save(file, "JPEG", quality=90)
    return file.getvalue()


@dataclass(frozen=True)
class InThisProcess(Workforce):
    """Encodes any bytes once for the whole test run. `before` is called with each job."""

    model: object = None
    before: object = None

    def encode(self, jobs, sizes, at_once):
        for index, job in enumerate(jobs):
            if self.before:
                self.before(job)
            data = job.file.read_bytes() if job.file.is_file() and not job.hash else None
            outcome = _encoded.get(data) or encode_file(replace(job, model=self.model))
            if data and isinstance(outcome, Content):
                _encoded[data] = outcome
            yield index, outcome

    def read(self, files):
        return enumerate(map(annotating.read, files))


@dataclass
class Library:
    """`blank` is an empty collection, whose model this one shares."""

    home: Path
    blank: Path
    folder: Path = field(init=False)
    root: Path = field(init=False)

    def __post_init__(self):
        self.folder, self.root = self.home / "photos", self.home / "collection"
        self.folder.mkdir()
        shutil.copytree(self.blank, self.root, ignore=shutil.ignore_patterns("model"))
        shutil.copytree(self.blank / "model", self.root / "model", copy_function=os.link)
        self.collection = Collection(self.root)

    def put(self, path, content):
        """A numbered picture, text or bytes. Each write has a later time, however coarse the disk's clock."""
        file = self.folder / path
        file.parent.mkdir(parents=True, exist_ok=True)
        content = picture(content) if isinstance(content, int) else content
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        os.utime(file, (now := next(_clock), now))
        return file

    def fill(self, *paths):
        """Index a different picture at each path. Returns their ids."""
        for number, path in enumerate(paths):
            self.put(path, number)
        self.index(self.folder)
        return self.ids()

    def move(self, old, new):
        (self.folder / new).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / old).replace(self.folder / new)

    def index(self, *folders, allow_removal=False, before=None, **options):
        workforce = InThisProcess(1, model=Collection(self.blank).model, before=before)
        request = indexing.IndexRequest(
            self.root, folders, options, workforce=workforce, allow_removal=allow_removal
        )
        return Summary.of(*indexing.index(request))

    def images(self):
        return {it.path: it for it in filtered.page(self.collection.catalogue, EVERYTHING, -1)}

    def ids(self):
        return {path: record.id for path, record in self.images().items()}

    def correct(self, image_id, **fields):
        edits.correct(self.collection, image_id, Description(**fields), tuple(fields))

    @functools.cached_property
    def engine(self):
        return Engine(self.collection)

    def search(self, content, **options):
        query = self.engine.read(io.BytesIO(picture(content) if isinstance(content, int) else content))
        return self.engine.search(query, SearchOptions(**options)).results

    def assert_sound(self):
        """And without a content that no image has."""
        found = check(self.collection)
        assert (found.problems, found.leftovers) == ([], 0)
        stored = {row[0] for row in self.collection.catalogue.execute("SELECT hash FROM contents")}
        shown = filtered.page(self.collection.catalogue, EVERYTHING, -1)
        trashed = [it for it in trash.page(self.collection.catalogue, -1) if it.frame_id]
        assert stored == {it.content for it in shown + trashed}


def counts(summary):
    """Those of a summary that are not zero."""
    names = ("added", "changed", "moved", "removed", "unchanged", "encoded")
    return {name: getattr(summary, name) for name in names if getattr(summary, name)}
