"""Findings for people to accept or reject. They are found in a child process, which cannot stall a search."""

import threading
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from multiprocessing import Pipe
from multiprocessing.connection import Connection, wait
from pathlib import Path

from app.audit.leads import SOURCES, Lead, Source, leads
from app.schemas import Finding, Image, Review, Work
from indexer.audit import rejection_store
from indexer.audit import store as audit_rows
from indexer.audit.rejection_store import Topic
from indexer.catalogue import records
from indexer.catalogue.collection import Collection
from indexer.children import Child, ChildDied, fault_in, yield_to_searches
from indexer.names import readable


@dataclass
class _Run:
    """One search for findings, as far as it has come. Its own thread writes it, and any may read."""

    revision: int
    work: Work | None
    leads: list[Lead] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    fault: str | None = None


class Reviews:
    """The last run of each kind, kept until the server stops. Thread-safe."""

    def __init__(self, collection: Collection) -> None:
        self._collection = collection
        self._runs: dict[Source, _Run] = {}
        self._lock = threading.Lock()

    def page(self, topic: Topic, limit: int, offset: int, of_rejected: bool, afresh: bool) -> Review:
        catalogue, run = self._collection.catalogue, self._run(SOURCES[topic], afresh)
        work = run.work  # before the leads, or the last of them could be missed
        found = [it for it in run.leads if it.topic == topic]
        with catalogue.reading():
            has = audit_rows.values(catalogue, [it.image_id for it in found], of_places=topic == "places")
            refused = rejection_store.of(catalogue, topic)
            waiting, rejected = list[Lead](), list[Lead]()
            for it in sorted(found, key=lambda it: (-it.suggestion.confidence, it.image_id)):
                if it.image_id in has and has[it.image_id] == it.has:
                    (rejected if (it.image_id, it.suggestion.claim) in refused else waiting).append(it)
            shown = (rejected if of_rejected else waiting)[offset : offset + limit]
            images = records.by_ids(catalogue, [it.image_id for it in shown])
        return Review(
            findings=[
                Finding(image=Image.of(image), **vars(it.suggestion))
                for it, image in zip(shown, images, strict=True)
            ],
            total=len(waiting),
            rejected=len(rejected),
            notes=run.notes,
            work=work,
            fault=run.fault,
            outdated=run.revision != catalogue.revision(),
        )

    def _run(self, source: Source, afresh: bool) -> _Run:
        with self._lock:
            run, revision = self._runs.get(source), self._collection.catalogue.revision()
            if not run or (afresh and not run.work and (run.fault or run.revision != revision)):
                run = self._runs[source] = _Run(revision, Work(stage="Starting", done=0, total=0))
                threading.Thread(
                    target=_carry_out, args=(run, self._collection.root, source), daemon=True
                ).start()
            return run


def _carry_out(run: _Run, root: Path, source: Source) -> None:
    try:
        run.fault = _listen(run, root, source)
    except ChildDied as death:
        run.fault = "The server ran out of memory." if death.was_killed else str(death)
    except OSError as error:
        run.fault = f"No process could be started for it: {error.strerror}."
    finally:
        run.work = None


def _listen(run: _Run, root: Path, source: Source) -> str | None:
    """Fills the run with what a child reports. Returns why the child failed, if it did."""
    ours, theirs = Pipe(duplex=False)
    with ours, theirs, ExitStack() as stack:
        child = Child()
        stack.callback(child.stop)
        child.send(partial(fault_in, partial(_report, root, source, theirs)))
        while ours in wait([ours, child.pipe]) or ours.poll():
            match ours.recv():
                case Work() as work:
                    run.work = work
                case Lead() as lead:
                    run.leads.append(lead)
                case note:
                    run.notes.append(note)
        fault: str | None = child.receive()
        return fault and readable(fault)


def _report(root: Path, source: Source, pipe: Connection) -> None:
    def progress(stage: str, done: int = 0, total: int = 0) -> None:
        pipe.send(Work(stage=stage, done=done, total=total))

    yield_to_searches()
    for found in leads(Collection(root), source, progress):
        pipe.send(found)
