import random
from contextlib import suppress

import pytest

from indexer.catalogue import pass_state
from indexer.catalogue.pass_state import Counts
from indexer.passes import runner
from indexer.passes.base import Pass, PassContext
from indexer.sync.update import Workforce
from tests.dask_cluster import dask_cluster
from tests.indexer.passes.trial import TrialPass
from tests.library import picture
from tests.running import lookalike, serving, wait_until

TOKEN = "a-token-that-is-long-enough"
JPEG = b"\xff\xd8"


def signatures(library):
    return dict(library.collection.catalogue.execute("SELECT * FROM signatures"))


def test_index_runs_a_new_pass_and_a_server_follows_uploads_with_it(with_trial_pass):
    library = with_trial_pass
    library.fill("a.jpg", "b.jpg")
    assert "Preparing file signatures: 2 of 2" in lookalike("index", "--collection", library.root).stderr
    assert signatures(library) == {1: JPEG, 2: JPEG}

    with serving("--collection", library.root, "--token", TOKEN) as client:
        client.headers["Authorization"] = f"Bearer {TOKEN}"
        client.post("/api/images", files={"file": ("c.jpg", picture(2))}).raise_for_status()
        wait_until(lambda: not client.get("/api/status").json()["work"])
        trial = client.get("/api/status").json()["passes"][-1]
    assert (trial["title"], trial["on"], trial["done"], trial["total"]) == ("file signatures", True, 3, 3)
    assert len(signatures(library)) == 3


@pytest.mark.parametrize("on_dask", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_offline_files_wait_and_one_that_crashes_its_process_stops_no_other(with_trial_pass, on_dask):
    library, trial = with_trial_pass, TrialPass()
    library.fill("a.jpg", "crash.jpg", "nas/b.jpg", "z.jpg")
    frames, catalogue = (
        {path: it.frame_id for path, it in library.images().items()},
        library.collection.catalogue,
    )

    def run(scheduler=None):
        away = (library.folder / "nas").rename(library.home / "away")
        context = PassContext(library.collection, Workforce(1, scheduler=scheduler))
        runner.run(trial, context)
        assert pass_state.counts(catalogue, "trial") == Counts(done=3, postponed=1, total=4)
        assert runner.has_work(trial, catalogue) and not runner.has_work(
            trial, catalogue, with_postponed=False
        )
        away.rename(library.folder / "nas")
        runner.run(trial, context)

    if on_dask:
        with dask_cluster() as cluster:
            cluster.staff(1)
            run(cluster.address)
    else:
        run()
    assert signatures(library) == {frames[it]: JPEG for it in ("a.jpg", "nas/b.jpg", "z.jpg")}
    assert not runner.has_work(trial, catalogue)


class Killed(Exception):
    pass


class Unreliable(Pass):
    """It answers in any order, leaves frames out, and is killed now and then."""

    name, title, frames_a_round = "unreliable", "anything", 7

    def __init__(self, seed):
        self.random, self.stored = random.Random(seed), []

    def compute(self, context, frames):
        for frame in self.random.sample(frames, len(frames)):
            if self.random.random() < 0.1:
                raise Killed
            if self.random.random() < 0.7:
                yield {frame.id: "result"}

    def store(self, catalogue, frame_id, result):
        self.stored.append(frame_id)


@pytest.mark.parametrize("seed", range(4))
def test_whatever_the_order_and_the_kills_each_frame_is_stored_once_and_counted(library, monkeypatch, seed):
    monkeypatch.setattr(runner, "COMMIT_EVERY_S", [-1, 60][seed % 2])
    catalogue, unreliable = library.collection.catalogue, Unreliable(seed)
    with catalogue.writing():
        for number in range(30):
            catalogue.execute("INSERT INTO contents VALUES (?, 'image', 1)", [number])
            catalogue.execute("INSERT INTO frames VALUES (NULL, ?, 0, 1, 1, NULL)", [number])
    while runner.has_work(unreliable, catalogue):
        with suppress(Killed):
            runner.run(unreliable, PassContext(library.collection, Workforce(1)))
        assert pass_state.counts(catalogue, unreliable.name).done == len(unreliable.stored)
    assert sorted(unreliable.stored) == list(range(1, 31))
