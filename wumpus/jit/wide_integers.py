"""Integers of more than 64 bits for numba, so that one kernel serves every board.

A mask of squares is an int64 on a small board. On a larger one it is stored as a record with the one field
WORDS, and worked on as a `Wide` integer, which LLVM splits into words. In a kernel a mask of any width takes
`& | ~ << >> ==` and truth tests, and the functions at the end of this module. Reading a wide mask from a
field gives a reference to it, not a copy; what an operator returns is a value.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typeconv import Conversion
from numba.extending import intrinsic, lower_cast, models, overload, register_model

from wumpus.jit.compiler import CALLEE_OPTIONS

WORDS = "mask_words"
WORD = ir.IntType(64)

_BIT = ir.IntType(1)
_HASH_MULTIPLIER = WORD(0x2545F4914F6CDD1D)
_OPERATOR_OPTIONS = CALLEE_OPTIONS | {"_nrt": False}


class Wide(types.Type):
    """numba's type for an integer of `n_bits`. It converts to and from the record that stores one."""

    def __init__(self, n_bits: int) -> None:
        super().__init__(f"Wide({n_bits})")
        self.n_bits = n_bits

    def can_convert_to(self, _context: Any, other: Any) -> Any:
        return Conversion.safe if value_type(other) == self else None

    can_convert_from = can_convert_to

    def unify(self, _context: Any, other: Any) -> Any:
        return self if value_type(other) == self else None


@register_model(Wide)
class _WideModel(models.PrimitiveModel):
    def __init__(self, manager: Any, wide: Wide) -> None:
        super().__init__(manager, wide, ir.IntType(wide.n_bits))


def value_type(numba_type: Any) -> Any:
    """Return the type that a mask has once it is loaded, int64 or Wide; or None if this is no mask's type."""
    if isinstance(numba_type, types.Record) and list(numba_type.fields) == [WORDS]:
        return Wide(8 * numba_type.size)
    if isinstance(numba_type, types.Integer):
        return types.int64
    if isinstance(numba_type, Wide):
        return numba_type
    return None


@lower_cast(types.Record, Wide)
def _from_record(context: Any, builder: Any, _record: Any, wide: Wide, address: Any) -> Any:
    return builder.load(builder.bitcast(address, context.get_value_type(wide).as_pointer()), align=8)


@lower_cast(Wide, types.Record)
def _to_record(context: Any, builder: Any, _wide: Wide, record: Any, bits: Any) -> Any:
    return builder.bitcast(cgutils.alloca_once_value(builder, bits), context.get_value_type(record))


def unary(emit: Callable[[Any, Any], Any], result: Any = None) -> Any:
    """Return a function of one mask, for kernels.

    `emit(builder, mask)` writes its LLVM code. `result` is the type that it returns, if that is not a mask.
    """

    @intrinsic
    def function(_context: Any, mask: Any) -> Any:
        mask_type = value_type(mask)
        return_type = mask_type if result is None else result
        return return_type(mask_type), lambda _context, builder, _signature, values: emit(builder, *values)

    return function


def binary(emit: Callable[[Any, Any, Any], Any], result: Any = None) -> Any:
    """Return a function of a mask and then another mask or an integer, for kernels.

    `emit(builder, mask, other)` writes its LLVM code. `result` is the type that it returns, if not a mask.
    """

    @intrinsic
    def function(_context: Any, mask: Any, other: Any) -> Any:
        mask_type = value_type(mask)
        return_type = mask_type if result is None else result
        signature = return_type(mask_type, value_type(other))
        return signature, lambda _context, builder, _signature, values: emit(builder, *values)

    return function


# The operators, which an int64 has already.


def _define_unary(symbol: Any, function: Any) -> None:
    @overload(symbol, jit_options=_OPERATOR_OPTIONS, strict=False)
    def _(mask: Any) -> Any:
        if isinstance(value_type(mask), Wide):
            return lambda mask: function(mask)
        return None


def _define_binary(symbols: tuple[Any, ...], function: Any) -> None:
    for symbol in symbols:

        @overload(symbol, jit_options=_OPERATOR_OPTIONS, strict=False)
        def _(mask: Any, other: Any) -> Any:
            if isinstance(value_type(mask), Wide):
                return lambda mask, other: function(mask, other)
            return None


_define_unary(operator.invert, unary(lambda llvm, a: llvm.not_(a)))
_define_unary(operator.not_, unary(lambda llvm, a: llvm.icmp_unsigned("==", a, a.type(0)), types.boolean))
_define_unary(bool, unary(lambda llvm, a: llvm.icmp_unsigned("!=", a, a.type(0)), types.boolean))
_define_binary((operator.and_, operator.iand), binary(lambda llvm, a, b: llvm.and_(a, b)))
_define_binary((operator.or_, operator.ior), binary(lambda llvm, a, b: llvm.or_(a, b)))
_define_binary((operator.eq,), binary(lambda llvm, a, b: llvm.icmp_unsigned("==", a, b), types.boolean))
_define_binary((operator.lshift,), binary(lambda llvm, a, n: llvm.shl(a, llvm.zext(n, a.type))))
_define_binary((operator.rshift,), binary(lambda llvm, a, n: llvm.lshr(a, llvm.zext(n, a.type))))


# Functions of a mask of any width.


def _word_at(llvm: Any, mask: Any, index: Any) -> Any:
    words = llvm.bitcast(mask, ir.VectorType(WORD, mask.type.width // 64))
    return llvm.extract_element(words, index)


def _emit_bit_at(llvm: Any, mask: Any, n: Any) -> Any:
    """Shift only the word that has the bit, which is quicker than shifting a wide mask."""
    word = mask if mask.type == WORD else _word_at(llvm, mask, llvm.lshr(n, WORD(6)))
    return llvm.trunc(llvm.lshr(word, llvm.and_(n, WORD(63))), _BIT)


def _emit_folded(llvm: Any, mask: Any) -> Any:
    digest = _word_at(llvm, mask, WORD(0))
    for i in range(1, mask.type.width // 64):
        digest = llvm.add(llvm.mul(digest, _HASH_MULTIPLIER), _word_at(llvm, mask, WORD(i)))
    return digest


count_ones = unary(lambda llvm, mask: llvm.trunc(llvm.ctpop(mask), WORD), types.int64)
trailing_zeros = unary(lambda llvm, mask: llvm.trunc(llvm.cttz(mask, _BIT(0)), WORD), types.int64)
less_one = unary(lambda llvm, mask: llvm.sub(mask, mask.type(1)))
loaded = unary(lambda llvm, mask: mask)  # as a value, and not a reference to the field that holds it
bit_at = binary(_emit_bit_at, types.boolean)  # whether bit n is set
folded = unary(_emit_folded, types.int64)  # 64 bits that depend on all of the mask's
