import gc
import weakref

import faiss
import numpy as np
import pytest

from indexer.indexes import faiss_files
from indexer.indexes.inverted_file import InvertedFile
from indexer.indexes.mapped_file import MappedFile
from indexer.indexes.postings import Postings

VECTORS = np.eye(8, dtype=np.float32)


@pytest.fixture
def file(tmp_path):
    index = faiss.IndexFlatIP(8)
    index.add(VECTORS)
    faiss_files.save(index, saved := tmp_path / "été 写真.faiss")
    return saved


def test_an_index_reads_the_file_in_place(file):
    index = faiss_files.index_in(MappedFile(file))
    gc.collect()
    with file.open("r+b") as opened:
        opened.seek(-VECTORS.nbytes, 2)
        opened.write((2 * VECTORS).tobytes())
    assert np.array_equal(index.reconstruct_n(), 2 * VECTORS)


def test_the_file_is_let_go_with_its_index_so_that_windows_can_delete_it(file):
    index = faiss_files.index_in(MappedFile(file))
    pages = weakref.ref(index.referenced_objects[0].bytes.base)
    del index
    assert pages() is None


def test_a_file_cut_short_anywhere_is_refused(tmp_path):
    postings = Postings(np.array([0, 2]), np.array([0, 1]), np.ones((2, 20), np.uint8))
    InvertedFile.build([postings], 3, 2).save(tmp_path)
    whole = (tmp_path / "words.faiss").read_bytes()
    for length in range(len(whole)):
        (cut := tmp_path / f"{length}.faiss").write_bytes(whole[:length])
        with pytest.raises((RuntimeError, ValueError, EOFError)):
            faiss_files.index_in(MappedFile(cut), faiss.read_index_binary)
