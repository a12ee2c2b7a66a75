"""Sets of squares as bit masks: bit i is set if square i is in the set.

A mask is an int64 on a board of up to 64 squares, and a wider integer beyond (`wumpus.jit.wide_integers`).
A kernel that uses only `& | ~`, truth tests and the functions here works at every width. Python code turns
masks into arrays of flags with `unpack`, and back with `pack`.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from wumpus.board import Board
from wumpus.jit.kernels import Array, kernel
from wumpus.jit.wide_integers import WORDS, bit_at, count_ones, folded, less_one, loaded, trailing_zeros

_WIDTHS = (64, 256, 1024)  # few, because kernels are compiled once for each
MAX_SQUARES = _WIDTHS[-1]

Mask = int
Masks = Array


def check_board(board: Board) -> None:
    """Refuse a board that has more squares than a belief covers."""
    if board.n_squares > MAX_SQUARES:
        raise ValueError(
            f"a belief covers at most {MAX_SQUARES:,} squares, and {board} has {board.n_squares:,}"
        )


def mask_dtype(n_squares: int) -> np.dtype[Any]:
    """Return the narrowest type of mask that has a bit for each of this many squares."""
    n_words = next(width for width in _WIDTHS if width >= n_squares) // 64
    if n_words == 1:
        return np.dtype(np.int64)
    return np.dtype([(WORDS, np.int64, (n_words,))], align=True)


def pack(flags: Array) -> Masks:
    """Turn flags at [..., square] into masks at [...]."""
    n_squares = flags.shape[-1]
    dtype = mask_dtype(n_squares)
    packed = np.zeros((*flags.shape[:-1], dtype.itemsize), np.uint8)
    packed[..., : (n_squares + 7) // 8] = np.packbits(flags, axis=-1, bitorder="little")
    return packed.view(dtype)[..., 0]


def unpack(masks: Masks, n_squares: int) -> Array:
    """Turn masks at [...] into flags at [..., square]."""
    packed = np.ascontiguousarray(masks[..., None]).view(np.uint8)
    return np.unpackbits(packed, axis=-1, count=n_squares, bitorder="little").view(np.bool_)


@kernel
def count(mask: Mask) -> int:
    """Return the number of squares in a set."""
    return count_ones(mask)


@kernel
def has(mask: Mask, square: int) -> bool:
    """Whether a square is in a set."""
    return bit_at(mask, square)


@kernel
def first(mask: Mask) -> int:
    """Return the lowest square of a set that is not empty."""
    return trailing_zeros(mask)


@kernel
def without_first(mask: Mask) -> Mask:
    """Return a set without its lowest square."""
    return mask & less_one(mask)


@kernel
def nth(mask: Mask, n: int) -> int:
    """Return the square of a set that has n lower ones."""
    for _ in range(n):
        mask = without_first(mask)
    return first(mask)


@kernel
def by_value(mask: Mask) -> Mask:
    """Return a mask as a value of its own: a wide one that is read from an array is only a reference.

    Pass masks to a recursive kernel through this. numba's cache crashes unless the first call has the types
    of the later ones.
    """
    return loaded(mask)


@kernel
def emptied(mask: Mask) -> Mask:
    """Return the empty set, at the width of this mask."""
    return mask & ~mask


@kernel
def digest(mask: Mask) -> int:
    """Return 64 bits by which to hash a set."""
    return folded(mask)
