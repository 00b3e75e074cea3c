"""Distances between packed binary codes."""

import faiss
import numpy as np

from models.arrays import Bytes, Ints


def distances(a: Bytes, b: Bytes) -> Ints:
    """(N, M) differing bits between (N, B) and (M, B) codes, where B is a multiple of eight."""
    a, b = np.ascontiguousarray(a), np.ascontiguousarray(b)
    result = np.empty((len(a), len(b)), np.int32)
    faiss.hammings(faiss.swig_ptr(a), faiss.swig_ptr(b), len(a), len(b), a.shape[1], faiss.swig_ptr(result))
    return result
