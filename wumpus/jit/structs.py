"""Bundles of arrays that kernels take by reference.

numba passes a tuple by value, as seven or more numbers for each array in it, and works out its type at every
call from Python. A struct is one pointer to a row of 64-bit words, which is filled once and never changes.

A number takes one word, a tuple the words of its items, and another struct its address. An array takes its
size, address, shape and strides. Where a kernel reads it, numba's data model says how those are laid out.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import cache, cached_property
from itertools import count
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import NativeValue, infer_getattr, lower_getattr_generic, models, register_model, unbox

_WORD = ir.IntType(64)


@dataclass(frozen=True)
class Struct:
    """The base of a frozen dataclass of numbers, arrays, tuples, structs and None, for kernels to read."""

    @classmethod
    def names(cls) -> list[str]:
        """Return the names of the fields, in their order."""
        return [field.name for field in fields(cls)]

    def to_dict(self) -> dict[str, Any]:
        """Return the fields by name."""
        return {name: getattr(self, name) for name in self.names()}

    def __reduce__(self) -> Any:
        return type(self), tuple(self.to_dict().values())  # a copy needs an address of its own

    @cached_property
    def _numba_type_(self) -> _StructType:
        field_types = tuple((name, _type_of(value)) for name, value in self.to_dict().items())
        return _struct_type(type(self).__name__, field_types)

    @cached_property
    def _address(self) -> int:
        row = np.array(list(_words(tuple(self.to_dict().values()))), np.int64)
        return vars(self).setdefault("_row", row).ctypes.data  # another thread may have been first


# Working out numba's types takes longer than a small search, so each is worked out once.
_array_types: dict[tuple[np.dtype[Any], int, int], Any] = {}


def _type_of(value: Any) -> Any:
    """Return numba's type for a value."""
    if not isinstance(value, np.ndarray):
        return numba.typeof(value)
    key = value.dtype, value.ndim, value.flags.num
    if key not in _array_types:
        _array_types[key] = numba.typeof(value)
    return _array_types[key]


@cache
def _struct_type(name: str, field_types: tuple[tuple[str, Any], ...]) -> _StructType:
    return _StructType(name, dict(field_types))


def _words(value: Any) -> Iterator[int]:
    """Yield the words that stand for a value in a struct's row."""
    if isinstance(value, Struct):
        yield value._address
    elif isinstance(value, np.ndarray):
        yield value.size
        yield value.ctypes.data
        yield from value.shape
        yield from value.strides
    elif isinstance(value, tuple):
        for item in value:
            yield from _words(item)
    elif isinstance(value, float):
        yield np.float64(value).view(np.int64).item()
    elif value is None:
        yield 0
    elif isinstance(value, int | np.integer | np.bool_):
        yield int(value)
    else:
        raise TypeError(f"a struct cannot hold a {type(value).__name__}")


def _n_words(numba_type: Any) -> int:
    """Return how many words a value of this type takes in a struct's row."""
    if isinstance(numba_type, types.Array):
        return 2 + 2 * numba_type.ndim
    if isinstance(numba_type, types.BaseTuple):
        return sum(map(_n_words, numba_type))
    return 1


# What numba needs for a new type: its name, its form in LLVM, how it comes from Python, and its attributes.


class _StructType(types.Type):
    def __init__(self, name: str, field_types: dict[str, Any]) -> None:
        digest = hashlib.sha256(repr(field_types).encode()).hexdigest()[:12]
        super().__init__(f"{name}_{digest}")  # numba tells types apart by their names
        self.fields = field_types


@register_model(_StructType)
class _StructModel(models.PrimitiveModel):
    def __init__(self, manager: Any, struct_type: _StructType) -> None:
        super().__init__(manager, struct_type, _WORD.as_pointer())


@unbox(_StructType)
def _unbox(_struct_type: _StructType, value: Any, call: Any) -> Any:
    builder, python = call.builder, call.pyapi
    row = cgutils.alloca_once(builder, _WORD.as_pointer())
    address = python.object_getattr_string(value, "_address")
    with builder.if_then(cgutils.is_not_null(builder, address), likely=True):  # null if `_address` raised
        builder.store(builder.bitcast(python.long_as_voidptr(address), _WORD.as_pointer()), row)
        python.decref(address)
    return NativeValue(builder.load(row), python.c_api_error())


@infer_getattr
class _FieldTypes(AttributeTemplate):
    key = _StructType

    def generic_resolve(self, struct_type: _StructType, name: str) -> Any:
        return struct_type.fields.get(name)


@lower_getattr_generic(_StructType)
def _read_field(context: Any, builder: Any, struct_type: _StructType, row: Any, name: str) -> Any:
    earlier = list(struct_type.fields.values())[: list(struct_type.fields).index(name)]
    reader = _RowReader(context, builder, row, first_word=sum(map(_n_words, earlier)))
    return reader.value(struct_type.fields[name])


class _RowReader:
    """Writes the LLVM code that reads values from a struct's row, one word after another."""

    def __init__(self, context: Any, builder: Any, row: Any, first_word: int) -> None:
        self._context = context
        self._builder = builder
        self._row = row
        self._positions = count(first_word)

    def value(self, numba_type: Any) -> Any:
        """Read the next value, which has this type."""
        if isinstance(numba_type, types.Array):
            return self._array(numba_type)
        if isinstance(numba_type, types.BaseTuple):
            items = [self.value(item_type) for item_type in numba_type]
            return self._context.make_tuple(self._builder, numba_type, items)
        return self._word(self._context.get_value_type(numba_type))

    def _array(self, array_type: Any) -> Any:
        """Read an array, and put each of its members where numba's model of arrays has it.

        numba's `populate_array` would do the same through memory, which makes for much more code to compile.
        """
        builder = self._builder
        element = self._context.get_data_type(array_type.dtype)
        members = {
            "nitems": self._word(_WORD),
            "data": self._word(element.as_pointer()),
            "shape": cgutils.pack_array(builder, [self._word(_WORD) for _ in range(array_type.ndim)], _WORD),
            "strides": cgutils.pack_array(
                builder, [self._word(_WORD) for _ in range(array_type.ndim)], _WORD
            ),
            "itemsize": _WORD(self._context.get_abi_sizeof(element)),
        }
        model = self._context.data_model_manager[array_type]
        array = self._context.get_constant_null(
            array_type
        )  # it has no owner, since the struct keeps it alive
        for name, member in members.items():
            array = builder.insert_value(array, member, model.get_field_position(name))
        return array

    def _word(self, llvm_type: Any) -> Any:
        """Read the next word as an integer of any width, a float or a pointer."""
        builder = self._builder
        stored_type = _WORD if isinstance(llvm_type, ir.IntType) else llvm_type
        address = builder.gep(self._row, [_WORD(next(self._positions))])
        word = builder.load(builder.bitcast(address, stored_type.as_pointer()))
        # The row never changes, so a loop need not load the word again.
        word.set_metadata("invariant.load", builder.module.add_metadata([]))
        return word if stored_type == llvm_type else builder.trunc(word, llvm_type)
