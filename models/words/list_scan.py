"""Finding a query's near codes in inverted lists as they lie in a file, with compiled loops.

Among a million pictures the lists are short and far apart, so a plain scan spends its time waiting for memory.
This one asks for codes some way ahead of those that it reads, in whichever list they lie.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from models.arrays import Bytes, Ints
from models.jit import compiled, ones
from models.words.match_kernel import CODE_BYTES, ROW_BYTES

# Codes asked for before they are needed: enough to hide memory's delay, and few enough for the nearest cache.
AHEAD = 320
_STEP = 32
_CACHE_LINE = 64


@compiled
def near_codes(file: Bytes, starts: Ints, sizes: Ints, codes: Bytes, radius: int) -> tuple[Ints, Ints, Ints]:
    """For (W, 20) codes, how many in each one's list lie within the radius, and their (V,) distances and rows.

    A list begins at its start with so many codes, and goes on with their rows.
    """
    counts, found = np.zeros(len(starts), np.int64), 0
    rows, distances = np.empty(sizes.sum() + 1, np.int64), np.empty(sizes.sum() + 1, np.uint8)
    ahead_word, ahead_place = _fetch_ahead(file, starts, sizes, 0, 0, AHEAD)
    for word, code in enumerate(codes):
        a, b, c = _int64_at(code, 0), _int64_at(code, 8), _uint32_at(code, 16)
        start, size, found_before = starts[word], sizes[word], found
        for first in range(0, size, _STEP):
            end = min(first + _STEP, size)
            ahead_word, ahead_place = _fetch_ahead(file, starts, sizes, ahead_word, ahead_place, end - first)
            for place in range(first, end):
                at = start + CODE_BYTES * place
                bits = ones(_int64_at(file, at) ^ a) + ones(_int64_at(file, at + 8) ^ b)
                bits += ones(_uint32_at(file, at + 16) ^ c)
                if bits < radius:  # its row is read later, once that has come
                    rows[found], distances[found] = start + CODE_BYTES * size + ROW_BYTES * place, bits
                    _prefetch(file, rows[found])
                    found += 1
        counts[word] = found - found_before
    for hit in range(found):
        rows[hit] = _int64_at(file, rows[hit])
    return counts, distances[:found], rows[:found]


@compiled
def _fetch_ahead(
    file: Bytes, starts: Ints, sizes: Ints, word: int, place: int, count: int
) -> tuple[int, int]:
    """Asks memory for so many codes, from a place in a word's list on. Returns the word and place after them."""
    while count and word < len(starts):
        end = min(place + count, sizes[word])
        for at in range(CODE_BYTES * place, CODE_BYTES * end + _CACHE_LINE - 1, _CACHE_LINE):
            _prefetch(file, starts[word] + at)
        count -= end - place
        word, place = (word + 1, 0) if end == sizes[word] else (word, end)
    return word, place


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, values[0])
    return builder.gep(array.data, [values[1]])


def _number_at(bits: int) -> Any:
    """Reads so many bits from an array of bytes, wherever they begin, as an int64."""

    def load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = builder.bitcast(
            _address(context, builder, signature, values), ir.IntType(bits).as_pointer()
        )
        return builder.zext(builder.load(address, align=1), ir.IntType(64))

    return intrinsic(lambda _, array, at: (types.int64(array, types.int64), load))


def _ask_for_memory(context: Any, builder: Any, signature: Any, values: Any) -> None:
    """A hint, which is harmless at any address."""
    for_reading, nearest_cache, of_data = map(ir.IntType(32), (0, 3, 1))
    arguments = [_address(context, builder, signature, values), for_reading, nearest_cache, of_data]
    kind = ir.FunctionType(ir.VoidType(), [it.type for it in arguments])
    builder.call(builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind), arguments)


_int64_at, _uint32_at = _number_at(64), _number_at(32)
_prefetch = intrinsic(lambda _, array, at: (types.void(array, types.int64), _ask_for_memory))
