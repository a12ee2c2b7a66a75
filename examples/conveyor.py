"""A simple reflex agent that picks flawed items off a conveyor belt.

python examples/conveyor.py examples/belt.txt

The file holds a number for each place on the belt: its item's flaws, 0 if it is empty, and -1 for the end.
"""

from __future__ import annotations

import argparse
import re
from collections import deque
from collections.abc import Callable, Iterable
from enum import Enum
from pathlib import Path

from wumpus import interact
from wumpus.support.files import read_text

EMPTY, END = 0, -1


class Move(Enum):
    PICKUP = "PICKUP"
    ADVANCE = "ADVANCE"
    STOP = "STOP"


class Inspector:
    """Two numbers in, an action out. It has no state, and never sees the belt."""

    def decide(self, front: int, behind: int) -> Move:
        """Return the move: pick up the front item if it has more flaws than the place behind it.

        An empty place and the end count as no flaws, so the last item is picked up. Comparing the bare
        numbers would never end: picking up the last item leaves 0 in front, and 0 is more than -1.
        """
        if front == behind == END:
            return Move.STOP
        return Move.PICKUP if front > max(behind, EMPTY) else Move.ADVANCE


class Adapter:
    """Makes an Agent of a function of two numbers."""

    def __init__(self, decide: Callable[[int, int], Move]) -> None:
        self._decide = decide

    def reset(self) -> None:
        """There is nothing to forget."""

    def process(self, percept: tuple[int, int]) -> Move:
        return self._decide(*percept)


class Belt:
    """The environment. Beyond its last place it reads -1 for ever."""

    def __init__(self, places: Iterable[int]) -> None:
        self._places = deque([*places, END, END])
        self._stopped = False
        self.picked: list[int] = []

    def is_done(self) -> bool:
        return self._stopped

    def percept(self, name: str) -> tuple[int, int]:
        return self._places[0], self._places[1]

    def execute(self, name: str, action: Move) -> None:
        if action is Move.STOP:
            self._stopped = True
        elif action is Move.ADVANCE:
            self._places.popleft()
            self._places.append(END)
        elif self._places[0] > EMPTY:
            self.picked.append(self._places[0])
            self._places[0] = EMPTY


def read_belt(path: Path) -> list[int]:
    """Return the places before the end. The -1 may be left out, and # starts a comment."""
    places: list[int] = []
    ended = False
    for number, line in enumerate(read_text(path).splitlines(), 1):
        for word in re.findall(r"[^\s,;]+", line.partition("#")[0]):
            if not re.fullmatch(r"-1|[0-9]{1,18}", word):
                raise ValueError(f"{path}, line {number}: {word[:30]!r} is neither a number of flaws nor -1")
            if int(word) == END:
                ended = True
            elif ended:
                raise ValueError(f"{path}, line {number}: {word} comes after the -1 that ends the belt")
            else:
                places.append(int(word))
    return places


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", type=Path)
    try:
        belt = Belt(read_belt(parser.parse_args().file))
    except (OSError, ValueError) as error:
        parser.exit(2, f"error: {error}\n")
    for _, (front, behind), action in interact(belt, {"inspector": Adapter(Inspector().decide)}):
        print(f"front {front:2}  behind {behind:2}  {action.name}")


if __name__ == "__main__":
    main()
