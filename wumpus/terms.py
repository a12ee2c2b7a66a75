"""The game's vocabulary, and the plain integers that stand for it inside kernels."""

from __future__ import annotations

from enum import IntEnum
from itertools import product
from numbers import Integral
from typing import Any, Literal, NamedTuple, TypeVar

Square = tuple[int, int]
Outcome = Literal["gold", "death", "timeout", "climbed"]

# Arrays with an entry for each game of a batch. They are not typed as numpy's, which `--help` does without.
ActionCodes = Any
PerceptCodes = Any
Seeds = Any
Indices = Any


class Action(IntEnum):
    """What an agent can do. `Rules.actions` lists the ones that a game allows."""

    GO_FORWARD = 0
    TURN_LEFT = 1
    TURN_RIGHT = 2
    GRAB = 3
    SHOOT = 4
    NO_OP = 5
    RELEASE = 6
    CLIMB = 7


class Heading(IntEnum):
    """The way the agent faces, in clockwise order."""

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
    """All that the agent senses in one step."""

    stench: bool = False
    breeze: bool = False
    glitter: bool = False
    bump: bool = False
    scream: bool = False


# A percept's code has one bit for each sense.
STENCH, BREEZE, GLITTER, BUMP, SCREAM = 1, 2, 4, 8, 16
PERCEPTS = tuple(Percept(*reversed(senses)) for senses in product((False, True), repeat=5))
_PERCEPT_CODES = {percept: code for code, percept in enumerate(PERCEPTS)}

RUNNING, GOLD, DEATH, TIMEOUT, CLIMBED = range(5)
OUTCOMES: tuple[Outcome | None, ...] = (None, "gold", "death", "timeout", "climbed")


# Clockwise quarter turns.
LEFT_TURN, RIGHT_TURN = 3, 1
SLIP_TURNS = (0, LEFT_TURN, RIGHT_TURN)
N_SLIPS = len(Slip)
ACTION_TURNS = {Action.TURN_LEFT: LEFT_TURN, Action.TURN_RIGHT: RIGHT_TURN}


def percept_code(percept: Percept) -> int:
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
