"""Generated encodings that follow the statistics of real ones, and a collection that hides real sets among them."""

import hashlib
import json
import math
from pathlib import Path

import cv2
import numpy as np

from indexer.annotations import Annotations
from indexer.catalogue import contents
from indexer.catalogue.collection import Collection, ModelChoice
from indexer.catalogue.folders import FolderOptions, remember
from indexer.encoding.encoder import Appearance, Content, Encoding, Frame
from indexer.filters import store as filtered
from indexer.passes import runner
from indexer.passes.ocr import OCR
from indexer.passes.ocr import store as lines
from indexer.passes.siglip import SIGLIP
from indexer.passes.siglip import store as text_vectors
from models.arrays import unit
from models.features.keypoints import Keypoints
from models.features.patches import Patches
from models.words.codebook import Codebook

# The real pictures' shares in a distractor's features. Their squares sum to one, which keeps the covariance.
SHARES = unit(np.array([7, 5, 2, -2, 2, -2, 2, -2], np.float32))
# Descriptors are crossed within one of so many visual words.
KINDS = 4096
# Of a text vector's offset from the mean, the part that is a real picture's. The rest is drawn.
INHERITED = 0.8
SHELVES = 50
TAGS = 20
# One distractor in so many has words in it.
WITH_WORDS = 10
FILES_A_SKU = 4
FILES_A_FOLDER = 1000
FOLDER = Path("/generated")
_BATCH = 500


class Distractors:
    """Each is bred from real pictures, and is a copy of none.

    Its features and SigLIP vectors mix eight pictures', and its patches the first two's. Its keypoints have the
    visual words of those two at shuffled places. Each descriptor takes its 16 cells from two real ones of its word.
    """

    def __init__(self, collections):
        self._records, self._real, windows = zip(
            *(each for it in collections for each in _images(it)), strict=True
        )
        features = np.stack([it.appearance.features for it in self._real])
        self._mean = features.mean(axis=0)
        self._deviations = features - self._mean
        self._mean_windows = np.mean(windows, axis=0)
        self._window_deviations = np.stack(windows) - self._mean_windows

        sample = np.concatenate([it.keypoints[::50].descriptors for it in self._real])
        codebook = Codebook.kmeans(sample, KINDS)
        self._words = [codebook.nearest(it.keypoints.descriptors)[0][:, 0] for it in self._real]
        words = np.concatenate(self._words)
        self._codes = np.concatenate([it.keypoints.codes for it in self._real])[np.argsort(words)]
        self._counts = np.bincount(words)
        self._starts = self._counts.cumsum() - self._counts

    def make(self, number):
        """The content, description and windows of the distractor with this number, the same every time."""
        random = np.random.default_rng(number)
        parents = random.integers(len(self._real), size=len(SHARES))
        features = unit(self._mean + SHARES @ self._deviations[parents])
        windows = unit(self._mean_windows + np.tensordot(SHARES, self._window_deviations[parents], 1))
        patches, keypoints = self._patches(random, *parents[:2]), self._keypoints(random, *parents[:2])
        like = self._records[parents[0]]
        thumbnail = cv2.imencode(".jpg", patches.colours)[1].tobytes()
        frame = Frame(
            Encoding(Appearance(features, patches), keypoints), thumbnail, like.width, like.height, None
        )
        given = {
            "label": like.label,
            "metadata": {"sku": str(number // FILES_A_SKU), "shelf": str(number % SHELVES)},
            "tags": [f"tag{number % TAGS}"],
            "taken_at": f"{2000 + number % 25}-{1 + number % 12:02}-15T{number % 11:02}:30:00",
        }
        if like.location:
            north, east = random.normal(0, 0.05, 2)
            given |= {"lat": like.location.lat + north, "lon": like.location.lon + east}
        name = hashlib.sha256(str(number).encode()).hexdigest()[: len(like.content)]
        return Content(name, like.size + number, "image", Annotations(), [frame]), given, windows

    def _patches(self, random, first, second):
        ours, theirs = (self._real[parent].appearance.patches for parent in (first, second))
        codes = _crossed(
            ours.codes, np.resize(theirs.codes, ours.codes.shape), _bytes(random, ours.codes.shape)
        )
        return Patches(codes, ours.colours[random.permutation(len(codes))])

    def _keypoints(self, random, first, second):
        layout = self._real[first].keypoints
        words = random.permutation(np.concatenate([self._words[first], self._words[second]]))[: len(layout)]
        members = self._starts[words] + (random.random((2, len(words))) * self._counts[words]).astype(int)
        cells = (_bytes(random, (len(words), 16)) & 1) * np.uint8(255)
        codes = _crossed(*self._codes.take(members, axis=0), np.hstack([cells, cells]))
        return Keypoints(layout.positions, layout.scales, layout.angles, codes)


def text_vectors_like(real, size):
    """So many, with the mean and covariance of the (N, D) real ones, and the row of each one's parent."""
    random = np.random.default_rng(0)
    mean, parents = real.mean(axis=0), random.integers(len(real), size=size)
    drawn = random.multivariate_normal(0 * mean, np.cov(real.T), size, method="eigh")
    return parents, unit(mean + INHERITED * (real[parents] - mean) + (1 - INHERITED**2) ** 0.5 * drawn)


def hide(targets, root):
    """A collection of the named real collections' images. What each shows is kept as its metadata."""
    collection = Collection.create(root, ModelChoice())
    catalogue = collection.catalogue
    remember(catalogue, FOLDER, FolderOptions())
    if not filtered.count(catalogue):
        with catalogue.writing():
            for name, target in targets.items():
                for it, encoding, windows in _images(target):
                    thumbnail = contents.thumbnail(target.catalogue, it.frame_id)
                    frames = [Frame(encoding, thumbnail, it.width, it.height, None)]
                    given = {"metadata": {"shows": f"{name}/{it.label}"}}
                    insert(
                        catalogue,
                        f"{name}/{it.path}",
                        Content(it.content, it.size, "image", Annotations(), frames),
                        given,
                        windows,
                    )
    return collection


def top_up(collection, distractors, size):
    """Add distractors until the collection has so many images. It may be stopped, and run again."""
    catalogue = collection.catalogue
    for start in range(filtered.count(catalogue), size, _BATCH):
        with catalogue.writing():
            for number in range(start, min(start + _BATCH, size)):
                insert(catalogue, f"{number // FILES_A_FOLDER:04}/{number}.jpg", *distractors.make(number))
                if number % WITH_WORDS == 0:
                    receipt = [
                        lines.StoredLine(it, [[0, 0]] * 4)
                        for it in (f"shop{number % SHELVES}", f"total {number}")
                    ]
                    lines.write(catalogue, contents.last_frame_id(catalogue), receipt)
    for pass_ in SIGLIP, OCR:
        runner.turn(pass_, catalogue, True)
        with catalogue.writing():
            frame_ids = contents.frame_ids(catalogue).tolist()
            runner.record(pass_, catalogue, dict.fromkeys(frame_ids), frame_ids[-1])


def insert(catalogue, path, content, given, windows=None):
    contents.store(catalogue, content)
    if windows is not None:
        text_vectors.store(catalogue, contents.last_frame_id(catalogue), windows[0], windows[1:])
    catalogue.execute(
        "INSERT INTO files (folder, path, size, mtime_ns, content, state, given) VALUES (1, ?, ?, 0, ?, 'present', ?)",
        [path.encode(), content.size, content.hash, json.dumps(given, separators=(",", ":"))],
    )


def _images(collection):
    catalogue = collection.catalogue
    encodings = dict(contents.encodings(catalogue, contents.frame_ids(catalogue)))
    windows = dict(zip(*text_vectors.read_windows(catalogue, contents.frame_ids(catalogue)), strict=True))
    return [
        (it, encodings[it.frame_id], windows[it.frame_id])
        for it in filtered.by_frame_ids(catalogue, list(encodings))
    ]


def _bytes(random, shape):
    return random.bit_generator.random_raw(math.prod(shape) // 8).view(np.uint8).reshape(shape)


def _crossed(ours, theirs, mask):
    return ours & mask | theirs & ~mask
