"""Killing the indexer, the server, backups, restores, migrations and clearing at random, to see that nothing is lost.

After each kill the collection must open and pass `check`, every image must have its id, and every write that
the server acknowledged must be there. Now and then a run may finish, and must encode only what is missing.
"""

import hashlib
import io
import itertools
import json
import multiprocessing
import os
import random
import shutil
import socket
import sys
import tarfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from multiprocessing.process import BaseProcess
from pathlib import Path

import httpx
from PIL import Image

from app.cli import main as lookalike
from indexer.catalogue.collection import Collection
from indexer.catalogue.records import Record
from indexer.filters import store as filtered
from indexer.filters.filters import EVERYTHING
from indexer.maintenance.check import check
from tests.clearing_kills import ClearingTrial

TOKEN = "kills-token"
# What the indexer prints as it begins each stage. A kill falls within `LONGEST_DELAY_S` of one, or of a commit.
STAGES = ("Comparing", "Encoding", "a commit", "Building")
LONGEST_DELAY_S = 0.25
# The same for jobs that are over in moments.
SHORT_DELAY_S = 0.04
FORMAT_1 = Path(__file__).parent / "indexer" / "catalogue" / "format_1" / "sift.tar.xz"
# Forking from a process that has loaded these spares each victim seconds of imports.
PRELOADED = [
    "app.cli.commands",
    "app.upkeep.indexing",
    "app.answers.derivations",
    "app.http.launch",
    "indexer.sync.plan_writer",
    "sklearn.cluster",
]

Upload = tuple[str, str | None] | None
"""An uploaded image's hash and label, or None once it is deleted."""


class Trial:
    def __init__(self, home: Path, seed: int) -> None:
        self.chance = random.Random(seed)
        self.folder, self.root, self.log = home / "photos", home / "collection", home / "log"
        self.backup = home / "backup"
        self.names = (self.folder / f"class{number % 3}" / f"{number}.jpg" for number in itertools.count())
        self.ids: dict[str, int] = {}
        self.uploads: dict[str, set[Upload]] = {}
        """What each key may hold: two things only while a write is unanswered."""
        self.tally: Counter[str] = Counter()
        for _ in range(8):
            self._add_file()
        self._start("index", self.folder).join()
        self._verify()

    def kill_indexer(self) -> None:
        """A run that ends before its moment does not count."""
        while True:
            self._change_folder()
            stage, revision = self.chance.choice(STAGES), self._revision()
            process = self._start("index", "--workers", 1, "--allow-removal")
            while process.is_alive() and stage not in self.log.read_text():
                if stage == "a commit" and self._revision() != revision:
                    break
                time.sleep(0.002)
            killed = self._kill(process)
            self._verify()
            if killed:
                self.tally["indexers killed"] += 1
                return

    def kill_server(self) -> None:
        with socket.create_server(("127.0.0.1", 0)) as spare:
            port = spare.getsockname()[1]
        process, answered = self._start("serve", "--port", port, "--token", TOKEN), threading.Event()
        headers = {"Authorization": f"Bearer {TOKEN}"}
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", headers=headers, timeout=60) as client:
            while "Serving" not in self.log.read_text():
                _require(process.is_alive(), self.log.read_text())
                time.sleep(0.01)
            chance = random.Random(self.chance.random())
            killer = threading.Thread(target=lambda: answered.wait() and self._kill(process))
            killer.start()
            try:
                with suppress(httpx.TransportError):
                    while True:
                        self._write(client, chance)
                        answered.set()
            finally:
                answered.set()
                killer.join()
        self.tally["servers killed"] += 1
        self._verify()

    def kill_backup(self) -> None:
        """What it leaves must be the last backup or the new one, and the next run must finish it."""
        before = self._images(self.backup)
        self._cut_short("Copying the catalogue", "backup", self.backup)
        _require(
            self._images(self.backup) in (before, self._images(self.root)),
            "the backup is neither old nor new",
        )
        self._finish("backup", self.backup)
        _require(
            self._images(self.backup) == self._images(self.root), "the backup differs from the collection"
        )
        self.tally["backups killed"] += 1

    def kill_restore(self) -> None:
        self._finish("backup", self.backup)
        self._cut_short("Copying the catalogue", "restore", self.backup)
        self._finish("restore", self.backup)
        _require(
            self._images(self.root) == self._images(self.backup), "the collection differs from its backup"
        )
        for replaced in self.root.glob("replaced-*"):
            shutil.rmtree(replaced)
        self._verify()
        self.tally["restores killed"] += 1

    def kill_migration(self) -> None:
        """Of a collection that the first release wrote, as soon as its transaction may have begun."""
        old = self.root.with_name("old")
        shutil.rmtree(old, ignore_errors=True)
        with tarfile.open(FORMAT_1) as archive:
            archive.extractall(old, filter="data")
        (lock := old / "collection" / ".write.lock").unlink(missing_ok=True)
        process = self._start("info", root=old / "collection")
        while process.is_alive() and not lock.exists():
            time.sleep(0.0005)
        self._kill(process, SHORT_DELAY_S)
        said = [(it["id"], it["label"]) for it in json.loads((old / "said.json").read_text())["images"]]
        _require(
            [(it.id, it.label) for it in self._images(old / "collection")] == said,
            "a migration lost something",
        )
        self.tally["migrations killed"] += 1

    def _cut_short(self, stage: str, *arguments: object) -> None:
        """A run that ends before its moment does not count."""
        while True:
            process = self._start(*arguments)
            while process.is_alive() and stage not in self.log.read_text():
                time.sleep(0.0005)
            if self._kill(process, SHORT_DELAY_S):
                return

    def _finish(self, *arguments: object) -> None:
        process = self._start(*arguments)
        process.join()
        _require(process.exitcode == 0, self.log.read_text())

    def _images(self, root: Path) -> list[Record]:
        """Of a collection that must be sound, if it is there."""
        if not Collection.exists(root):
            return []
        collection = Collection(root)
        problems = check(collection).problems
        _require(not problems, " ".join(problems))
        return filtered.page(collection.catalogue, EVERYTHING, -1)

    def kill_clearing(self) -> None:
        """Both `duplicates --move-to` and `--put-back`."""
        self.tally += self._clearing.round()

    @cached_property
    def _clearing(self) -> ClearingTrial:
        return ClearingTrial(self.folder.parent, self.chance.getrandbits(32), other_drive=None)

    def finish_a_run(self) -> None:
        on_disk = self._on_disk()
        catalogue = Collection(self.root).catalogue
        stored = {row[0] for row in catalogue.execute("SELECT hash FROM contents")}
        self._start("index", "--allow-removal", "--json").join()
        summary = json.loads(self.log.read_text().splitlines()[-1])
        _require(summary["encoded"] == len(set(on_disk.values()) - stored), "finished work was done again")
        shown = {self.folder / it.path: it.content for it in self._verify() if it.folder}
        _require(shown == on_disk, "the collection differs from the folder")
        self.tally["runs resumed"] += 1

    def _verify(self) -> list[Record]:
        images = self._images(self.root)
        shown = {it.content: it.id for it in images if it.folder}
        _require(
            all(self.ids.setdefault(content, id_) == id_ for content, id_ in shown.items()), "an id changed"
        )
        # Of files that exchange names, one at a time waits out of sight for its turn.
        _require(len(self.ids.keys() & self._on_disk().values() - shown.keys()) <= 1, "images were lost")
        kept = {it.external_id: (it.content, it.label) for it in images if not it.folder}
        for key, possible in self.uploads.items():
            _require(kept.get(key) in possible, f"an acknowledged write to {key} was lost")
            self.uploads[key] = {kept.get(key)}
        return images

    def _write(self, client: httpx.Client, chance: random.Random) -> None:
        key, label = f"key{chance.randrange(6)}", f"class{chance.randrange(3)}"
        (before,) = self.uploads.setdefault(key, {None})
        request: Callable[[str], httpx.Response]
        after: Upload
        if before is None or chance.random() < 0.2:
            data = _picture(chance)
            after = _hash(data), label
            request = lambda url: client.put(url, params={"label": label}, files={"file": data})  # noqa: E731
        elif chance.random() < 0.8:
            after, request = (before[0], label), lambda url: client.patch(url, json={"label": label})
        else:
            after, request = None, client.delete
        self.uploads[key].add(after)
        request(f"/api/external/{key}").raise_for_status()
        self.uploads[key] = {after}
        self.tally["writes acknowledged"] += 1

    def _change_folder(self) -> None:
        """Renumber some files along a chain, remove one, and add others."""
        removed, *chain = self.chance.sample(sorted(self._on_disk()), 5)
        for target, source in itertools.pairwise([next(self.names), *chain]):
            source.rename(target)
        removed.unlink()
        for _ in range(2 if len(self._on_disk()) < 20 else 1):
            self._add_file()

    def _add_file(self) -> None:
        file = next(self.names)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(_picture(self.chance))

    def _on_disk(self) -> dict[Path, str]:
        return {file: _hash(file.read_bytes()) for file in self.folder.rglob("*.jpg")}

    def _revision(self) -> int:
        return Collection(self.root).catalogue.revision()

    def _start(self, *arguments: object, root: Path | None = None) -> BaseProcess:
        self.log.write_text("")
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(PRELOADED)
        process = context.Process(
            target=_run, args=([*arguments, "--collection", root or self.root], self.log)
        )
        process.start()
        return process

    def _kill(self, process: BaseProcess, longest_delay_s: float = LONGEST_DELAY_S) -> bool:
        time.sleep(longest_delay_s * self.chance.random() ** 2)  # most writes follow their cue closely
        process.kill()
        process.join()
        _require(process.exitcode in (0, -9), self.log.read_text())
        return process.exitcode != 0


def run(home: Path, kills: int, seed: int = 0) -> Counter[str]:
    """Raises AssertionError at the first loss."""
    trial = Trial(home, seed)
    victims = [trial.kill_indexer, trial.kill_indexer, trial.kill_server, trial.kill_backup]
    victims += [
        trial.kill_indexer,
        trial.kill_server,
        trial.kill_restore,
        trial.kill_migration,
        trial.kill_clearing,
    ]
    for number, kill in zip(range(1, kills + 1), itertools.cycle(victims), strict=False):
        kill()
        if number % 10 == 0 or number == kills:
            trial.finish_a_run()
    return trial.tally


def _run(arguments: list[object], log: Path) -> None:
    with log.open("a") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    sys.argv[1:] = map(str, arguments)
    lookalike()


def _picture(chance: random.Random) -> bytes:
    file = io.BytesIO()
    Image.frombytes("RGB", (12, 9), chance.randbytes(324)).resize((128, 96)).save(file, "JPEG")
    return file.getvalue()


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _require(condition: bool, fault: str) -> None:
    if not condition:
        raise AssertionError(fault)
