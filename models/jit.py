"""How the few loops that no library covers are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import intrinsic

Loop = TypeVar("Loop", bound=Callable[..., Any])

# Within a compiled loop, the processor's own count of a number's set bits.
ones = intrinsic(lambda _, bits: (bits(bits), lambda _, builder, __, values: builder.ctpop(*values)))


def compiled(loop: Loop) -> Loop:
    """Compile on first use, free of the GIL, and keep the result on disk where there is room for it."""
    options = {"nogil": True, "fastmath": True, "error_model": "numpy"}
    try:
        return cast(Loop, numba.njit(loop, cache=True, **options))
    except RuntimeError:  # no cache folder is writable
        return cast(Loop, numba.njit(loop, **options))
