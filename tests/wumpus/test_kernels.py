"""What kernels are built from: structs, vectors, and calls of one kernel by another."""

import copy
import pickle
from dataclasses import dataclass, replace

import numpy as np
import pytest

from wumpus.jit.kernels import kernel
from wumpus.jit.structs import Struct
from wumpus.jit.vectors import load, permuted, store, total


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
    return outer.scale * outer.inner.grid[1, 2] + outer.pair[0] * outer.pair[
        1
    ] + outer.offset, outer.inner.flag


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
    return Outer(-1.5, (3, 0.25), Inner(True, np.arange(12.0).reshape(3, 4)), -7)


def test_a_kernel_reads_a_struct_as_python_does():
    compiled, outer = kernel(read), an_outer()
    strided = Inner(False, np.arange(40, dtype=np.int16).reshape(5, 8)[::2, ::2])
    for each in outer, replace(outer, scale=2.0), replace(outer, inner=strided):
        assert compiled(each) == read(each)


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda outer: pickle.loads(pickle.dumps(outer))])
def test_a_copy_of_a_struct_points_to_its_own_arrays(copied):
    original = an_outer()
    kernel(read)(original)
    twin = copied(original)
    overwrite(twin)
    assert (original.inner.grid[1, 2], twin.inner.grid[1, 2]) == (6, 100)


def test_vectors_compute_as_numpy_does():
    values, order = np.float32([9, 0.25, 1, -2, 0.125, 9]), np.int32([2, 0, 3, 1])
    result, part = np.zeros(7, np.float32), values[1:5]
    assert mix(values, order, result) == part.sum()
    assert result.tolist() == [0, 0, *np.maximum(1 - 2 * part[order], 0) + part**2, 0]


def test_a_kernel_can_be_called_by_python_by_another_and_by_itself():
    assert (pairs(6), choose(6, 3), factorial(5)) == (15, 20, 120)
    with pytest.raises(ValueError, match="too many"):
        pairs(1)
