"""Vectors for kernels: a few numbers that the processor works on at once (SIMD).

The compiler finds these by itself only in long loops. A vector takes `+`, `-`, `*` and `max` with another, or
with a number, element by element. Every machine rounds these alike.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model

Vector = Any

_INDEX = ir.IntType(32)


class _VectorType(types.Type):
    def __init__(self, element: Any, length: int) -> None:
        super().__init__(f"Vector({element}, {length})")
        self.element, self.length = element, length


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _VectorType) -> None:
        super().__init__(manager, kind, ir.VectorType(manager[kind.element].get_value_type(), kind.length))


@intrinsic(prefer_literal=True)
def load(_context: Any, array: Any, start: Any, length: Any) -> Any:
    """`array.flat[start : start + length]`, of a contiguous array. The length must be a constant."""
    if not (isinstance(length, types.IntegerLiteral) and array.is_c_contig):
        return None

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(
            _pointer(context, builder, array, values[0], values[1], signature.return_type), align=4
        )

    return _VectorType(array.dtype, length.literal_value)(array, types.int64, length), emit


@intrinsic
def store(_context: Any, array: Any, start: Any, vector: Any) -> Any:
    """The reverse of `load`."""
    if not (array.is_c_contig and array.dtype == vector.element):
        return None

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> None:
        builder.store(values[2], _pointer(context, builder, array, values[0], values[1], vector), align=4)

    return types.void(array, types.int64, vector), emit


@intrinsic
def permuted(_context: Any, vector: Any, order: Any) -> Any:
    """`vector[order]`, where `order` is a vector of integers."""

    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        result = values[0]
        for i in map(_INDEX, range(vector.length)):
            element = builder.extract_element(values[0], builder.extract_element(values[1], i))
            result = builder.insert_element(result, element, i)
        return result

    return vector(vector, order), emit


@intrinsic
def total(_context: Any, vector: Any) -> Any:
    """The sum of its elements, whose number is a power of two."""

    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        (rest,) = values
        while half := rest.type.count // 2:
            orders = (ir.VectorType(_INDEX, half)(list(range(first, first + half))) for first in (0, half))
            rest = builder.fadd(*(builder.shuffle_vector(rest, rest, order) for order in orders))
        return builder.extract_element(rest, _INDEX(0))

    return vector.element(vector), emit


def _pointer(context: Any, builder: Any, kind: Any, array: Any, start: Any, vector: _VectorType) -> Any:
    data = builder.extract_value(array, context.data_model_manager[kind].get_field_position("data"))
    return builder.bitcast(builder.gep(data, [start]), context.get_value_type(vector).as_pointer())


def _repeated(builder: Any, value: Any, layout: Any) -> Any:
    if value.type == layout:
        return value
    first = builder.insert_element(layout(ir.Undefined), value, _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, layout.count)(None))


def _define(symbol: Any, emit: Callable[[Any, Any, Any], Any]) -> None:
    @infer_global(symbol)
    class _Typing(AbstractTemplate):
        def generic(self, kinds: Any, _keywords: Any) -> Any:
            vector = next((each for each in kinds if isinstance(each, _VectorType)), None)
            if vector is None or len(kinds) != 2:
                return None
            return vector(*(vector if each == vector else vector.element for each in kinds))

    @lower_builtin(symbol, _VectorType, _VectorType)
    @lower_builtin(symbol, _VectorType, types.Float)
    @lower_builtin(symbol, types.Float, _VectorType)
    def _(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        layout = context.get_value_type(signature.return_type)
        return emit(builder, *(_repeated(builder, each, layout) for each in values))


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.iadd, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)
_define(max, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
