"""Reading and writing FAISS indexes through files that Python opens.

On Windows FAISS would read a path in the ANSI code page, and it cannot map inverted lists there.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import faiss

from indexer.indexes.mapped_file import MappedFile


def index_in(file: MappedFile, read: Callable[[Any], Any] = faiss.read_index) -> Any:
    """An index that must not be changed, as it reads the file in place. That stays mapped while it lives."""
    reader = faiss.ZeroCopyIOReader(faiss.swig_ptr(file.bytes), len(file.bytes))
    index = read(reader)
    if reader.rp_ > len(file.bytes):  # FAISS takes part of a last number for all of it
        raise EOFError("an index's file is cut short")
    faiss.add_to_referenced_objects(index, file)
    return index


def save(index: Any, file: Path, write: Callable[[Any, Any], None] = faiss.write_index) -> None:
    with file.open("wb") as opened:
        write(index, faiss.PyCallbackIOWriter(opened.write))
