"""The text model, SigLIP 2: converted once for each user, and shared by all of that user's collections.

Every `index` asks whether it is ready, so NumPy is loaded only where it is used.
"""

import hashlib
import json
import shutil
import threading
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from platformdirs import user_cache_path

from indexer.durable import is_intact, new_directory
from indexer.encoding.weights import SIGLIP_TOKENIZER, SIGLIP_WEIGHTS, find_weights
from indexer.errors import Conflict, Unavailable
from indexer.locks import locked
from indexer.progress import Progress, no_progress

if TYPE_CHECKING:
    from models.arrays import Bytes, Floats
    from models.siglip.towers import PictureTokens, PictureTower, SentenceTower

# Raise it when the conversion changes. Vectors made before stay good: only their rounding differs.
RECIPE = 2
DOWNLOAD_BYTES = SIGLIP_WEIGHTS.size + SIGLIP_TOKENIZER.size
CONVERTED_BYTES = 420_000_000

LEARNING_LISTS = "Learning everyday things and places, once"
NOT_CONVERTED = (
    "The text model is not on this machine yet. `lookalike index` gets it, and so does a running server."
)

PICTURE_GRAPH, HEAD_GRAPH, SENTENCE_GRAPH = "pictures.onnx", "head.onnx", "sentences.onnx"
TOKENIZER, TOKEN_TABLE = "tokenizer.model", "tokens.bin"


def cache_directory() -> Path:
    return user_cache_path("lookalike", appauthor=False) / f"siglip2-{RECIPE}"


def is_converted() -> bool:
    """Whether a `TextModel` can be had without the download."""
    return (cache_directory() / "towers").is_dir()


def has_lists() -> bool:
    """Whether the vectors of the built-in lists are in the cache too. They take about a minute to compute."""
    return is_converted() and (cache_directory() / "prepared").exists()


def note_lists() -> None:
    if not has_lists():
        (cache_directory() / "prepared").touch()


def converted_towers(weights_folder: Path | None, progress: Progress, may_convert: bool = True) -> Path:
    """The directory of the converted weights, checked against their checksums.

    Where they are missing or damaged, they are made from `weights_folder`, or else from the download.
    Without `may_convert`, that raises Conflict instead.
    """

    def fill(draft: Path) -> None:
        if not may_convert:
            raise Conflict(NOT_CONVERTED)
        size = "" if weights_folder else f": a download of {DOWNLOAD_BYTES / 1e9:.1f} GB, once"
        progress(f"Getting the text model{size}")
        sources = [find_weights(weights_folder, it) for it in (SIGLIP_WEIGHTS, SIGLIP_TOKENIZER)]
        progress("Converting the text model")
        _convert(sources[0], sources[1], draft)

    return _cached("towers", fill)


class TextModel:
    """Pictures and sentences as (768,) unit vectors, from the `converted_towers`.

    Thread-safe. Each tower loads at its first use.
    """

    def __init__(
        self,
        weights_folder: Path | None = None,
        threads: int = 1,
        progress: Progress = no_progress,
        may_convert: bool = True,
    ) -> None:
        self._towers = converted_towers(weights_folder, progress, may_convert)
        self._threads = threads
        self._loading = threading.Lock()

    def tokens(self, pixels: "Bytes") -> "PictureTokens":
        """One run of the picture tower on (H, W, 3) pixels. Any windows can then be pooled from it."""
        with self._loading:
            tower = self._picture_tower
        return tower(pixels)

    def picture(self, pixels: "Bytes") -> "Floats":
        """The vector of the whole picture."""
        from models.siglip.windows import WHOLE

        vector: Floats = self.tokens(pixels).pool(WHOLE)[0]
        return vector

    def sentence(self, text: str) -> "Floats":
        with self._loading:
            tower = self._sentence_tower
        return tower(text)

    def knows(self, word: str) -> bool:
        """Whether it is a common word of some language. Most names are not."""
        with self._loading:
            tower = self._sentence_tower
        return tower.knows(word)

    def sentences(self, texts: Sequence[str]) -> "Floats":
        """The (N, 768) vectors of one text or more."""
        import numpy as np

        return np.stack([self.sentence(text) for text in texts])

    def remembered(self, texts: Sequence[str]) -> "Floats":
        """`sentences`, for a long and fixed list whose vectors are then cached beside the converted weights."""
        import numpy as np

        name = "sentences-" + hashlib.sha256(json.dumps(list(texts)).encode()).hexdigest()[:16]
        directory = _cached(name, lambda draft: np.save(draft / "vectors.npy", self.sentences(texts)))
        vectors: Floats = np.load(directory / "vectors.npy")
        return vectors

    @cached_property
    def _picture_tower(self) -> "PictureTower":
        from models.siglip.towers import PictureTower

        return PictureTower(self._towers / PICTURE_GRAPH, self._towers / HEAD_GRAPH, self._threads)

    @cached_property
    def _sentence_tower(self) -> "SentenceTower":
        import numpy as np

        from models.siglip.towers import TOKEN_ROW, SentenceTower

        table = np.memmap(self._towers / TOKEN_TABLE, TOKEN_ROW, "r")
        tokenizer = (self._towers / TOKENIZER).read_bytes()
        return SentenceTower(self._towers / SENTENCE_GRAPH, tokenizer, table, self._threads)


def _cached(name: str, fill: Callable[[Path], None]) -> Path:
    """A directory of the cache. If it is missing or damaged, one process fills it while any others wait."""
    cache = cache_directory()
    target = cache / name
    if is_intact(target):
        return target
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with locked(cache / ".lock"):
            if not is_intact(target):
                for remains in (target, *cache.glob(".draft-*")):
                    shutil.rmtree(remains, ignore_errors=True)
                with new_directory(target) as draft:
                    fill(draft)
    except (OSError, Unavailable) as error:
        cause = error if isinstance(error, OSError) else "the disk is full"
        raise Unavailable(
            f"The text model, which takes {CONVERTED_BYTES / 1e6:.0f} MB, could not be kept in {cache}: {cause}."
        ) from error
    return target


def _convert(weights: Path, tokenizer: Path, directory: Path) -> None:
    import onnx

    from indexer.encoding.tensors import open_tensors
    from models.siglip.graph import build_head_graph, build_picture_graph, build_sentence_graph, token_rows

    shutil.copyfile(tokenizer, directory / TOKENIZER)
    graphs = {
        PICTURE_GRAPH: build_picture_graph,
        HEAD_GRAPH: build_head_graph,
        SENTENCE_GRAPH: build_sentence_graph,
    }
    with open_tensors(weights) as tensors:
        for name, build in graphs.items():
            # onnxruntime maps weights that lie in a file of their own, and so takes a sixth less memory.
            graph = onnx.load_from_string(build(tensors))
            onnx.save(graph, directory / name, save_as_external_data=True, location=f"{name}.data")
        with (directory / TOKEN_TABLE).open("wb") as table:
            for embeddings in tensors.in_parts("text_model.embeddings.token_embedding.weight"):
                table.write(token_rows(embeddings).tobytes())
