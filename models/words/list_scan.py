"""Finding a query's near codes in inverted lists as they lie in a file, with compiled loops.

Among a million pictures the lists are short and far apart, so a plain scan spends its time waiting for memory.
This one asks for the next list while it reads the present one.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from models.arrays import Bytes, Ints
from models.jit import compiled, ones
from models.words.match_kernel import CODE_BYTES, ROW_BYTES


@compiled
def near_codes(file: Bytes, starts: Ints, sizes: Ints, codes: Bytes, radius: int) -> tuple[Ints, Ints, Ints]:
    """For (W, 20) codes, how many in each one's list lie within the radius, and their (V,) distances and rows.

    A list begins at its start with so many codes, and goes on with their rows.
    """
    counts, found = np.zeros(len(starts), np.int64), 0
    rows, distances = np.empty(sizes.sum() + 1, np.int64), np.empty(sizes.sum() + 1, np.uint8)
    for word, code in enumerate(codes):
        a, b, c = _int64_at(code, 0), _int64_at(code, 8), _uint32_at(code, 16)
        start, first = starts[word], found
        ahead = starts[min(word + 1, len(starts) - 1)] - start
        first_row = start + CODE_BYTES * sizes[word]
        for place in range(sizes[word]):
            at = start + CODE_BYTES * place
            _prefetch(file, at + ahead)
            bits = ones(_int64_at(file, at) ^ a) + ones(_int64_at(file, at + 8) ^ b)
            bits += ones(_uint32_at(file, at + 16) ^ c)
            if bits < radius:
                rows[found], distances[found] = first_row + ROW_BYTES * place, bits
                _prefetch(file, rows[found])
                found += 1
        counts[word] = found - first
    for hit in range(found):
        rows[hit] = _int64_at(file, rows[hit])
    return counts, distances[:found], rows[:found]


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
