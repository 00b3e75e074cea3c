"""Folders as people keep them, made from the real sets: some are classes, and most are not."""

import csv
import random
from dataclasses import dataclass, field
from pathlib import Path

from PIL import Image

from tests.samples.edits import crop

JUNK = ["DCIM/100APPLE", "2018/07", "old laptop"]


@dataclass(frozen=True)
class FolderPlan:
    """By folder, the photos of `junk` and of real `classes`. The rest are queries.

    `unseen` photos are like those in the junk, and `members` has those of each class.
    """

    junk: dict[str, list[Path]]
    unseen: list[Path]
    classes: dict[str, list[Path]] = field(default_factory=dict)
    members: dict[str, list[Path]] = field(default_factory=dict)
    burst: int = 0
    """The near-identical shots that go with each photo of the junk."""

    def write(self, target):
        chance = random.Random(0)
        for folder, files in (self.junk | self.classes).items():
            (target / folder).mkdir(parents=True)
            for number, file in enumerate(files):
                (target / folder / f"{number}.jpg").symlink_to(file.resolve())
                for shot in range(self.burst * (folder in self.junk)):
                    picture = crop(Image.open(file).convert("RGB"), chance, 0.8)
                    picture.save(target / folder / f"{number}-{shot}.jpg")
        return target


def by_label(folder):
    found = {}
    with (folder / "manifest.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            found.setdefault(row.get("label"), []).append(folder / row["path"])
    return found


def photos(folder):
    return sorted(file for files in by_label(folder).values() for file in files)


def some(files, count=100):
    """Evenly spaced."""
    return files[:: max(1, len(files) // count)][:count]


def dealt(files, folders=JUNK):
    """At random."""
    return in_runs(random.Random(0).sample(files, len(files)), folders)


def in_runs(files, folders=JUNK):
    """In order, as a camera fills folders, so that an outing's photos stay together."""
    ends = [len(files) * number // len(folders) for number in range(len(folders) + 1)]
    return {folder: files[start:end] for folder, start, end in zip(folders, ends, ends[1:], strict=False)}


def days(count):
    return [f"2018/{number:03}" for number in range(count)]


def layouts(data):
    """By name."""
    holidays, world, london, covers, flickr = (
        photos(data / name / "database") for name in ("holidays", "world", "london", "covers", "flickr")
    )
    more_holidays, more_world, more_london, snapshots = (
        photos(data / name / "query") for name in ("holidays", "world", "london", "covers")
    )
    classes, members = (
        {str(number): files for number, (_, files) in enumerate(sorted(by_label(folder).items())[::4])}
        for folder in (data / "caltech" / "database", data / "caltech" / "query")
    )
    unsorted = {"unsorted": [file for files in members.values() for file in files[:8]]}
    sources = dict(zip(JUNK, (holidays, world[:200], flickr[:200]), strict=True))
    return {
        "holidays in one folder": FolderPlan({JUNK[0]: holidays}, more_holidays),
        "holidays, dealt into three": FolderPlan(dealt(holidays), more_holidays),
        "holidays, each scene kept together": FolderPlan(in_runs(holidays), more_holidays),
        "bursts of four": FolderPlan(dealt(world[:150:5]), more_world, burst=3),
        "covers, dealt into three": FolderPlan(dealt(covers), snapshots),
        "streets, dealt into three": FolderPlan(dealt(london[:300]), more_london[:150]),
        "streets, each drive kept together": FolderPlan(in_runs(london[:300]), more_london[:150]),
        "three people's photos, a folder each": FolderPlan(
            sources, more_holidays + more_world + flickr[200:400]
        ),
        "100 days": FolderPlan(in_runs(world[:400], days(100)), more_world),
        "510 days": FolderPlan(in_runs(world, days(510)), more_world),
        "nine numbered classes and one junk folder": FolderPlan(
            {JUNK[0]: holidays}, more_holidays, classes, members
        ),
        "the same, and three": FolderPlan(in_runs(holidays), more_holidays, classes, members),
        "the same, and more of their kinds unsorted": FolderPlan(
            unsorted, [], classes, {name: files[8:] for name, files in members.items()}
        ),
    }
