"""java.util.Random as the Java documentation specifies it, for the reference simulator's worlds."""

from __future__ import annotations

_MULTIPLIER = 0x5DEECE66D
_INCREMENT = 0xB
_MODULUS = 2**48


def java_int(number: int) -> int:
    """The number as a Java int, which wraps round at 32 signed bits."""
    return (number + 2**31) % 2**32 - 2**31


class JavaRandom:
    def __init__(self, seed: int) -> None:
        self._state = (seed ^ _MULTIPLIER) % _MODULUS

    def next_int(self, bound: int) -> int:
        bits = self._next_31_bits()
        if bound.bit_count() == 1:
            return bound * bits >> 31
        # Draws from the last, incomplete run of `bound` numbers would favour small results.
        while bits - bits % bound + bound > 2**31:
            bits = self._next_31_bits()
        return bits % bound

    def _next_31_bits(self) -> int:
        self._state = (self._state * _MULTIPLIER + _INCREMENT) % _MODULUS
        return self._state >> 17
