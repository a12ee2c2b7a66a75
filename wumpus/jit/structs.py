"""Bundles of arrays that kernels take by reference.

numba passes a tuple by value, as seven or more numbers for each array in it, and works out its type at every
call from Python. A struct is one pointer to a row of words, which is laid out once and never changes.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import count
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core.typing.templates import AttributeTemplate
from numba.extending import NativeValue, infer_getattr, lower_getattr_generic, models, register_model, unbox

_WORD = ir.IntType(64)


@dataclass(frozen=True)
class Struct:
    """The base of a frozen dataclass of numbers, arrays, tuples, structs and None, for kernels to read."""

    @classmethod
    def names(cls) -> list[str]:
        return [field.name for field in fields(cls)]

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.names()}

    def __reduce__(self) -> Any:
        return type(self), tuple(self.to_dict().values())  # a copy needs an address of its own

    @cached_property
    def _numba_type_(self) -> _StructType:
        kinds = {name: numba.typeof(value) for name, value in self.to_dict().items()}
        return _StructType(type(self).__name__, kinds)

    @cached_property
    def _address(self) -> int:
        row = np.array(list(_words(tuple(self.to_dict().values()))), np.int64)
        return vars(self).setdefault("_row", row).ctypes.data  # another thread may have been first


def _words(value: Any) -> Iterator[int]:
    """As numba lays the value out. An array has no owner there, since the struct keeps it alive."""
    if isinstance(value, Struct):
        yield value._address
    elif isinstance(value, np.ndarray):
        yield from (0, 0, value.size, value.itemsize, value.ctypes.data, *value.shape, *value.strides)
    elif isinstance(value, tuple):
        yield from (word for each in value for word in _words(each))
    else:
        yield (
            np.float64(value).view(np.int64).item() if isinstance(value, float) else (value or 0).__index__()
        )


class _StructType(numba.types.Type):
    def __init__(self, name: str, kinds: dict[str, Any]) -> None:
        super().__init__(f"{name}_{hashlib.sha256(repr(kinds).encode()).hexdigest()[:12]}")
        self.fields = kinds


@register_model(_StructType)
class _StructModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _StructType) -> None:
        super().__init__(manager, kind, _WORD.as_pointer())


@unbox(_StructType)
def _unbox(_kind: _StructType, value: Any, call: Any) -> Any:
    address = call.pyapi.object_getattr_string(value, "_address")
    pointer = call.builder.bitcast(call.pyapi.long_as_voidptr(address), _WORD.as_pointer())
    call.pyapi.decref(address)
    return NativeValue(pointer, call.pyapi.c_api_error())


@infer_getattr
class _FieldTypes(AttributeTemplate):
    key = _StructType

    def generic_resolve(self, kind: _StructType, name: str) -> Any:
        return kind.fields.get(name)


@lower_getattr_generic(_StructType)
def _read_field(context: Any, builder: Any, kind: _StructType, row: Any, name: str) -> Any:
    layouts = [context.get_value_type(each) for each in kind.fields.values()]
    field = list(kind.fields).index(name)
    return _load(builder, row, layouts[field], count(sum(map(_n_words, layouts[:field]))))


def _n_words(layout: Any) -> int:
    return sum(map(_n_words, layout.elements)) if isinstance(layout, ir.Aggregate) else 1


def _load(builder: Any, row: Any, layout: Any, positions: Iterator[int]) -> Any:
    if isinstance(layout, ir.Aggregate):
        value = layout(ir.Undefined)
        for i, element in enumerate(layout.elements):
            value = builder.insert_value(value, _load(builder, row, element, positions), i)
        return value
    stored = _WORD if isinstance(layout, ir.IntType) else layout
    word = builder.load(builder.bitcast(builder.gep(row, [_WORD(next(positions))]), stored.as_pointer()))
    word.set_metadata("invariant.load", builder.module.add_metadata([]))  # so that loops need not reload it
    return word if stored == layout else builder.trunc(word, layout)
