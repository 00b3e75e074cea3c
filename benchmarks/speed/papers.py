"""Time the papers' methods beside what a researcher would otherwise assemble, on one thread each.

    python -m benchmarks.speed.papers DATA/scene15/database

VLFeat takes part where its library is installed (Debian: libvlfeat1).
"""

import ctypes
import ctypes.util
import time
from functools import partial
from pathlib import Path
from typing import Annotated
from unittest import mock

import cv2
import faiss
import numpy as np
import sklearn
import typer
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from app.experiments.commands import WORDS
from app.experiments.dataset import Dataset, Split
from app.experiments.features import dense_codebook, pyramid_products
from app.experiments.protocol import CodebookKind, CodingName, Protocol
from app.experiments.trial import Trial
from models.classification import svm
from models.classification.s3r import S3R
from models.features.dense_sift import BIN, PATCH, STEP
from models.words.coding import NEIGHBOURS, RIDGE, Codes, llc
from models.words.pyramid import dense_points, pooled_vector

TIMED_PICTURES = 100
# Contenders take turns, and each one's best round counts.
ROUNDS = 3
# OpenCV reads a keypoint's size as a scale: this one describes a 16-pixel patch.
OPENCV_SIZE = PATCH / 6


class VlDsiftFilter(ctypes.Structure):
    """The head of the struct in VLFeat's dsift.h, whose accessors are inline and so not in the library."""

    _fields_ = (
        ("sizes", ctypes.c_int * 13),
        ("flat_window", ctypes.c_int),
        ("window_size", ctypes.c_double),
        ("frame_count", ctypes.c_int),
        ("descriptor_size", ctypes.c_int),
        ("frames", ctypes.POINTER(ctypes.c_double)),
        ("descriptors", ctypes.POINTER(ctypes.c_float)),
    )


def vlfeat_sift(library, grey):
    # VLFeat measures a patch between its outer bins' centres, so this crop gives it the same grid.
    image = np.ascontiguousarray(grey[: 1 - BIN, : 1 - BIN], np.float32)
    handle = library.vl_dsift_new_basic(*image.shape[::-1], STEP, BIN)
    state = handle.contents
    state.flat_window = 1  # its fast mode
    library.vl_dsift_process(handle, image.ctypes.data_as(ctypes.c_void_p))
    descriptors = root(np.ctypeslib.as_array(state.descriptors, (state.frame_count, state.descriptor_size)))
    positions = np.ctypeslib.as_array(state.frames, (state.frame_count, 4))[:, :2] / grey.shape[::-1]
    library.vl_dsift_delete(handle)
    return descriptors, positions


def opencv_sift(grey):
    ys, xs = (range(PATCH // 2, side - PATCH // 2 + 1, STEP) for side in grey.shape)
    points = [cv2.KeyPoint(x, y, OPENCV_SIZE, 0) for y in ys for x in xs]
    points, descriptors = cv2.SIFT.create().compute(grey, points)
    return root(descriptors), cv2.KeyPoint.convert(points) / grey.shape[::-1]


def root(descriptors):
    return np.sqrt(descriptors / (descriptors.sum(axis=1, keepdims=True) + 1e-9))


def numpy_llc(descriptors, codebook):
    words = codebook.nearest(descriptors, NEIGHBOURS)[0]  # FAISS's exact search
    shifted = codebook.words[words] - descriptors[:, None]
    covariances = shifted @ shifted.mT
    traces = np.trace(covariances, axis1=1, axis2=2)[:, None, None] + 1e-6
    covariances += RIDGE * traces * np.eye(NEIGHBOURS, dtype=np.float32)
    weights = np.linalg.solve(covariances, np.ones(NEIGHBOURS, np.float32))
    return Codes(words, weights / weights.sum(axis=1, keepdims=True), len(codebook))


class LibsvmGram(svm.Gram):
    """Trains the same machines with scikit-learn's SVC, on the precomputed kernel."""

    def train(self, signs, cost, positive_weight=1):
        kernel = self.matrix.astype(np.float64) - 1
        coefficients, outputs = np.zeros((2, *signs.shape), np.float32)
        for machine, row in enumerate(signs):
            # A weight of nearly nothing leaves a point out much sooner than copying the kernel without it.
            weights = np.select([row > 0, row < 0], [max(positive_weight / (row > 0).sum(), 1), 1], 1e-12)
            model = SVC(C=cost, kernel="precomputed").fit(kernel, row > 0, weights)
            coefficients[machine, model.support_] = model.dual_coef_[0]
            outputs[machine] = model.dual_coef_[0] @ kernel[model.support_] + model.intercept_
        return svm.Machines(coefficients, outputs)

    def hyperplanes(self, machines):
        weights, _ = super().hyperplanes(machines)
        first_point = self.points[0] * self.spread + self.mean
        return weights, machines.outputs[:, 0] - weights @ first_point


def libsvm_s3r(features, labels):
    with mock.patch.object(svm, "Gram", LibsvmGram), sklearn.config_context(assume_finite=True):
        return S3R.fit(features, labels)


def race(contenders, rounds, clock):
    """Each contender's best time in seconds, and its result."""
    seconds, results = dict.fromkeys(contenders, np.inf), {}
    for _ in range(rounds):
        for name, contender in contenders.items():
            start = clock()
            results[name] = contender()
            seconds[name] = min(seconds[name], clock() - start)
    return seconds, results


def print_ratio(seconds):
    peer = min(value for name, value in seconds.items() if name != "Lookalike")
    print(f"  Lookalike is {peer / seconds['Lookalike']:.1f}× as fast as the fastest peer\n")


def time_pyramids(pictures, codebook, clock):
    def encode_all(sift, code):
        return [pooled_vector(code(found, codebook), positions) for found, positions in map(sift, pictures)]

    contenders = {
        "Lookalike": partial(encode_all, dense_points, llc),
        "OpenCV, FAISS, numpy": partial(encode_all, opencv_sift, numpy_llc),
    }
    if path := ctypes.util.find_library("vl"):
        library = ctypes.CDLL(path)
        library.vl_dsift_new_basic.restype = ctypes.POINTER(VlDsiftFilter)
        contenders["VLFeat, FAISS, numpy"] = partial(encode_all, partial(vlfeat_sift, library), numpy_llc)
    seconds, _ = race(contenders, ROUNDS, clock)
    print(f"Dense SIFT, LLC and pyramid, {len(pictures)} pictures")
    for name, value in seconds.items():
        print(f"  {name:22}{1000 * value / len(pictures):7.2f} ms a picture")
    print_ratio(seconds)


def time_s3r(features, labels, clock):
    contenders = {
        "Lookalike": partial(S3R.fit, features, labels),
        "scikit-learn's SVC": partial(libsvm_s3r, features, labels),
    }
    seconds, models = race(contenders, 2, clock)
    print(f"S3R training, {len(labels)} pyramid vectors whose inner products are given")
    for name, value in seconds.items():
        print(f"  {name:22}{value:7.2f} s")
    ours, theirs = (model.decision(features).ravel() for model in models.values())
    print(f"  The two models' class scores correlate by {np.corrcoef(ours, theirs)[0, 1]:.3f}")
    print_ratio(seconds)


def main(folder: Path, cpu_time: Annotated[bool, typer.Option(help="For a machine that is busy.")] = False):
    """Time both on a folder of labelled images."""
    clock = time.process_time if cpu_time else time.perf_counter
    cv2.setNumThreads(1)
    faiss.omp_set_num_threads(1)
    dataset = Dataset.read([folder])
    codebook = dense_codebook(dataset.pictures, Protocol(WORDS, CodebookKind.kmeans, repeats=1, seed=0))
    everything = np.arange(len(dataset.labels))
    products = pyramid_products(dataset.pictures, codebook, CodingName.llc)
    trial = Trial.of(products, dataset.labels, Split(everything, everything), seed=0)
    with threadpool_limits(1):
        time_pyramids(dataset.pictures[:: max(len(everything) // TIMED_PICTURES, 1)], codebook, clock)
        time_s3r(trial.train, trial.train_labels, clock)


if __name__ == "__main__":
    typer.run(main)
