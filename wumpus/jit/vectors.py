"""Vectors for kernels: a few numbers that the processor works on at once (SIMD).

The compiler finds these by itself only in long loops. A kernel gets a vector from `load`. It takes `+`, `-`,
`*` and `max` with another, or with a number, element by element. Every machine rounds these alike.

Each operation is a numba intrinsic: a function of the arguments' types, which returns a signature and a
function `emit` that writes the LLVM instructions. It returns None for types that it does not take.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model
from numpy.typing import DTypeLike, NDArray

Vector = Any

CACHE_LINE = 64  # bytes. A vector that straddles two lines takes twice as long to load.

_INDEX = ir.IntType(32)
_MASK = ir.IntType(64)


def aligned_empty(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Return an array, not filled in, that begins on a cache line. numpy's own seldom do."""
    n_bytes = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.empty(n_bytes + CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % CACHE_LINE
    return memory[start : start + n_bytes].view(dtype).reshape(shape)


def aligned(array: NDArray[Any]) -> NDArray[Any]:
    """Return a copy of an array that begins on a cache line."""
    copy = aligned_empty(array.shape, array.dtype)
    copy[...] = array
    return copy


def padded(record: np.dtype[Any]) -> np.dtype[Any]:
    """Return a record type with room at its end, so that all in an aligned array begin on a cache line."""
    names = record.names or ()
    size = math.ceil(record.itemsize / CACHE_LINE) * CACHE_LINE
    return np.dtype({"names": names, "formats": [record[name] for name in names], "itemsize": size})


class _VectorType(types.Type):
    def __init__(self, element: Any, length: int) -> None:
        super().__init__(f"Vector({element}, {length})")
        self.element = element
        self.length = length


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _VectorType) -> None:
        element = manager[vector.element].get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.length))


@intrinsic(prefer_literal=True)
def load(_context: Any, array: Any, start: Any, length: Any) -> Any:
    """Return `array.flat[start : start + length]` of a contiguous array. The length must be a constant."""
    if not (isinstance(length, types.IntegerLiteral) and array.is_c_contig):
        return None
    vector = _VectorType(array.dtype, length.literal_value)

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.load(_pointer(context, builder, array, values[0], values[1], vector), align=4)

    return vector(array, types.int64, length), emit


@intrinsic
def store(_context: Any, array: Any, start: Any, vector: Any) -> Any:
    """Write a vector into a contiguous array, from `array.flat[start]` on."""
    if not (array.is_c_contig and array.dtype == vector.element):
        return None

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> None:
        builder.store(values[2], _pointer(context, builder, array, values[0], values[1], vector), align=4)

    return types.void(array, types.int64, vector), emit


def _pointer(context: Any, builder: Any, array_type: Any, array: Any, start: Any, vector: _VectorType) -> Any:
    """Return the address of `array.flat[start]`, as a pointer to a vector."""
    data = builder.extract_value(array, context.data_model_manager[array_type].get_field_position("data"))
    return builder.bitcast(builder.gep(data, [start]), context.get_value_type(vector).as_pointer())


@intrinsic
def permuted(_context: Any, vector: Any, order: Any) -> Any:
    """Return `vector[order]`, where `order` is a vector of integers."""

    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        elements, indices = values
        result = elements
        for i in map(_INDEX, range(vector.length)):
            element = builder.extract_element(elements, builder.extract_element(indices, i))
            result = builder.insert_element(result, element, i)
        return result

    return vector(vector, order), emit


@intrinsic
def total(_context: Any, vector: Any) -> Any:
    """Return the sum of a vector whose length is a power of two, by adding its halves until one is left."""

    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        (rest,) = values
        while rest.type.count > 1:
            half = rest.type.count // 2
            rest = builder.fadd(_slice(builder, rest, 0, half), _slice(builder, rest, half, half))
        return builder.extract_element(rest, _INDEX(0))

    return vector.element(vector), emit


@intrinsic
def nonzero(_context: Any, vector: Any) -> Any:
    """Return a mask with a bit for each element that is not 0, of a vector of at most 64 floats."""

    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        flags = builder.fcmp_unordered("!=", values[0], values[0].type(None))
        return builder.zext(builder.bitcast(flags, ir.IntType(vector.length)), _MASK)

    return types.int64(vector), emit


@intrinsic
def square_roots(_context: Any, vector: Any) -> Any:
    """Return the square root of each element of a vector of floats."""

    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        name = f"llvm.sqrt.v{vector.length}f{vector.element.bitwidth}"
        signature = ir.FunctionType(values[0].type, [values[0].type])
        return builder.call(builder.module.declare_intrinsic(name, fnty=signature), values)

    return vector(vector), emit


def _slice(builder: Any, vector: Any, start: int, length: int) -> Any:
    indices = ir.VectorType(_INDEX, length)(list(range(start, start + length)))
    return builder.shuffle_vector(vector, vector, indices)


def _as_vector(builder: Any, value: Any, llvm_type: Any) -> Any:
    """Return a vector as it is, and a number repeated in every element."""
    if value.type == llvm_type:
        return value
    first = builder.insert_element(llvm_type(ir.Undefined), value, _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, llvm_type.count)(None))


def _define(symbol: Any, emit: Callable[[Any, Any, Any], Any]) -> None:
    """Teach numba an operator on two vectors, or on a vector and a number. `emit` gets two vectors."""

    @infer_global(symbol)
    class _Typing(AbstractTemplate):
        def generic(self, operands: Any, _keywords: Any) -> Any:
            vectors = [operand for operand in operands if isinstance(operand, _VectorType)]
            if not vectors or len(operands) != 2:
                return None
            vector = vectors[0]
            return vector(*(vector if operand == vector else vector.element for operand in operands))

    @lower_builtin(symbol, _VectorType, _VectorType)
    @lower_builtin(symbol, _VectorType, types.Float)
    @lower_builtin(symbol, types.Float, _VectorType)
    def _(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        llvm_type = context.get_value_type(signature.return_type)
        return emit(builder, *(_as_vector(builder, value, llvm_type) for value in values))


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.iadd, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)
_define(max, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
