"""The game's vocabulary: actions, headings, slips, percepts and outcomes.

Each has a form for people, an enum or a named tuple, and a plain integer that stands for it in compiled code.
"""

from __future__ import annotations

from enum import IntEnum
from itertools import product
from numbers import Integral
from typing import Any, Literal, NamedTuple, TypeVar

Square = tuple[int, int]  # (x, y), counted from (1, 1) at the bottom left
Outcome = Literal["gold", "death", "timeout", "climbed"]

# Arrays with an entry for each game of a batch. They are typed as Any, so that `--help` imports no numpy.
ActionCodes = Any
PerceptCodes = Any
Seeds = Any
Indices = Any


class Action(IntEnum):
    """What an agent can do. `Rules.actions` lists the actions that a game allows."""

    GO_FORWARD = 0
    TURN_LEFT = 1
    TURN_RIGHT = 2
    GRAB = 3
    SHOOT = 4
    NO_OP = 5
    RELEASE = 6
    CLIMB = 7


class Heading(IntEnum):
    """The way the agent faces, in clockwise order. North is towards greater y, and east towards greater x."""

    NORTH = 0
    EAST = 1
    SOUTH = 2
    WEST = 3


class Slip(IntEnum):
    """Where GO_FORWARD takes the agent, relative to its heading."""

    AHEAD = 0
    LEFT = 1
    RIGHT = 2


class Percept(NamedTuple):
    """All that the agent senses in one step.

    Attributes:
        stench: A wumpus is on a neighbouring square. The rules say whether a dead one smells, and whether a
            wumpus smells on its own square.
        breeze: A pit is on a neighbouring square.
        glitter: A gold lies on the agent's square.
        bump: The last action was a move into a wall.
        scream: The last action killed a wumpus.
    """

    stench: bool = False
    breeze: bool = False
    glitter: bool = False
    bump: bool = False
    scream: bool = False


# A percept's code has one bit for each sense, and PERCEPTS[code] is the percept.
STENCH, BREEZE, GLITTER, BUMP, SCREAM = 1, 2, 4, 8, 16
PERCEPTS = tuple(Percept(*reversed(senses)) for senses in product((False, True), repeat=5))
_PERCEPT_CODES = {percept: code for code, percept in enumerate(PERCEPTS)}

# The codes of the outcomes, and OUTCOMES[code] is the outcome.
RUNNING, GOLD, DEATH, TIMEOUT, CLIMBED = range(5)
OUTCOMES: tuple[Outcome | None, ...] = (None, "gold", "death", "timeout", "climbed")

# Turns are counted in clockwise quarters, which add to a heading modulo 4.
LEFT_TURN, RIGHT_TURN = 3, 1
SLIP_TURNS = (0, LEFT_TURN, RIGHT_TURN)  # [slip]
N_SLIPS = len(Slip)


def percept_code(percept: Percept) -> int:
    """Return the integer that has a bit for each of the percept's senses."""
    try:
        return _PERCEPT_CODES[tuple(percept)]  # type: ignore[index]
    except (KeyError, TypeError):
        raise ValueError(f"expected a Percept, such as Percept(breeze=True), not {percept!r}") from None


Term = TypeVar("Term", Action, Heading, Slip)


def parse_term(kind: type[Term], value: object) -> Term:
    """Read an action, heading or slip from a member, its number, or its name in any letter case."""
    if isinstance(value, kind):
        return value
    if isinstance(value, str) and value.strip().upper() in kind.__members__:
        return kind[value.strip().upper()]
    if isinstance(value, Integral) and not isinstance(value, bool | IntEnum) and 0 <= int(value) < len(kind):
        return kind(int(value))
    raise ValueError(f"{value!r} is no {kind.__name__.lower()}; choose from {', '.join(kind.__members__)}")


def square_text(square: tuple[int, int]) -> str:
    """Write a square as the textbook does: (2,1)."""
    x, y = square
    return f"({x},{y})"
