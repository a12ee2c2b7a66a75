"""Comparing records in kernels, field by field, as their type lists them."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import ExitStack
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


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
