"""Sets of squares as bit masks in one 64-bit integer."""

from __future__ import annotations

from typing import Any

from numba import types
from numba.extending import intrinsic

from wumpus._jit import kernel

MAX_SQUARES = 64


@intrinsic
def _population_count(_context: Any, _mask: Any) -> Any:
    return types.int64(types.int64), lambda _context, builder, _signature, args: builder.ctpop(args[0])


@kernel
def count(mask: int) -> int:
    return _population_count(mask)  # type: ignore[call-arg]


@kernel
def only(square: int) -> int:
    return 1 << square


@kernel
def has(mask: int, square: int) -> bool:
    return (mask >> square) & 1 == 1


@kernel
def first(mask: int) -> int:
    return count(~mask & (mask - 1))


@kernel
def without_first(mask: int) -> int:
    return mask & (mask - 1)


@kernel
def nth(mask: int, n: int) -> int:
    for _ in range(n):
        mask = without_first(mask)
    return first(mask)
