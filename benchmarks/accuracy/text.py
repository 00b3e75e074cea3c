"""Search by description, classes without training and places beyond the collection: accuracy, speed and scale."""

import random
import shutil
import subprocess
import time
from contextlib import contextmanager, suppress
from statistics import median

import httpx
import numpy as np
import psutil

from app.answers.engine import Engine
from app.evaluate.asking import ask_all, query_files
from app.evaluate.search import evaluate_sentences
from app.evaluate.sentences import query_sentences
from app.retrieval.search import SearchOptions
from app.upkeep.indexing import IndexRequest, index
from app.upkeep.passes import run_passes
from benchmarks.peers import SCRIPTS
from benchmarks.scale.gauges import own_memory_mb, timed
from benchmarks.scale.text import scale
from benchmarks.sets import parser, print_table
from benchmarks.speed.side_by_side import ENVIRONMENT, running
from indexer.catalogue.collection import Collection, ModelChoice
from indexer.progress import no_progress
from tests.running import ask, free_port, serving, wait_until

PEER = SCRIPTS / "siglip.py"
PASS_PHOTOS, TIMED_QUERIES, BLOCK = 120, 60, 10


def with_text(arguments, name):
    request = IndexRequest(
        arguments.collections / name, [arguments.data / name / "database"], model=ModelChoice(text=True)
    )
    index(request)
    run_passes(request)
    return Engine(Collection(request.root))


def flickr(arguments):
    sentences = query_sentences(arguments.data / "flickr" / "query")
    figures = evaluate_sentences(with_text(arguments, "flickr"), sentences, SearchOptions()).figures["all"]
    yield from ((f"flickr, recall@{k}", 100 * figures[f"recall_at_{k}"]) for k in (1, 5, 10))


def caltech(arguments):
    """Each query chooses among all the names, and then among all but its own."""
    engine, files = with_text(arguments, "caltech"), query_files(arguments.data / "caltech" / "query")
    names = sorted({it.label for it in files})

    def judge(source, query):
        [best] = engine.classify(query, 1, names).predictions
        [wrong] = engine.classify(query, 1, [it for it in names if it != source.label]).predictions
        return best.label == source.label, best.probability > 0.5, wrong.probability > 0.5

    shares = 100 * np.mean(list(ask_all(engine, files, judge, no_progress).judged.values()), axis=0)
    yield from zip(("caltech, named right", "with over 0.5", "over 0.5 for a wrong one"), shares, strict=True)


def second_pass(arguments):
    """Of the same photos, on every core. Neither time includes loading the model."""
    folder, root = arguments.collections / "pass-photos", arguments.collections / "pass"
    shutil.rmtree(root, ignore_errors=True)
    folder.mkdir(parents=True, exist_ok=True)
    for file in sorted((arguments.data / "flickr" / "database").glob("*.jpg"))[:PASS_PHOTOS]:
        shutil.copy(file, folder)
    request, moments = IndexRequest(root, [folder], model=ModelChoice(text=True)), []
    index(request)
    run_passes(request, lambda _, done=0, total=0: moments.append((time.perf_counter(), done)))
    (began, first), *_ = counted = [it for it in moments if it[1]]
    ended = moments[moments.index(counted[-1]) + 1][0]  # once the last vectors are searchable
    yield "second pass, pictures a second", (PASS_PHOTOS - first) / (ended - began)
    line = [arguments.peer_python, PEER, "index", folder, arguments.collections / "text-peer"]
    yield "the peer's", float(subprocess.check_output(line, env=ENVIRONMENT | {"HF_HUB_OFFLINE": "1"}))


def queries(arguments):
    """The two take turns in blocks, so that a noisy spell falls on both. It needs a run of `second_pass`."""
    root = with_text(arguments, "flickr").collection.root
    texts = [it.text for it in query_sentences(arguments.data / "flickr" / "query")[:TIMED_QUERIES]]
    times = [], []
    with serving("--collection", root) as ours, _peer_serving(arguments) as (theirs, peer):
        for start in range(0, len(texts), BLOCK):
            for client, taken in zip((ours, theirs), times, strict=True):
                time.sleep(0.3)  # for the other's threads to stop spinning
                taken += [timed(_find, client, text)[0] for text in texts[start : start + BLOCK]]
        yield from zip(("text query, median ms", "the peer's"), map(median, times), strict=True)
        yield "the server's own memory, MB", own_memory_mb(ours.process.pid)
        yield "the peer's", own_memory_mb(peer.pid)
        for file in sorted((arguments.data / "world" / "query").rglob("*.jpg"))[:10]:
            ask(ours, "analyze", file, text="at night")
        yield "ours once it has steered, named and placed, MB", own_memory_mb(ours.process.pid)
        yield "with its mapped files", psutil.Process(ours.process.pid).memory_info().rss >> 20


def by_picture(arguments):
    """Two servers of one collection, with text on and off, take turns."""
    root, copy = with_text(arguments, "flickr").collection.root, arguments.collections / "flickr-no-text"
    shutil.copytree(root, copy, dirs_exist_ok=True)
    files = random.Random(0).sample(
        sorted((arguments.data / "world" / "query").rglob("*.jpg")), TIMED_QUERIES
    )
    with serving("--collection", root) as on, serving("--collection", copy, "--no-text") as off:
        wait_until(lambda: not list(copy.glob("derived/textpart-*")))
        _find(on, "a photo")
        times = np.array([[timed(ask, it, "search", file)[0] for it in (on, off)] for file in files])
    yield from zip(("search by picture, median ms", "with --no-text"), np.median(times, axis=0), strict=True)


def _find(client, text):
    return client.get("/api/search", params={"text": text}).raise_for_status().json()


@contextmanager
def _peer_serving(arguments):
    port = free_port()
    line = [arguments.peer_python, PEER, "serve", arguments.collections / "text-peer", str(port)]
    with running(line) as process, httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60) as client:

        def answers():
            with suppress(httpx.ConnectError):
                return _find(client, "a photo")

        wait_until(answers)
        yield client, process


def at_scale(arguments):
    engine = with_text(arguments, "flickr")
    texts = [it.text for it in query_sentences(arguments.data / "flickr" / "query")[:TIMED_QUERIES]]
    yield from scale(engine, arguments.collections / "text-scale", arguments.size, texts)


def main():
    parts = {it.__name__: it for it in (flickr, caltech, second_pass, queries, by_picture, at_scale)}
    options = parser(__doc__)
    options.add_argument("peer_python", help="the Python of the peer's environment")
    options.add_argument("--size", type=int, default=100_000, help="images, at scale")
    options.add_argument("--only", nargs="+", choices=parts, default=parts)
    arguments = options.parse_args()
    print_table(["", "Figure"], (row for name in arguments.only for row in parts[name](arguments)))


if __name__ == "__main__":
    main()
