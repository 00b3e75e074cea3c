"""Lookalike and its peers side by side, each as a whole process with its defaults.

Lookalike's indexing includes its `--passes`, and its searches use them. They choose the peer too: the backbone
for none, SigLIP 2 for text, and SigLIP 2 with RapidOCR for both, where a tenth of the pictures are receipts.
"""

import os
import random
import shutil
import statistics
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

import httpx
import numpy as np
import psutil
from PIL import Image, ImageOps

from app.evaluate.asking import query_files
from benchmarks.peers import SCRIPTS
from benchmarks.sets import parser, print_table
from indexer.passes.runner import DEFAULTS_VARIABLE
from indexer.passes.siglip import SIGLIP
from indexer.passes.siglip.model import TextModel
from indexer.threads import THREAD_COUNTS, usable_cores
from models.presets.preset import DEFAULT_PRESET, PRESETS
from tests.running import free_port

SETS = ["holidays", "ukbench", "oxford", "covers", "world", "london"]
WEB_SIDE, LARGE_PIXELS = 800, 12_000_000
SIGLIP_NAME = "google/siglip2-base-patch16-224"
# No product may inherit this process's limits, and the peer need not ask the hub about its cached model.
ENVIRONMENT = {key: value for key, value in os.environ.items() if key not in THREAD_COUNTS}


@dataclass(frozen=True)
class Lookalike:
    name: str
    python: str
    features: str

    def index(self, folder, directory):
        return [
            self.python,
            "-m",
            "app",
            "index",
            folder,
            "--collection",
            directory,
            "--features",
            self.features,
        ]

    def serve(self, directory, port):
        return [self.python, "-m", "app", "serve", "--collection", directory, "--port", str(port)]


@dataclass(frozen=True)
class Peer:
    """`model` is in the terms of the `script`."""

    name: str
    python: str
    script: Path
    model: str | Path
    indexing: str = "index"

    def index(self, folder, directory):
        return [self.python, self.script, self.indexing, self.model, folder, directory]

    def serve(self, directory, port):
        return [self.python, self.script, "serve", self.model, directory, str(port)]


def enlarged(sources, folder, large):
    """The sets' photos are small. Enlarged, and given a sensor's grain, they cost what real ones do to decode."""
    folder.mkdir(parents=True, exist_ok=True)
    grain = np.random.default_rng(0).integers(-4, 5, (500, 500, 1), np.int16)

    def make(numbered):
        file = folder / f"{numbered[0]:05}.jpg"
        if not file.exists():
            picture = Image.open(numbered[1]).convert("RGB")
            side = (
                round(max(picture.size) * (LARGE_PIXELS / picture.width / picture.height) ** 0.5)
                if large
                else max(WEB_SIDE, *picture.size)
            )
            pixels = np.asarray(ImageOps.contain(picture, (side, side)))
            tiled = np.tile(grain, (side // 500 + 1, side // 500 + 1, 1))[
                : pixels.shape[0], : pixels.shape[1]
            ]
            Image.fromarray((pixels + tiled).clip(0, 255).astype(np.uint8)).save(
                file, quality=92 if large else 85
            )
        return file

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(make, enumerate(sources)))


@contextmanager
def running(command):
    """The process, with `peak_mb`: the most memory that it and its children held, shared pages counted once."""
    process = psutil.Popen(
        command,
        env=ENVIRONMENT | {"HF_HUB_OFFLINE": "1"},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    process.peak_mb, done = 0, threading.Event()

    def watch():
        while not done.wait(2):
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                process.peak_mb = max(process.peak_mb, sum(it.memory_full_info().pss for it in family) / 1e6)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield process
    finally:
        done.set()
        with suppress(psutil.Error):
            process.terminate()
            process.wait()


def time_index(product, files, directory):
    shutil.rmtree(directory, ignore_errors=True)
    start = time.perf_counter()
    with running(product.index(files[0].parent, directory)) as process:
        assert process.wait() == 0, f"{product.name} failed to index"
    return len(files) / (time.perf_counter() - start), process.peak_mb


@contextmanager
def serving(product, directory, photo):
    """A function that times a search, the seconds to the first answer, and the process."""
    port = free_port()
    with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120) as client:

        def search(data):
            asked = time.perf_counter()
            client.post("/api/search", files={"file": ("query.jpg", data)}).raise_for_status()
            return 1000 * (time.perf_counter() - asked)

        start = time.perf_counter()
        with running(product.serve(directory, port)) as process:
            while True:
                assert process.poll() is None, f"{product.name} failed to serve"
                with suppress(httpx.ConnectError):
                    search(photo)
                    break
                time.sleep(0.03)
            yield search, time.perf_counter() - start, process


def time_searches(products, directories, queries):
    """They take turns in blocks, so that a noisy spell falls on all."""
    everything = [data for kind in queries.values() for data in kind]
    with ExitStack() as stack:
        each = zip(products, directories, strict=True)
        servers = [stack.enter_context(serving(*it, everything[0])) for it in each]
        yield "start to first answer, s", [it[1] for it in servers], False
        for kind, photos in queries.items():
            times = [[] for _ in servers]
            for start in range(0, len(photos), 20):
                for (search, *_), taken in zip(servers, times, strict=True):
                    time.sleep(0.3)  # for the others' threads to stop spinning
                    taken += map(search, photos[start : start + 20])
            yield f"search {kind}, median ms", [statistics.median(it) for it in times], False
            yield f"search {kind}, 95th percentile ms", [np.quantile(it, 0.95) for it in times], False
        seconds = [0] * len(servers)
        for half in (everything[::2], everything[1::2]):
            for side, (search, *_) in enumerate(servers):
                start = time.perf_counter()
                with ThreadPoolExecutor(16) as clients:
                    list(clients.map(search, half))
                seconds[side] += time.perf_counter() - start
        yield "searches a second, 16 clients", [len(everything) / it for it in seconds], True
        yield "server's peak memory, MB", [it[2].peak_mb for it in servers], False


def installed_mb(python):
    prefix = subprocess.run(
        [python, "-c", "import sys; print(sys.prefix)"], capture_output=True, text=True
    ).stdout
    files = (it for it in Path(prefix.strip()).rglob("*") if it.is_file() and it.suffix != ".pyc")
    return sum(file.stat().st_size for file in files) / 1e6


def has_vnni():
    return "vnni" in Path("/proc/cpuinfo").read_text()


def products_of(arguments, work):
    """Lookalike comes first, since the int8 peer borrows the model of its collection."""
    ours = Lookalike(arguments.features, arguments.python, arguments.features)
    model = SIGLIP_NAME if "text" in arguments.passes else PRESETS[arguments.features].backbone
    indexing = "index-and-read" if "ocr" in arguments.passes else "index"
    peers = {
        "transformers": Peer(
            Path(model).name, arguments.peer_python, SCRIPTS / "embedding.py", model, indexing
        ),
        "int8": Peer(f"{ours.name}-int8", ours.python, SCRIPTS / "dinov2_int8.py", work / f"{ours.name}-web"),
    }
    return [ours, *(peers[name] for name in arguments.peers)]


def answerable(data, indexed):
    """The queries that have a right answer among the indexed files."""
    found = []
    for name in SETS[:4]:
        labels = {it.label for it in query_files(data / name / "database") if it.label and it.file in indexed}
        found += [it.file for it in query_files(data / name / "query") if it.label in labels]
    return found


def measure(arguments, products, work):
    chance = random.Random(0)

    def photos(names, side, count):
        files = [file for name in names for file in sorted((arguments.data / name / side).rglob("*.jpg"))]
        return chance.sample(files, min(count, len(files)))

    web = photos(SETS, "database", arguments.web)
    if "ocr" in arguments.passes:
        receipts = cycle(photos(["receipts"], "database", len(web)))
        web[::10] = islice(receipts, len(web[::10]))
    matched = answerable(arguments.data, set(web))
    queries = {
        "with a match": chance.sample(matched, min(arguments.queries, len(matched))),
        "without": photos(["caltech"], "query", arguments.queries),
    }
    directories = [work / f"{product.name}-web" for product in products]
    for size, sources in (("web", web), ("large", web[: arguments.large])):
        if size in arguments.only:
            files = enlarged(sources, work / f"{size}-{len(sources)}", size == "large")
            rates, peaks = zip(
                *(time_index(it, files, work / f"{it.name}-{size}") for it in products), strict=True
            )
            yield f"index {len(files):,} {size} photos, a second", rates, True
            yield f"indexer's peak memory, {size} photos, MB", peaks, False
    if "search" in arguments.only:
        uploads = {
            kind: [
                it.read_bytes()
                for it in enlarged(files, work / f"{kind}-{arguments.web}-{len(files)}", False)
            ]
            for kind, files in queries.items()
        }
        yield from time_searches(products, directories, uploads)
    if "size" in arguments.only:
        yield "installed size, MB", [installed_mb(product.python) for product in products], False


def row_of(name, figures, more_is_better):
    ours, *others = map(float, figures)
    row = [name, ours]
    for theirs in others:
        row += theirs, f"{ours / theirs if more_is_better else theirs / ours:.2f}×"
    return row


def main():
    options = parser(__doc__)
    options.add_argument("peer_python", help="the Python of the peer's environment")
    options.add_argument(
        "--python", default=sys.executable, help="Lookalike's, if installed without the tests' tools"
    )
    options.add_argument("--web", type=int, default=3000, help="web-size photos to index")
    options.add_argument("--large", type=int, default=300, help="12-megapixel photos to index")
    options.add_argument("--queries", type=int, default=100, help="searches with a match, and without")
    with_backbone = [name for name, preset in PRESETS.items() if preset.backbone]
    options.add_argument("--features", choices=with_backbone, default=DEFAULT_PRESET.name)
    peers = ["transformers", "int8"]
    options.add_argument("--peers", nargs="*", choices=peers, default=peers[:1])
    options.add_argument("--passes", choices=["none", "text", "text,ocr"], default="text")
    parts = ["web", "large", "search", "size"]
    options.add_argument(
        "--only", nargs="+", choices=parts, default=parts, help="search needs an earlier run of web"
    )
    arguments = options.parse_args()
    work = arguments.collections / "speed" / arguments.passes
    ENVIRONMENT[DEFAULTS_VARIABLE] = arguments.passes
    if "text" in arguments.passes:
        TextModel()
        SIGLIP.warm_up()  # or the first server would compute its lists while it is being timed
    products = products_of(arguments, work)
    precision = subprocess.check_output([arguments.peer_python, SCRIPTS / "precision.py"], text=True).strip()
    print(f"{usable_cores()} cores, {'with' if has_vnni() else 'without'} VNNI. PyTorch runs in {precision}.")
    print(f"Lookalike has {arguments.features} features. Its passes: {arguments.passes}.\n")
    headings = ["", "Lookalike", *(it for peer in arguments.peers for it in (peer, "Better by"))]
    print_table(headings, (row_of(*it) for it in measure(arguments, products, work)))


if __name__ == "__main__":
    main()
