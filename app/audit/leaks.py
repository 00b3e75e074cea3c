"""Leaks: the pictures of another folder that the collection has too. The folder is only read."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from app.answers.bulk import Question, answer_each, files_in
from app.answers.engine import Engine
from app.audit.findings import Leak, LeakAudit
from app.retrieval.overlay import strongest
from app.retrieval.query import Probe, Query, Unencoded
from app.schemas import Image, Trouble
from indexer.catalogue import records
from indexer.catalogue.collection import Collection
from indexer.catalogue.records import Record
from indexer.duplicates.search import read_thumbnail
from indexer.encoding.encoder import THUMBNAIL_SIDE
from indexer.errors import CollectionError
from indexer.filters import store as filtered
from indexer.filters.filters import EVERYTHING
from indexer.hashing import file_hash
from indexer.indexes.snapshot import Snapshot
from indexer.media import to_jpeg
from indexer.names import is_same, readable
from indexer.progress import Progress, no_progress
from models.arrays import Ints
from models.duplicates.same_picture import same_picture
from models.duplicates.thumbnails import Thumbnail

# Each search gives so many candidates, which are compared in order until so many have failed.
CANDIDATES, MOST_MISSES = 50, 3
# An edited picture keeps at least this cosine with its original, or else enough of its visual words.
LEAST_COSINE = 0.6

Match = tuple[Record, float]


def find_leaks(collection: Collection, folder: Path, progress: Progress = no_progress) -> LeakAudit:
    if not folder.is_dir():
        raise CollectionError(f"{readable(folder)} is not a folder.")
    progress("Listing the folder")
    if not (files := files_in([folder])):
        raise CollectionError(f"There is no image or video in {readable(folder)}.")
    leaks, failed = [], []
    outcomes = answer_each(Question(collection.root, _same_pictures), files)
    for done, (file, outcome) in enumerate(zip(files, outcomes, strict=True), 1):
        if isinstance(outcome, str):
            failed.append(Trouble(path=readable(file), reason=outcome))
        else:
            leaks += _leaks_of(file, outcome + _identical(collection, file))
        progress("Comparing", done, len(files))
    leaks.sort(key=lambda it: -it.score)
    return LeakAudit(leaks=leaks, compared=len(files) - len(failed), failed=failed)


def _leaks_of(file: Path, matches: list[Match]) -> list[Leak]:
    """A leak for each matching image. A file that is itself in the collection is no leak of itself."""
    best = {record.id: (record, score) for record, score in sorted(matches, key=lambda match: match[1])}
    return [
        Leak(query=readable(file), image=Image.of(record), score=round(score, 4))
        for record, score in best.values()
        if not (record.folder and _is_one_entry(record.folder / record.path, file))
    ]


def _is_one_entry(a: Path, b: Path) -> bool:
    """Whether both paths are one directory entry. A link to one of the collection's files is another, and a leak."""
    return a.name == b.name and is_same(a.parent, b.parent)


def _identical(collection: Collection, file: Path) -> list[Match]:
    """The images with the same bytes, which count even if they have too little detail to be compared."""
    with suppress(OSError):
        return [(it, 1.0) for it in records.files_with(collection.catalogue, file_hash(file))]
    return []


def _same_pictures(engine: Engine, query: Query) -> list[Match]:
    """The images that are the same exposure as any of a query's frames. It runs on a worker."""
    return [match for probe in query.probes for match in _matches(engine.reader.snapshot(), probe)]


def _matches(snapshot: Snapshot, probe: Probe) -> Iterator[Match]:
    assert isinstance(probe.source, Unencoded)
    own = Thumbnail.of(to_jpeg(probe.source.pixels, THUMBNAIL_SIDE), probe.keypoints())
    scores: dict[int, float | None] = {}
    for frame_ids in _candidates(snapshot, probe):
        misses = 0
        for frame_id in frame_ids.tolist():
            if frame_id not in scores:
                scores[frame_id] = _score(snapshot, own, frame_id)
            if (misses := misses + (scores[frame_id] is None)) == MOST_MISSES:
                break
    found = {frame_id: score for frame_id, score in scores.items() if score}
    return ((it, found[it.frame_id]) for it in filtered.by_frame_ids(snapshot.catalogue, list(found)))


def _candidates(snapshot: Snapshot, probe: Probe) -> Iterator[Ints]:
    allowed = snapshot.mask(EVERYTHING)
    nearest = snapshot.by_embedding(snapshot.embed(probe.appearance().features), allowed, CANDIDATES)
    yield nearest.frame_ids[nearest.scores >= LEAST_COSINE]
    for keypoints in probe.keypoints(), probe.keypoints().mirrored():
        yield strongest(snapshot.by_words(keypoints, allowed, CANDIDATES))


def _score(snapshot: Snapshot, own: Thumbnail, frame_id: int) -> float | None:
    other = read_thumbnail(snapshot.catalogue, frame_id)
    return same_picture(own, other) if other else None
