"""`--scheduler`, against a real scheduler and two worker processes."""

import io
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import dask.config
import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.answers.engine import Engine
from app.answers.live_engine import LiveEngine
from app.retrieval.search import SearchOptions
from app.upkeep import indexing
from app.upkeep.conversion import convert
from indexer.catalogue import derived
from indexer.catalogue.collection import Collection, ModelChoice
from indexer.catalogue.derived import Builder, rebuild
from indexer.cluster import connection
from indexer.cluster.segments import DaskSearchers, PackedMask, spread
from indexer.encoding.encoder import Content
from indexer.encoding.jobs import Job
from indexer.encoding.workers import Lost
from indexer.errors import CollectionError, Unavailable
from indexer.indexes import picture_index
from indexer.indexes.picture_index import SEGMENTS
from indexer.indexes.reader import Reader
from indexer.sync.update import Workforce
from tests.app.http.calls import TOKEN, bearer, body, detail, jpeg, search, upload
from tests.dask_cluster import dask_cluster, family
from tests.library import picture
from tests.poison import Crashing, Hanging
from tests.running import free_port, lookalike, serving, wait_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="they look at processes through /proc")


@pytest.fixture(scope="module")
def any_cluster():
    with dask_cluster() as cluster:
        cluster.staff(1, "--nthreads", 2)  # with a nanny, as by default. The later ones start sooner without
        yield cluster


@pytest.fixture
def cluster(any_cluster):
    any_cluster.staff(2, "--no-nanny")
    return any_cluster


@pytest.fixture
def impatient():
    with dask.config.set({"distributed.comm.timeouts.connect": "0.5s"}):
        yield


@pytest.fixture
def split(album, tmp_path, monkeypatch):
    """The album, in four segments."""
    collection = Collection(shutil.copytree(album.collection, tmp_path / "split"))
    with monkeypatch.context() as patch:
        patch.setattr(picture_index, "MOST_FRAMES", 5)
        rebuild(Builder(collection), [SEGMENTS], afresh=True)
    assert len(published(collection)) == 4
    return collection


def published(collection):
    return set(derived.published(collection.catalogue)["segments"].names[1:])


def held(process):
    """The segments that it has mapped."""
    maps = "".join(Path(f"/proc/{member.pid}/maps").read_text() for member in family(process))
    return set(re.findall(r"segment-\w+", maps))


def index_on(address, library, progress=lambda *_: None):
    request = indexing.IndexRequest(library.root, [library.folder], workforce=Workforce(1, scheduler=address))
    return indexing.index(request, progress)[1]


def table(root, name):
    catalogue = Collection(root).catalogue
    return catalogue.execute(f"SELECT * FROM {name} ORDER BY 1").fetchall()


def results(engine, name="coffee"):
    return engine.search(engine.read(io.BytesIO(jpeg(name, 5))), SearchOptions()).results


def hide_from_workers(path, monkeypatch):
    """It becomes a link through the working directory, which is another for the workers."""
    elsewhere = path.parents[1] / f"hidden-{path.name}"
    path.rename(elsewhere)
    path.symlink_to(f"/proc/self/cwd/{elsewhere.name}")
    monkeypatch.chdir(elsewhere.parent)


def test_a_cluster_makes_the_same_collection_as_one_machine(cluster, album, tmp_path):
    root = tmp_path / "collection"
    shutil.copytree(album.collection / "model", root / "model")
    lookalike("index", album.folder, "--collection", root, env={"LOOKALIKE_SCHEDULER": cluster.address})

    assert cluster.workers[1].children()  # the process that it encodes in
    for name in ("files", "contents", "frames", "encodings", "thumbnails"):
        assert table(root, name) == table(album.collection, name)
    assert results(Engine(Collection(root))) == results(Engine(Collection(album.collection)))


@pytest.mark.slow
def test_a_cluster_converts_a_collection_and_then_searches_it(cluster, library):
    ids = library.fill("a.jpg", "b.jpg", "c.jpg")
    live = LiveEngine(Engine(library.collection, cluster.address))
    workforce = Workforce(1, scheduler=cluster.address)

    done = convert(indexing.IndexRequest(library.root, model=ModelChoice("large"), workforce=workforce))

    assert (done.frames, done.from_thumbnails) == (3, 0)
    engine = live.engine
    assert engine.encoder.preset.name == "large" and engine.reader.snapshot().remote
    found = engine.search(engine.read(io.BytesIO(picture(1))), SearchOptions())
    assert found.results[0].id == ids["b.jpg"]


def test_a_worker_killed_while_indexing_loses_no_image(cluster, library):
    paths = [library.put(f"{number:02}.jpg", number).name for number in range(30)]
    damaged = library.put("damaged.jpg", jpeg("coffee")[:300])

    def kill_one(stage, done=0, total=0):
        if (stage, done) == ("Encoding", 1):
            cluster.kill(cluster.workers[1])

    result = index_on(cluster.address, library, kill_one)
    assert len(cluster.workers) == 1
    assert (sorted(library.images()), list(result.skipped)) == (paths, [damaged])
    library.assert_sound()


def test_a_file_that_hangs_or_crashes_costs_that_file_alone(cluster, library, album):
    files = [library.put("a.jpg", 0), Hanging("b.jpg"), Crashing("c.jpg"), library.put("d.jpg", 1)]
    jobs = [Job(Collection(album.collection).model, file) for file in files]
    workforce, huge = Workforce(timeout_s=1, scheduler=cluster.address), 10**9  # a huge file gets longer
    first, *lost, last = dict(workforce.encode(jobs, [huge, 0, huge, huge], len(jobs))).values()
    assert lost == [Lost(hung=True), Lost(hung=False)]
    assert isinstance(first, Content) and isinstance(last, Content)
    assert all(worker.poll() is None for worker in cluster.workers)


@pytest.mark.parametrize("hidden", ["photos/b.jpg", "collection/model"])
def test_what_workers_cannot_see_ends_the_run_and_marks_no_file(cluster, library, monkeypatch, hidden):
    library.fill("a.jpg")
    library.put("b.jpg", 1)
    before = table(library.root, "files")
    hide_from_workers(library.home / hidden, monkeypatch)
    with pytest.raises(CollectionError, match=rf"worker tcp://\S+ cannot read \S+/{hidden}.* same path"):
        index_on(cluster.address, library)
    assert table(library.root, "files") == before


def test_a_file_that_is_gone_for_everyone_is_only_skipped(cluster, library):
    gone = library.put("gone.jpg", 0)
    result = index_on(cluster.address, library, lambda stage, *_: stage == "Encoding" and gone.unlink(True))
    assert "could not be read" in result.skipped[gone]


@pytest.mark.parametrize(
    ("address", "message"),
    [("tcp://127.0.0.1:{}", "cannot be reached"), ("tpc://127.0.0.1:{}", "like tcp://host:8786")],
)
def test_a_wrong_address_is_named_and_marks_no_file(library, impatient, address, message):
    library.put("a.jpg", 0)
    with pytest.raises(CollectionError, match=message):
        index_on(address.format(free_port()), library)
    assert table(library.root, "files") == []


def test_an_address_at_odds_with_tls_is_refused_in_one_line(cluster, library):
    library.put("a.jpg", 0)
    line = "index", library.folder, "--collection", library.root, "--scheduler", cluster.address
    done = lookalike(*line, check=False, env={"DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION": "True"})
    assert done.returncode == 1 and "encryption required" in done.stderr.splitlines()[-1]


def test_workers_that_cannot_see_the_segments_give_no_answer(cluster, split, monkeypatch):
    hide_from_workers(split.derived, monkeypatch)
    with pytest.raises(Unavailable, match="cannot read its `derived` directory"):
        results(Engine(split, cluster.address))


def test_a_search_that_a_publisher_overtakes_starts_again(cluster, split):
    reader, snapshots = Reader(split, searchers=DaskSearchers(cluster.address)), []

    def overtaken(snapshot):
        if not snapshots:
            rebuild(Builder(split), [SEGMENTS], afresh=True)
        snapshots.append(snapshot)
        return snapshot.embeddings(np.arange(1, 19))

    assert np.array_equal(reader.answer(overtaken), Reader(split).snapshot().embeddings(np.arange(1, 19)))
    assert [len(snapshot.remote) for snapshot in snapshots] == [4, len(published(split))]


def test_a_frozen_worker_is_passed_over(cluster, split, monkeypatch):
    engine = Engine(split, cluster.address)
    expected = results(engine)
    monkeypatch.setattr(connection, "WORKER_TIMEOUT_S", 2)
    cluster.workers[1].suspend()
    try:
        assert results(engine) == expected
    finally:
        cluster.workers[1].resume()


def test_a_server_answers_as_a_local_one_for_as_long_as_any_worker_lives(cluster, split, library, impatient):
    local = Engine(split)

    def assert_same(name="coffee", **options):
        expected = local.search(local.read(io.BytesIO(jpeg(name, 5))), SearchOptions(**options)).results
        assert expected
        assert search(server, jpeg(name, 5), **options) == [it.model_dump(mode="json") for it in expected]

    with serving("--collection", split.root, "--scheduler", cluster.address, "--token", TOKEN) as server:
        server.headers.update(bearer())
        for mode in ("auto", "instance", "similar", "category"):
            assert_same(mode=mode)
        assert_same("rocket", group_by="label")
        assert {it["label"] for it in search(server, jpeg("coffee"), label="china")} == {"china"}
        first, second = (held(worker) & published(split) for worker in cluster.workers)
        assert (len(first), len(second), first | second) == (2, 2, published(split))
        assert not held(psutil.Process(server.process.pid))

        with ThreadPoolExecutor(2) as threads:
            searches = [threads.submit(assert_same) for _ in range(6)]
            searches[0].result()
            cluster.kill(cluster.workers[1])
            for each in searches:
                each.result()

        with split.lock("publish"):  # which keeps the new image in the tail
            added = body(server.post("/api/images", files=upload(jpeg("flower"))), 201)
            assert search(server, jpeg("flower", 5))[0]["id"] == added["id"]
            server.delete(f"/api/images/{search(server, jpeg('coffee', 5))[0]['id']}").raise_for_status()
            assert_same()
            old = published(split)
        wait_until(lambda: not held(cluster.workers[0]) & old)
        assert_same("flower")

        cluster.kill(cluster.workers[0])
        # Until the scheduler has noticed, the refusal names the worker that was lost.
        wait_until(
            lambda: "no workers" in detail(server.post("/api/search", files=upload(jpeg("coffee"))), 503)
        )
        library.put("a.jpg", 0)
        with pytest.raises(Unavailable, match="no workers"):
            index_on(cluster.address, library)
        assert table(library.root, "files") == []

        cluster.kill(cluster.scheduler)
        assert "cannot be reached" in detail(server.post("/api/search", files=upload(jpeg("coffee"))), 503)
        cluster.start_scheduler()
        with dask.config.set({"distributed.comm.timeouts.connect": "30s"}):
            cluster.staff(1, "--no-nanny")
        wait_until(lambda: server.post("/api/search", files=upload(jpeg("coffee"))).is_success)
        assert_same()


def test_only_a_scheduler_needs_the_extra(library):
    library.put("a.jpg", 0)
    without_dask = "import sys; sys.modules['distributed'] = None; from app.cli import main; main()"
    line = [sys.executable, "-c", without_dask, "index", library.folder, "--collection", library.root]

    def run(scheduler):
        return subprocess.run(
            line, capture_output=True, text=True, env=os.environ | {"LOOKALIKE_SCHEDULER": scheduler}
        )

    refused = run(f"tcp://127.0.0.1:{free_port()}")
    assert refused.returncode == 1 and "`dask` extra" in refused.stderr
    assert run("").returncode == 0 and list(library.images()) == ["a.jpg"]


@given(st.lists(st.booleans(), min_size=1), st.data())
def test_a_packed_mask_allows_the_same_frames(allowed, data):
    frames = np.array(sorted(data.draw(st.sets(st.integers(0, len(allowed) - 1), min_size=1))))
    allowed = np.array(allowed)
    assert np.array_equal(PackedMask.of(allowed, frames).unpacked()[frames], allowed[frames])


@given(st.integers(1, 30), st.sets(st.sampled_from("abcdef"), min_size=2))
def test_segments_are_spread_evenly_and_only_those_of_a_lost_worker_move(count, workers):
    segments, lost = list(range(count)), min(workers)
    before = spread(segments, workers, {})
    loads = [list(before.values()).count(worker) for worker in workers]
    assert max(loads) - min(loads) <= 1 and spread(segments, workers, before) == before
    after = spread(segments, workers - {lost}, before)
    assert [it for it in segments if after[it] != before[it]] == [it for it in segments if before[it] == lost]
