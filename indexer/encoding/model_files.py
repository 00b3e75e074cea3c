"""A collection's model directory: the weights and codebooks of its preset, which never change."""

import json
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from indexer.durable import is_intact
from indexer.encoding.weights import BACKBONES, find_weights
from indexer.errors import CollectionError
from models.arrays import Bytes
from models.presets.preset import Model
from models.words.codebook import Codebook

if TYPE_CHECKING:
    from models.features.dino import Dino

# "dense" codes the papers' dense SIFT. "keypoint" is here only if the user gave it, and is then never retrained.
CodebookKind = Literal["dense", "keypoint"]
CODEBOOK_KINDS: tuple[CodebookKind, ...] = ("dense", "keypoint")
# Descriptors taken from each picture to train the dense codebook.
DENSE_SAMPLE = 400


def write_dino(directory: Path, backbone: str, weights_folder: Path | None) -> None:
    from indexer.encoding.tensors import open_tensors
    from models.features.dino_graph import build_graph, position_table

    published = BACKBONES[backbone]
    with open_tensors(find_weights(weights_folder, published)) as weights:
        (directory / "dino.onnx").write_bytes(build_graph(weights))
        np.save(directory / "positions.npy", position_table(weights))
    source = {"model": published.repository, "sha256": published.sha256}
    (directory / "source.json").write_text(json.dumps(source))


def load_dino(model: Model, threads: int) -> "Dino":
    from models.features.dino import Dino

    directory = model.directory
    try:
        return Dino(
            directory / "dino.onnx", np.load(directory / "positions.npy"), model.preset.patches, threads
        )
    except Exception as error:  # onnxruntime's errors have no common class
        if is_intact(directory):
            raise
        raise _damaged(model) from error


def load_dense_codebook(model: Model) -> Codebook:
    if codebook := load_codebook(model, "dense"):
        return codebook
    raise _damaged(model)


def train_dense_codebook(pictures: Iterable[Bytes], words: int) -> Codebook:
    from models.words.pyramid import dense_descriptors

    random = np.random.default_rng(0)
    found = [random.permutation(dense_descriptors(pixels)) for pixels in pictures]
    if not found:
        raise CollectionError("--features sift learns its codebook from the folder, which holds no picture.")
    each = max(DENSE_SAMPLE, 40 * words // len(found))
    return Codebook.kmeans(np.concatenate([descriptors[:each] for descriptors in found]), words)


def write_codebooks(file: Path, codebooks: Mapping[CodebookKind, Codebook]) -> None:
    arrays: dict[str, Any] = {
        f"{kind}_{level}": getattr(codebook, level)
        for kind, codebook in codebooks.items()
        for level in ("words", "cells")
    }
    with file.open("wb") as out:  # given a path, numpy would add a suffix of its own
        np.savez(out, **arrays)


def read_codebooks(file: Path) -> dict[CodebookKind, Codebook]:
    try:
        with np.load(file) as arrays:
            found = {
                kind: Codebook(
                    *(arrays[f"{kind}_{level}"].astype(np.float32) for level in ("words", "cells"))
                )
                for kind in CODEBOOK_KINDS
                if f"{kind}_words" in arrays
            }
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile):
        found = {}
    levels = [level for codebook in found.values() for level in (codebook.words, codebook.cells)]
    if not levels or not all(
        level.shape[1:] == (128,) and len(level) and np.isfinite(level).all() for level in levels
    ):
        raise CollectionError(f"{file} is not a codebook. `lookalike export --codebook FILE` writes one.")
    return found


def load_codebook(model: Model, kind: CodebookKind) -> Codebook | None:
    file = model.directory / "codebooks.npz"
    return read_codebooks(file).get(kind) if file.exists() else None


def _damaged(model: Model) -> CollectionError:
    return CollectionError(f"The model in {model.directory} is missing or damaged. Restore it from a backup.")
