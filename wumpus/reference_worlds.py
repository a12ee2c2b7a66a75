"""The worlds that the reference simulator makes from its seeds.

The reference is Wumpus-Lite as it is used by Theseus, another project, whose game is our standard one. It
draws from java.util.Random, whose generator the Java documentation specifies. The same draws in the same
order give the same worlds here.
"""

from __future__ import annotations

from wumpus.board import HOME, Board
from wumpus.support.checks import MAX_SEED, true_or_false, whole_number
from wumpus.terms import Heading, Square

_MULTIPLIER = 0x5DEECE66D
_INCREMENT = 0xB
_MODULUS = 2**48


def reference_layout(
    seed: int, board: Board, random_start: bool
) -> tuple[list[Square], Square, Square, Square, Heading]:
    """Return the pits, the wumpus, the gold, the start and the heading of the reference's world."""
    if board.width != board.height:
        raise ValueError(f"the reference simulator has only square boards, not {board}")
    generator = JavaRandom(java_int(whole_number("seed", seed, -MAX_SEED, MAX_SEED)))

    def square_avoiding(*taken: Square) -> Square:
        while True:
            y = generator.next_int(board.height) + 1
            x = generator.next_int(board.width) + 1
            if (x, y) not in taken:
                return x, y

    start, heading = HOME, Heading.EAST
    if true_or_false("random_start", random_start):
        start = square_avoiding()
        heading = Heading(generator.next_int(4))
    first_pit = square_avoiding(start)
    second_pit = square_avoiding(start, first_pit)
    wumpus = square_avoiding(start)
    gold = square_avoiding()
    return [first_pit, second_pit], wumpus, gold, start, heading


def java_int(number: int) -> int:
    """Return the number as a Java int, which wraps round at 32 signed bits."""
    return (number + 2**31) % 2**32 - 2**31


class JavaRandom:
    """java.util.Random: a linear congruential generator with 48 bits of state."""

    def __init__(self, seed: int) -> None:
        self._state = (seed ^ _MULTIPLIER) % _MODULUS

    def next_int(self, bound: int) -> int:
        """Return a number from 0 up to but not including `bound`."""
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
