"""The rules, as data. They are all that an agent knows before its first percept."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from wumpus._board import Board, Size
from wumpus._checks import probability, true_or_false, whole_number
from wumpus._terms import Action, parse_term

MAX_STEPS = 1_000_000


class Rewards(NamedTuple):
    """What a step adds to the score. Each figure is the step's total: they do not stack."""

    step: int
    no_op: int
    arrow: int
    death: int
    gold: int


_STANDARD_REWARDS = Rewards(step=-1, no_op=0, arrow=-10, death=-1000, gold=1000)
_STANDARD_ACTIONS = tuple(action for action in Action if action <= Action.NO_OP)


@dataclass(frozen=True)
class Rules:
    """The standard game and its settings.

    Attributes:
        fp: The probability that GO_FORWARD goes ahead; it slips left or right with half of the rest each.
            None stands for rules as told to an agent that may not know fp.
        size: The side of a square board, or (width, height).
        pits: How many pits there are.
        max_steps: The game ends after this many actions.
        random_start: Start on any square with any heading, untold, and not on (1, 1) facing east.
    """

    fp: float | None = 1.0
    size: Size = 4
    pits: int = 2
    max_steps: int = 50
    random_start: bool = False

    def __post_init__(self) -> None:
        board = Board.of(self.size)
        plain = {
            "fp": None if self.fp is None else probability("fp", self.fp),
            "size": board.size,
            "pits": whole_number(f"pits on a {board} board", self.pits, 0, board.n_squares - 1),
            "max_steps": whole_number("max_steps", self.max_steps, 1, MAX_STEPS),
            "random_start": true_or_false("random_start", self.random_start),
        }
        for name, value in plain.items():
            object.__setattr__(self, name, value)

    @property
    def width(self) -> int:
        return self.size if isinstance(self.size, int) else self.size[0]

    @property
    def height(self) -> int:
        return self.size if isinstance(self.size, int) else self.size[1]

    @property
    def actions(self) -> tuple[Action, ...]:
        """The actions that this game allows."""
        return _STANDARD_ACTIONS


def checked_rules(rules: Rules | None) -> Rules:
    if rules is None:
        return Rules()
    if not isinstance(rules, Rules):
        raise TypeError(f"rules must be a Rules, such as Rules(fp=0.8), not {rules!r}")
    return rules


def board_of(rules: Rules) -> Board:
    return Board(rules.width, rules.height)


def rewards_of(rules: Rules) -> Rewards:
    return _STANDARD_REWARDS


def slip_chances(fp: float) -> tuple[float, float, float]:
    """The probability of each Slip."""
    return fp, (1 - fp) / 2, (1 - fp) / 2


def legal_action(rules: Rules, action: object) -> Action:
    parsed = parse_term(Action, action)
    if parsed not in rules.actions:
        allowed = ", ".join(each.name for each in rules.actions)
        raise ValueError(f"{parsed.name} is not part of the standard game; choose from {allowed}")
    return parsed
