"""What kernels are built from: structs, vectors, wide integers, records, and calls of each other."""

import copy
import pickle
from dataclasses import dataclass, replace

import numpy as np
import pytest

from wumpus.jit.kernels import kernel
from wumpus.jit.records import equality_ignoring
from wumpus.jit.structs import Struct
from wumpus.jit.vectors import aligned, load, nonzero, padded, permuted, square_roots, store, total
from wumpus.jit.wide_integers import WORDS, bit_at, count_ones, folded, less_one, trailing_zeros


@dataclass(frozen=True)
class Inner(Struct):
    flag: bool
    grid: np.ndarray


@dataclass(frozen=True)
class Outer(Struct):
    scale: float
    pair: tuple
    inner: Inner
    offset: int


def read(outer):
    grid = outer.inner.grid
    number = outer.scale * grid[1, 2] + outer.pair[0] * outer.pair[1] + outer.offset
    return number, outer.inner.flag, grid.shape, grid.size, grid.itemsize, outer.pair[2][-1]


@kernel
def overwrite(outer):
    outer.inner.grid[1, 2] = 100


@kernel
def mix(values, order, result):
    vector = load(values, 1, 4)
    store(result, 2, max(1.0 - 2.0 * permuted(vector, load(order, 0, 4)), 0.0) + vector * vector)
    return total(vector)


@kernel
def factorial(n):
    return n * factorial(n - 1) if n else 1


@kernel
def choose(n, k):
    if k > n:
        raise ValueError("too many")
    return factorial(n) // factorial(k) // factorial(n - k)


@kernel
def pairs(n):
    return choose(n, np.int64(2))


def an_outer():
    return Outer(-1.5, (3, 0.25, np.int8([4, -5])), Inner(True, np.arange(12.0).reshape(3, 4)), -7)


def test_a_kernel_reads_a_struct_as_python_does():
    compiled, outer = kernel(read), an_outer()
    strided = Inner(False, np.arange(40, dtype=np.int16).reshape(5, 8)[::2, ::2])
    for struct in outer, replace(outer, scale=2.0), replace(outer, inner=strided):
        assert compiled(struct) == read(struct)


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda outer: pickle.loads(pickle.dumps(outer))])
def test_a_copy_of_a_struct_points_to_its_own_arrays(copied):
    original = an_outer()
    kernel(read)(original)
    duplicate = copied(original)
    overwrite(duplicate)
    assert (original.inner.grid[1, 2], duplicate.inner.grid[1, 2]) == (6, 100)


def test_a_struct_refuses_a_number_that_it_would_garble():
    with pytest.raises(TypeError, match="cannot hold a float32"):
        kernel(read)(replace(an_outer(), scale=np.float32(1.5)))


def test_a_struct_may_hold_an_array_of_records():
    masks = np.zeros((2, 3), np.dtype([(WORDS, np.int64, (4,))], align=True))
    masks[WORDS][1, 2] = 1, 0, 3, 7
    assert kernel(lambda inner: count_ones(inner.grid[1, 2]))(Inner(True, masks)) == 6


def test_vectors_compute_as_numpy_does():
    values, order = np.float32([9, 0.25, 1, -2, 0.125, 9]), np.int32([2, 0, 3, 1])
    result, part = np.zeros(7, np.float32), values[1:5]
    assert mix(values, order, result) == part.sum()
    assert result.tolist() == [0, 0, *np.maximum(1 - 2 * part[order], 0) + part**2, 0]


@kernel
def take_roots(values):
    store(values, 1, square_roots(load(values, 1, 5)))
    return nonzero(load(values, 0, 7))


def test_a_vector_of_any_length_has_square_roots_and_a_mask_of_what_is_not_zero():
    values = np.float32([-4, 9, 0, 2, -0.0, 16, 25, 1])
    assert take_roots(values) == 0b1101011
    assert values.tolist() == [-4, 3, 0, np.sqrt(np.float32(2)), 0, 4, 25, 1]


def test_every_padded_record_of_an_aligned_array_begins_on_a_cache_line():
    records = np.zeros(3, padded(np.dtype([("count", np.int16), ("weights", float, (9,))])))
    records["count"] = 1, 2, 3
    copies = [aligned(records) for _ in range(5)]
    assert {array[i:].ctypes.data % 64 for array in copies for i in range(3)} == {0}
    assert copies[0]["count"].tolist() == [1, 2, 3]


def test_a_kernel_can_be_called_by_python_by_another_and_by_itself():
    assert (pairs(6), choose(6, 3), factorial(5)) == (15, 20, 120)
    with pytest.raises(ValueError, match="too many"):
        pairs(1)


@kernel
def work_on_masks(masks, n):
    a, b = masks[0], masks[1]
    masks[2] = (a & ~b | b << n) >> 3
    masks[3] = less_one(a)
    return count_ones(a), trailing_zeros(a), bit_at(a, n), bit_at(a, n + 1), a == b, folded(a) == folded(b)


def test_wide_integers_compute_as_pythons_do():
    a, b, n = 0b101 << 128 | 1 << 70, 1 << 255 | 1 << 130 | 3, 128
    data = b"".join(number.to_bytes(32, "little") for number in (a, b, 0, 0))
    masks = np.frombuffer(bytearray(data), np.dtype([(WORDS, np.int64, (4,))], align=True))
    assert work_on_masks(masks, n) == (3, 70, True, False, False, False)
    results = [int.from_bytes(mask.tobytes(), "little") for mask in masks[2:]]
    assert results == [(a & ~b | b << n) % 2**256 >> 3, a - 1]


are_alike = equality_ignoring(["weight"])


@kernel
def first_two_are_alike(records):
    return are_alike(records[0], records[1])


def test_records_are_compared_in_every_field_but_the_ignored():
    fields = [
        ("flag", np.bool_),
        ("weight", float),
        ("mask", [(WORDS, np.int64, (4,))]),
        ("square", np.int16),
    ]
    dtype = np.dtype(fields, align=True)
    assert first_two_are_alike(np.zeros(2, dtype))
    for name, (field, offset) in dtype.fields.items():
        records = np.zeros(2, dtype)
        records.view(np.uint8)[offset + field.itemsize - 1] = 1
        assert first_two_are_alike(records) == (name == "weight")
