"""A folder of copies on which `duplicates --move-to` and `--put-back` are killed between their steps."""

import io
import multiprocessing
import os
import random
import signal
import sys
from collections import Counter
from pathlib import Path

from PIL import Image

from app.cli import main as lookalike
from indexer.catalogue import edits
from indexer.catalogue.collection import Collection
from indexer.description import Description
from indexer.filters import store as filtered
from indexer.filters.filters import EVERYTHING
from indexer.maintenance.check import check

PHOTOS = 3
# A victim dies just before one of these, which between them part all the steps of a move.
STEPS = {"open", "os.rename", "os.remove", "os.mkdir", "os.rmdir", "os.utime", "shutil.copyfile"}
# About how many of those a whole run takes among the user's files.
MOST_STEPS = 30 * PHOTOS
PRELOADED = [
    "app.cli.commands",
    "app.duplicates.clearing",
    "app.answers.derivations",
    "indexer.sync.plan_writer",
]


class ClearingTrial:
    def __init__(self, home: Path, seed: int, other_drive: Path | None) -> None:
        self.chance = random.Random(seed)
        self.folder, self.root = home / "own photos", home / "own collection"
        self.moved = (other_drive or home) / "moved copies"
        self.files: dict[str, bytes] = {}
        for number in range(PHOTOS):
            picture = io.BytesIO()
            Image.frombytes("RGB", (12, 9), self.chance.randbytes(324)).resize((128, 96)).save(
                picture, "JPEG"
            )
            for name in (f"DCIM/{number}.jpg", f"Backup/{number}.jpg"):
                self.files |= {
                    name: picture.getvalue(),
                    f"{name}.xmp": b"<x:xmpmeta xmlns:x='adobe:ns:meta/'/>",
                }
        for name, data in self.files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_bytes(data)
        self._run("index", self.folder, "--workers", 1)
        for path, (image_id, _) in self._images().items():
            if path.startswith("Backup"):
                edits.correct(
                    Collection(self.root), image_id, Description(external_id=path), ("external_id",)
                )
        self.before = self._images()

    def round(self) -> Counter[str]:
        """A run that ends before its moment does not count."""
        tally = Counter({"moves killed": int(self._kill("--move-to"))})
        if self.chance.random() < 0.7:  # or else a half-done move is put back
            self._run("duplicates", "--move-to", self.moved)
            kept = {name: data for name, data in self.files.items() if name.startswith("DCIM")}
            assert _files_in(self.folder) == kept, "the copies were not all moved"
            expected = {
                it: (self.before[it][0], it.replace("DCIM", "Backup")) for it in kept if it in self.before
            }
            assert self._images() == expected, "the kept files did not inherit"
        self.moved.mkdir(exist_ok=True)
        tally["put-backs killed"] += self._kill("--put-back")
        self._run("duplicates", "--put-back", self.moved)
        assert (_files_in(self.folder), _files_in(self.moved)) == (self.files, {}), "not all was put back"
        assert self._images() == self.before, "an id or a correction changed"
        return tally

    def _kill(self, option: str) -> bool:
        killed = self._run("duplicates", option, self.moved, steps=self.chance.randrange(1, MOST_STEPS))
        at_home, moved = _files_in(self.folder), _files_in(self.moved)
        for name, data in self.files.items():
            assert at_home.get(name, moved.get(name) if name.startswith("Backup") else None) == data, (
                f"{name} is lost"
            )
        assert not check(Collection(self.root)).problems
        return killed

    def _run(self, *arguments: object, steps: int = 0) -> bool:
        """Whether it was killed."""
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(PRELOADED)
        line = [*arguments, "--collection", self.root]
        process = context.Process(target=_victim, args=(line, steps, (str(self.folder), str(self.moved))))
        process.start()
        process.join()
        assert process.exitcode in (0, -signal.SIGKILL), f"{line} failed"
        return process.exitcode != 0

    def _images(self) -> dict[str, tuple[int, str | None]]:
        images = filtered.page(Collection(self.root).catalogue, EVERYTHING, -1)
        return {it.path: (it.id, it.external_id) for it in images}


def run(home: Path, kills: int, seed: int = 0, other_drive: Path | None = None) -> Counter[str]:
    """Raises AssertionError at the first loss."""
    trial, tally = ClearingTrial(home, seed, other_drive), Counter[str]()
    while tally.total() < kills:
        tally += trial.round()
    return tally


def _victim(arguments: list[object], steps: int, places: tuple[str, ...]) -> None:
    """It kills itself after so many steps in these places: a run is too short for a timer to find them all."""

    def count(event: str, details: tuple[object, ...]) -> None:
        nonlocal steps
        if event in STEPS and str(details[0]).startswith(places) and (steps := steps - 1) == 0:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(count)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    sys.argv[1:] = map(str, arguments)
    lookalike()


def _files_in(folder: Path) -> dict[str, bytes]:
    return {it.relative_to(folder).as_posix(): it.read_bytes() for it in folder.rglob("*") if it.is_file()}
