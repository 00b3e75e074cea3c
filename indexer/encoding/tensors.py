"""Reading a safetensors file a tensor at a time, so that a large model is never in memory whole."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from safetensors import safe_open

from models.arrays import Floats

ROWS_AT_ONCE = 4000


class Tensors(Mapping[str, Floats]):
    def __init__(self, file: Any) -> None:
        self._file = file

    def __getitem__(self, name: str) -> Floats:
        tensor: Floats = self._file.get_tensor(name)
        return tensor

    def __iter__(self) -> Iterator[str]:
        yield from self._file.keys()

    def __len__(self) -> int:
        return len(self._file.keys())

    def in_parts(self, name: str) -> Iterator[Floats]:
        """A large table, some rows at a time."""
        table = self._file.get_slice(name)
        rows = table.get_shape()[0]
        for start in range(0, rows, ROWS_AT_ONCE):
            yield table[start : min(start + ROWS_AT_ONCE, rows)]


@contextmanager
def open_tensors(path: Path) -> Iterator[Tensors]:
    with safe_open(path, "numpy") as file:
        yield Tensors(file)
