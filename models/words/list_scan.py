"""Filling and scanning inverted lists of short codes, with compiled loops.

Among a million pictures the lists are short and far apart, so a plain scan spends its time waiting for memory.
This one asks for a list while it reads an earlier one.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from models.arrays import Ints
from models.jit import compiled, ones

# Lists asked for before they are needed: enough to hide memory's delay, and few enough for the nearest cache.
AHEAD = 2
_IN_A_CACHE_LINE = 8


@compiled
def append(lists: Ints, ends: Ints, words: Ints, postings: Ints) -> None:
    """Put each of (P,) postings at the end of its word's list, and move that one of the (K,) `ends` on."""
    for at, word in enumerate(words):
        lists[ends[word]] = postings[at]
        ends[word] += 1


@compiled
def near_postings(
    lists: Ints, starts: Ints, sizes: Ints, codes: Ints, light: Ints, heavy: Ints, limits: Ints
) -> tuple[Ints, Ints, Ints]:
    """For W lists and a ShortQuery: how many postings of each differ by less than its limit, by what, and which."""
    counts, found = np.zeros(len(starts), np.int64), 0
    differing, near = np.empty(sizes.sum(), np.uint8), np.empty(sizes.sum(), np.uint64)
    for word, start in enumerate(starts):
        if word + AHEAD < len(starts):
            for at in range(0, sizes[word + AHEAD], _IN_A_CACHE_LINE):
                _prefetch(lists, starts[word + AHEAD] + at)
        code, once, twice, limit, before = codes[word], light[word], heavy[word], limits[word], found
        for posting in lists[start : start + sizes[word]]:
            weight = np.int64(ones((posting ^ code) & once)) + 2 * np.int64(ones((posting ^ code) & twice))
            if weight < limit:
                differing[found], near[found] = weight, posting
                found += 1
        counts[word] = found - before
    return counts, differing[:found], near[:found]


def _ask_for_memory(context: Any, builder: Any, signature: Any, values: Any) -> None:
    """A hint, which is harmless at any address."""
    array = context.make_array(signature.args[0])(context, builder, values[0])
    for_reading, nearest_cache, of_data = map(ir.IntType(32), (0, 3, 1))
    address = builder.bitcast(builder.gep(array.data, [values[1]]), ir.IntType(8).as_pointer())
    arguments = [address, for_reading, nearest_cache, of_data]
    kind = ir.FunctionType(ir.VoidType(), [it.type for it in arguments])
    builder.call(builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind), arguments)


_prefetch = intrinsic(lambda _, array, at: (types.void(array, types.int64), _ask_for_memory))
