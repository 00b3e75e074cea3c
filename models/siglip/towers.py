"""SigLIP 2 in onnxruntime: pictures and sentences as vectors of one space.

Tschannen et al., "SigLIP 2: multilingual vision-language encoders with improved semantic understanding,
localization, and dense features", 2025.
"""

import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from sentencepiece import SentencePieceProcessor

from models.arrays import Bytes, Floats, Ints, unit
from models.features.session import open_session
from models.siglip.windows import GRID, WIDTH, token_masks

PATCH = 16
PATCHES = GRID * GRID
# The model reads this many tokens, of which one ends the sentence. That is about 50 English words.
TOKENS = 64
# No token is longer than 32 characters, so what lies beyond this is never read.
READ_CHARACTERS = 32 * TOKENS
# A row of the token table: quantised values, and their scale.
TOKEN_ROW = np.dtype([("levels", np.int8, WIDTH), ("step", np.float32)])


@dataclass(frozen=True)
class PictureTokens:
    """One run of the picture tower, before pooling: each token's attention `logits` and `values`, by head."""

    logits: Floats
    values: Floats
    head: Any

    def pool(self, windows: Ints) -> Floats:
        """(W, 768) unit vectors, one for each of the (W, 4) windows. Attention is masked to the window."""
        masks = np.where(token_masks(windows), np.float32(0), np.float32(-np.inf))
        inputs = {"logits": self.logits, "values": self.values, "masks": masks}
        return unit(self.head.run(None, inputs)[0][0])


class PictureTower:
    def __init__(self, graph: Path, head: Path, threads: int = 1) -> None:
        self._session, self._head = open_session(graph, threads), open_session(head, threads)

    def __call__(self, pixels: Bytes) -> PictureTokens:
        """The tokens of an (H, W, 3) picture. It is squashed to a square, as in training."""
        square = Image.fromarray(pixels).resize((GRID * PATCH, GRID * PATCH), Image.Resampling.BILINEAR)
        patches = np.asarray(square).reshape(GRID, PATCH, GRID, PATCH, 3).swapaxes(1, 2)
        logits, values = self._session.run(None, {"patches": patches.reshape(1, PATCHES, -1)})
        return PictureTokens(logits, values, self._head)


class SentenceTower:
    def __init__(
        self, graph: Path, tokenizer: bytes, token_table: NDArray[np.void], threads: int = 1
    ) -> None:
        self._session = open_session(graph, threads)
        self._tokenizer = SentencePieceProcessor(model_proto=tokenizer)
        self._token_table = token_table

    def __call__(self, sentence: str) -> Floats:
        """A sentence's (768,) unit vector. Case and spacing make no difference, and a long one is cut short."""
        rows = self._token_table[self.token_ids(sentence)]
        tokens = rows["levels"] * rows["step"][:, None]
        return unit(self._session.run(None, {"tokens": tokens[None]})[0].ravel())

    def knows(self, word: str) -> bool:
        """Whether the word is common enough to have a token of its own, among 256,000."""
        return len(self._tokenizer.encode(f" {word.lower()}".encode(errors="replace"))) == 1

    def token_ids(self, sentence: str) -> list[int]:
        """Always 64: the model was trained on padded, lower-case text, and attends to the padding."""
        text = " ".join(sentence.split(maxsplit=TOKENS)[:TOKENS])[:READ_CHARACTERS]
        # File names on macOS part accents from their letters, and undecodable ones hold lone surrogates.
        utf8 = unicodedata.normalize("NFC", text).lower().encode(errors="replace")
        ids = [*self._tokenizer.encode(utf8)[: TOKENS - 1], self._tokenizer.eos_id()]
        return ids + [self._tokenizer.pad_id()] * (TOKENS - len(ids))
