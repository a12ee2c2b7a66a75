"""Records in kernels: making one without an array, and comparing two field by field."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import ExitStack
from typing import Any

from llvmlite import ir
from numba import from_dtype, types
from numba.core import cgutils
from numba.extending import intrinsic


def local_record(dtype: Any) -> Any:
    """Return a function for kernels that makes a record of this type, whose fields are not set.

    The record is a local variable of the kernel that calls the function, so that kernel must not return it.
    """
    record = from_dtype(dtype)

    @intrinsic
    def new_record(_typing: Any) -> Any:
        def emit(context: Any, builder: Any, _signature: Any, _arguments: Any) -> Any:
            with builder.goto_entry_block():
                memory = builder.alloca(context.get_data_type(record))
            memory.align = dtype.alignment
            return memory

        return record(), emit

    return new_record


def equality_ignoring(ignored: Collection[str]) -> Any:
    """Return a function for kernels: whether two records have the same bits in all fields but `ignored`.

    It compares the fields in their order, and stops at the first that differs.
    """

    @intrinsic
    def are_equal(_typing: Any, record: Any, _other: Any) -> Any:
        compared = [field for name, field in record.dtype.fields.items() if name not in ignored]

        def emit(_context: Any, builder: Any, _signature: Any, pair: Any) -> Any:
            result = cgutils.alloca_once_value(builder, cgutils.false_bit)
            with ExitStack() as nested_ifs:
                for dtype, offset, *_ in compared:
                    bits = ir.IntType(8 * dtype.itemsize)
                    addresses = [cgutils.get_record_member(builder, one, offset, bits) for one in pair]
                    left, right = (builder.load(address, align=dtype.alignment) for address in addresses)
                    nested_ifs.enter_context(builder.if_then(builder.icmp_unsigned("==", left, right)))
                builder.store(cgutils.true_bit, result)
            return builder.load(result)

        return types.boolean(record, record), emit

    return are_equal
