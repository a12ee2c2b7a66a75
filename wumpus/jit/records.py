"""Records in kernels: making one without an array, and copying, hashing and comparing them."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import ExitStack
from typing import Any

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core import cgutils
from numba.extending import intrinsic

HASH_MULTIPLIER = 0x2545F4914F6CDD1D

_WORD = ir.IntType(64)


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


@intrinsic
def copy_record(_typing: Any, record: Any, _target: Any) -> Any:
    """In a kernel, copy all the fields of one record to another of the same type."""

    def emit(context: Any, builder: Any, _signature: Any, pair: Any) -> Any:
        cgutils.raw_memcpy(builder, pair[1], pair[0], _WORD(record.size), 1)
        return context.get_dummy_value()

    return types.none(record, record), emit


def hash_ignoring(ignored: Collection[str]) -> Any:
    """Return a function for kernels: a hash of a seed and of all a record's fields but `ignored`."""

    @intrinsic
    def hash_of(_typing: Any, record: Any, _seed: Any) -> Any:
        # For each word of 64 bits in the record, the mask of the bits that count.
        counted = np.zeros(record.dtype.itemsize, np.uint8)
        for name, (dtype, offset, *_) in record.dtype.fields.items():
            if name not in ignored:
                counted[offset : offset + dtype.itemsize] = 0xFF

        def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
            fields, result = arguments
            for position, mask in enumerate(counted.view(np.int64).tolist()):
                word = builder.load(cgutils.get_record_member(builder, fields, 8 * position, _WORD))
                result = builder.mul(
                    builder.xor(result, builder.and_(word, _WORD(mask))), _WORD(HASH_MULTIPLIER)
                )
                result = builder.xor(result, builder.lshr(result, _WORD(32)))
            return result

        return types.int64(record, types.int64), emit

    return hash_of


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
