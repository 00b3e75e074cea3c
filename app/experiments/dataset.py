"""Labelled folders as an experiment sees them: pictures, classes and random splits."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from app.experiments.protocol import Protocol, Unsuitable
from app.experiments.report import progress
from indexer.media import MediaError, read_picture
from indexer.sync.sources import SourceFile, labelled_files
from models.arrays import Bytes, Ints
from models.words.pyramid import small_grey

# Pictures are decoded no longer than this, which is more than any feature looks at.
SIDE = 640
# Training images for each class in the papers' Scene-15 experiments.
USUAL_TRAINING = 100


@dataclass(frozen=True)
class Split:
    train: Ints
    test: Ints


@dataclass(frozen=True)
class Dataset:
    """N small grey `pictures`, whose (N,) `labels` are positions in `classes`."""

    pictures: list[Bytes]
    labels: Ints
    classes: list[str]

    @classmethod
    def read(cls, folders: Sequence[Path]) -> Self:
        """Pool the labelled images of the folders."""
        found = {
            each.file.resolve(): each for folder in folders for each in labelled_files(folder) if each.label
        }
        read = [(str(each.label), small_grey(pixels)) for each, pixels in read_pixels(list(found.values()))]
        if not read:
            raise Unsuitable(
                "No labelled image was found. Give each class a sub-folder, or add a manifest.csv."
            )
        classes, labels = np.unique([label for label, _ in read], return_inverse=True)
        return cls([picture for _, picture in read], labels, classes.tolist())

    def splits(self, training: int | None, protocol: Protocol) -> list[Split]:
        """For each repeat, `training` random images of each class to train on, and the rest to test."""
        if len(self.classes) < 2:
            raise Unsuitable(f"Every image is labelled {self.classes[0]!r}: two classes or more are needed.")
        sizes = np.bincount(self.labels)
        training = training or int(np.clip(sizes.min() // 2, 1, USUAL_TRAINING))
        if training >= sizes.min():
            raise Unsuitable(
                f"Training on {training} of each class leaves nothing to test in "
                f"{self.classes[sizes.argmin()]!r}, which has {sizes.min()}."
            )
        turns = [turns_in_class(self.labels, protocol.seed + repeat) for repeat in range(protocol.repeats)]
        return [Split(np.flatnonzero(turn < training), np.flatnonzero(turn >= training)) for turn in turns]

    def describe(self, *splits: Split) -> str:
        training = ", ".join(str(len(split.train) // len(self.classes)) for split in splits)
        return f"{len(self.labels):,} images in {len(self.classes)} classes, {training} of each for training"


def turns_in_class(labels: Ints, seed: int) -> Ints:
    """Each image's place in a random order of its own class."""
    rng = np.random.default_rng(seed)
    turns = np.empty_like(labels)
    for label, size in enumerate(np.bincount(labels)):
        turns[labels == label] = rng.permutation(size)
    return turns


def read_pixels(files: Sequence[SourceFile]) -> Iterator[tuple[SourceFile, Bytes]]:
    """Each readable file with its picture, in order of path. The others are named on standard error."""
    for source in progress(sorted(files, key=lambda source: source.file), "Reading"):
        try:
            with source.file.open("rb") as file:
                pixels = read_picture(file, SIDE).pixels
        except (MediaError, OSError) as error:
            print(f"Skipped {source.file}: {error}", file=sys.stderr)
        else:
            yield source, pixels
