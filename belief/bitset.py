"""Sets of squares as bit masks: an int64 for up to 64 squares, and a wider integer beyond."""

from __future__ import annotations

from functools import reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from wumpus.jit.kernels import Array, kernel
from wumpus.jit.wide_integers import WORD, WORDS, binary, unary

_WIDTHS = (64, 256, 1024)  # few, because kernels are compiled once for each
MAX_SQUARES = _WIDTHS[-1]

Mask = int
Masks = Array


def mask_dtype(n_squares: int) -> np.dtype[Any]:
    n_words = next(width for width in _WIDTHS if width >= n_squares) // 64
    return np.dtype(np.int64) if n_words == 1 else np.dtype([(WORDS, np.int64, (n_words,))], align=True)


def pack(flags: Array) -> Array:
    """From flags at [..., square] to masks at [...]."""
    dtype = mask_dtype(flags.shape[-1])
    packed = np.zeros((*flags.shape[:-1], dtype.itemsize), np.uint8)
    packed[..., : (flags.shape[-1] + 7) // 8] = np.packbits(flags, axis=-1, bitorder="little")
    return packed.view(dtype)[..., 0]


def unpack(masks: Masks, n_squares: int) -> Array:
    """From masks at [...] to flags at [..., square]."""
    packed = np.ascontiguousarray(masks[..., None]).view(np.uint8)
    return np.unpackbits(packed, axis=-1, count=n_squares, bitorder="little").view(np.bool_)


def _as_words(llvm: Any, bits: Any) -> Any:
    return llvm.bitcast(bits, ir.VectorType(WORD, bits.type.width // 64))


def _test_bit(llvm: Any, bits: Any, n: Any) -> Any:
    word = llvm.extract_element(_as_words(llvm, bits), llvm.lshr(n, WORD(6))) if bits.type != WORD else bits
    return llvm.trunc(llvm.lshr(word, llvm.and_(n, WORD(63))), ir.IntType(1))


def _fold_words(llvm: Any, bits: Any) -> Any:
    words = (llvm.extract_element(_as_words(llvm, bits), WORD(i)) for i in range(bits.type.width // 64))
    return reduce(lambda total, word: llvm.add(llvm.mul(total, WORD(0x2545F4914F6CDD1D)), word), words)


_ones = unary(lambda llvm, bits: llvm.trunc(llvm.ctpop(bits), WORD), types.int64)
_trailing_zeros = unary(lambda llvm, bits: llvm.trunc(llvm.cttz(bits, ir.IntType(1)(0)), WORD), types.int64)
_loaded = unary(lambda llvm, bits: bits)
_less_one = unary(lambda llvm, bits: llvm.sub(bits, bits.type(1)))
_bit = binary(_test_bit, types.boolean)
_folded = unary(_fold_words, types.int64)


@kernel
def count(mask: Mask) -> int:
    return _ones(mask)


@kernel
def has(mask: Mask, square: int) -> bool:
    return _bit(mask, square)


@kernel
def first(mask: Mask) -> int:
    return _trailing_zeros(mask)


@kernel
def without_first(mask: Mask) -> Mask:
    return mask & _less_one(mask)


@kernel
def nth(mask: Mask, n: int) -> int:
    for _ in range(n):
        mask = without_first(mask)
    return first(mask)


@kernel
def by_value(mask: Mask) -> Mask:
    """For a recursive kernel: numba's cache crashes unless the first call has the later ones' types."""
    return _loaded(mask)


@kernel
def emptied(mask: Mask) -> Mask:
    """No squares, at this mask's width."""
    return mask & ~mask


@kernel
def digest(mask: Mask) -> int:
    """64 bits to hash by."""
    return _folded(mask)
