"""Real worker processes. Their tasks are expressions, which may crash or hang them."""

import operator
from functools import partial

import psutil
import pytest
from PIL import Image

from indexer.encoding.jobs import encode_file
from indexer.encoding.workers import Lost, map_in_workers
from indexer.errors import CollectionError
from indexer.sync import update
from tests.library import InThisProcess

CRASH = "__import__('os').kill(__import__('os').getpid(), 15)"
HANG = "__import__('time').sleep(600)"


def outcomes(tasks, prepare=int, timeout_s=60):
    return dict(map_in_workers(eval, tasks, 2, lambda _: timeout_s, prepare))


def test_a_task_that_crashes_or_hangs_its_worker_costs_that_task_alone():
    tasks = [str(number) for number in range(20)]
    tasks[3], tasks[10] = CRASH, HANG
    expected = {number: number for number in range(20)} | {3: Lost(hung=False), 10: Lost(hung=True)}
    assert outcomes(tasks, timeout_s=1) == expected


def test_a_question_and_answers_that_no_pipe_could_hold_do_not_block_each_other():
    repeat = partial(operator.mul, bytes(1 << 20))
    assert [len(it) >> 20 for _, it in map_in_workers(repeat, range(12), 1, lambda _: 60, int)] == [
        *range(12)
    ]


def test_one_death_is_not_held_against_a_task(tmp_path):
    mark = f"__import__('pathlib').Path({str(tmp_path / 'mark')!r})"
    assert outcomes([f"'done' if {mark}.exists() else ({mark}.touch(), {CRASH})"]) == {0: "done"}


@pytest.mark.parametrize(("start", "message"), [(CRASH, "die as they start"), ("1 / 0", "division by zero")])
def test_no_task_is_blamed_if_workers_cannot_start(start, message):
    with pytest.raises(CollectionError, match=message):
        outcomes(["1"], prepare=partial(eval, start))


def test_workers_are_stopped_when_the_caller_stops():
    results = map_in_workers(eval, ["__import__('os').getpid()", HANG], 1, lambda _: 600, int)
    _, worker = next(results)
    results.close()
    assert not psutil.pid_exists(worker)


def test_a_file_that_crashes_the_decoder_is_recorded_and_not_read_again(library, monkeypatch):
    encode = InThisProcess.encode

    def crashing(self, jobs, *rest):
        for index, outcome in encode(self, jobs, *rest):
            yield index, Lost(hung=False) if jobs[index].file.name == "b.jpg" else outcome

    monkeypatch.setattr(InThisProcess, "encode", crashing)
    assert sorted(library.fill("a.jpg", "b.jpg", "c.jpg")) == ["a.jpg", "c.jpg"]
    assert [it.reason for it in library.index(before=pytest.fail).skipped] == ["It crashed the decoder."]


def test_huge_scans_come_last_and_share_the_pixel_budget(library, monkeypatch):
    for number in range(3):
        Image.new("1", (6000, 6000 + number), number % 2).save(library.folder / f"scan{number}.png")
    library.put("small.jpg", 0)
    rounds = []

    def noting(self, jobs, sizes, at_once):
        rounds.append((len(jobs), at_once))
        return enumerate(map(encode_file, jobs))

    monkeypatch.setattr(InThisProcess, "encode", noting)
    monkeypatch.setattr(update, "SHARED_PIXELS", 80_000_000)
    assert library.index(library.folder).encoded == 4
    assert rounds == [(4, 4), (3, 2)]
