"""Random numbers as a pure function of a seed and a counter (SplitMix64: Steele, Lea and Flood, 2014).

With no state, any trial can be played alone and on any worker, without the draws of the trials before it.
Stored results are replayed through these functions, so what they return must never change.
"""

from __future__ import annotations

import secrets

import numpy as np

from wumpus.jit.kernels import Array, kernel, widen
from wumpus.support.checks import MAX_SEED, whole_number

Randomness = np.random.Generator | int | None

_GOLDEN_GAMMA = np.uint64(0x9E3779B97F4A7C15)


@kernel
def _scramble(bits: np.uint64) -> np.uint64:
    """Return SplitMix64's mix of these bits, in which each depends on all."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel
def draw(seed: int, counter: int) -> int:
    """Return 63 random bits, which can seed a stream of their own."""
    bits = _scramble(_scramble(np.uint64(seed)) + np.uint64(counter + 1) * _GOLDEN_GAMMA)
    return widen(bits >> np.uint64(1))


@kernel
def uniform(seed: int, counter: int) -> float:
    """Return a random number in [0, 1)."""
    return (draw(seed, counter) >> 10) / 2.0**53


@kernel
def index_at(cumulative: Array, u: float) -> int:
    """Return the index of the first running sum above `u`, or the last index if rounding leaves none."""
    low, high = 0, len(cumulative) - 1
    while low < high:
        middle = (low + high) // 2
        if cumulative[middle] <= u:
            low = middle + 1
        else:
            high = middle
    return low


def generator_for(seed: int) -> np.random.Generator:
    """Return a numpy Generator from which `seed_in` reads `seed` back.

    So an agent draws the same numbers whether it is handed a Generator or, in a batch, just the seed.
    """
    bits = np.random.SFC64(seed)
    state = bits.state
    words = state["state"]["state"]
    words[0] = (2 * seed - int(words[1]) - int(words[3])) % 2**64  # SFC64 first outputs the sum of these
    bits.state = state
    return np.random.Generator(bits)


def seed_in(rng: np.random.Generator) -> int:
    """Draw a seed from any Generator. From a new `generator_for(seed)`, it draws that very seed."""
    return int(rng.integers(2**63))


def seed_from(source: Randomness) -> int:
    """Return a seed as given, or drawn from a generator, or, for None, from the operating system."""
    if source is None:
        return secrets.randbelow(MAX_SEED)
    if isinstance(source, np.random.Generator):
        return int(source.integers(MAX_SEED))
    return whole_number("seed", source, 0, MAX_SEED)


def generator_from(source: Randomness) -> np.random.Generator:
    """Return a generator as given, or a new one from a seed."""
    return source if isinstance(source, np.random.Generator) else np.random.default_rng(seed_from(source))
