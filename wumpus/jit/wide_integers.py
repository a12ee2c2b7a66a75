"""Integers of more than 64 bits for numba, so that one kernel serves every board.

In an array such an integer is a record with the one field WORDS. In a kernel it takes `& | ~ << >> ==` and
truth tests as an int64 does, and LLVM splits the work into words. Reading a field gives a reference to it,
not a copy; what an operator returns is a value.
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


class Wide(types.Type):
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
    def __init__(self, manager: Any, kind: Wide) -> None:
        super().__init__(manager, kind, ir.IntType(kind.n_bits))


def value_type(kind: Any) -> Any:
    """The type that a mask has once it is loaded: int64 or Wide. None if this is no mask."""
    if isinstance(kind, types.Record) and list(kind.fields) == [WORDS]:
        return Wide(8 * kind.size)
    return types.int64 if isinstance(kind, types.Integer) else kind if isinstance(kind, Wide) else None


@lower_cast(types.Record, Wide)
def _load(context: Any, builder: Any, _record: Any, wide: Wide, address: Any) -> Any:
    return builder.load(builder.bitcast(address, context.get_value_type(wide).as_pointer()), align=8)


@lower_cast(Wide, types.Record)
def _spill(context: Any, builder: Any, _wide: Wide, record: Any, bits: Any) -> Any:
    return builder.bitcast(cgutils.alloca_once_value(builder, bits), context.get_value_type(record))


def unary(emit: Callable[[Any, Any], Any], result: Any = None) -> Any:
    """A function of one mask of any width. `emit` writes its LLVM; its `result` is a mask by default."""

    @intrinsic
    def function(_context: Any, mask: Any) -> Any:
        kind = value_type(mask)
        return (kind if result is None else result)(kind), lambda _c, builder, _s, args: emit(builder, *args)

    return function


def binary(emit: Callable[[Any, Any, Any], Any], result: Any = None) -> Any:
    """As `unary`, for a mask and then another mask or an integer."""

    @intrinsic
    def function(_context: Any, mask: Any, other: Any) -> Any:
        kind = value_type(mask)
        signature = (kind if result is None else result)(kind, value_type(other))
        return signature, lambda _c, builder, _s, args: emit(builder, *args)

    return function


def _define_unary(symbol: Any, function: Any) -> None:
    @overload(symbol, jit_options=CALLEE_OPTIONS | {"_nrt": False}, strict=False)
    def _(mask: Any) -> Any:
        return (lambda mask: function(mask)) if isinstance(value_type(mask), Wide) else None


def _define_binary(symbols: tuple[Any, ...], function: Any) -> None:
    for symbol in symbols:

        @overload(symbol, jit_options=CALLEE_OPTIONS | {"_nrt": False}, strict=False)
        def _(mask: Any, other: Any) -> Any:
            return (lambda mask, other: function(mask, other)) if isinstance(value_type(mask), Wide) else None


_define_unary(operator.invert, unary(lambda llvm, a: llvm.not_(a)))
_define_unary(operator.not_, unary(lambda llvm, a: llvm.icmp_unsigned("==", a, a.type(0)), types.boolean))
_define_unary(bool, unary(lambda llvm, a: llvm.icmp_unsigned("!=", a, a.type(0)), types.boolean))
_define_binary((operator.and_, operator.iand), binary(lambda llvm, a, b: llvm.and_(a, b)))
_define_binary((operator.or_, operator.ior), binary(lambda llvm, a, b: llvm.or_(a, b)))
_define_binary((operator.eq,), binary(lambda llvm, a, b: llvm.icmp_unsigned("==", a, b), types.boolean))
_define_binary((operator.lshift,), binary(lambda llvm, a, n: llvm.shl(a, llvm.zext(n, a.type))))
_define_binary((operator.rshift,), binary(lambda llvm, a, n: llvm.lshr(a, llvm.zext(n, a.type))))
