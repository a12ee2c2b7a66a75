"""The rules, as data. They are all that an agent knows before its first percept."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, NamedTuple

from wumpus.board import Board, Size
from wumpus.support.checks import probability, true_or_false, whole_number
from wumpus.terms import Action, parse_term

MAX_STEPS = 1_000_000
STANDARD_PITS = 2
CLASSIC_PIT_PROBABILITY = 0.2


class Rewards(NamedTuple):
    """What a step adds to the score. Each figure is the step's total: they do not stack."""

    step: int
    no_op: int
    arrow: int
    death: int
    gold: int  # for the winning action: GRAB in the standard game, CLIMB in the classic one


_REWARDS = {
    "standard": Rewards(step=-1, no_op=0, arrow=-10, death=-1000, gold=1000),
    "classic": Rewards(step=-1, no_op=-1, arrow=-11, death=-1001, gold=999),
}
_ACTIONS = {"standard": tuple(Action)[: Action.RELEASE], "classic": tuple(Action)}


@dataclass(frozen=True)
class Rules:
    """A game and its settings: the standard game, or with `Rules.classic` the textbook's.

    Attributes:
        fp: The probability that GO_FORWARD goes ahead; it slips left or right with half of the rest each.
            None stands for rules as told to an agent that may not know fp.
        size: The side of a square board, or (width, height).
        pits: How many pits there are: two, unless this or `pit_probability` is given.
        max_steps: The game ends after this many actions.
        random_start: Start on any square with any heading, untold, and not on (1, 1) facing east.
        pit_probability: In place of a count, the chance of a pit on each square but the start.
        game: "standard" or "classic".
    """

    fp: float | None = 1.0
    size: Size = 4
    pits: int | None = None
    max_steps: int = 50
    random_start: bool = False
    pit_probability: float | None = None
    game: Literal["standard", "classic"] = "standard"

    def __post_init__(self) -> None:
        board = Board.of(self.size)
        if self.game not in tuple(_REWARDS):
            raise ValueError(f"game must be 'standard' or 'classic', not {self.game!r}")
        plain = {
            "fp": None if self.fp is None else probability("fp", self.fp),
            "size": board.size,
            "max_steps": whole_number("max_steps", self.max_steps, 1, MAX_STEPS),
            "random_start": true_or_false("random_start", self.random_start),
        }
        if self.pit_probability is None:
            pits = STANDARD_PITS if self.pits is None else self.pits
            plain["pits"] = whole_number(f"pits on a {board} board", pits, 0, board.n_squares - 1)
        elif self.pits is None:
            plain["pit_probability"] = probability("pit_probability", self.pit_probability)
        else:
            raise ValueError("the rules take a number of pits or a pit probability, not both")
        for name, value in plain.items():
            object.__setattr__(self, name, value)

    @classmethod
    def classic(
        cls,
        size: Size = 4,
        fp: float | None = 1.0,
        pit_probability: float | None = None,
        max_steps: int = 1000,
        random_start: bool = False,
        pits: int | None = None,
    ) -> Rules:
        """The textbook's game: carry the gold home and climb out. The pit probability defaults to 0.2."""
        if pits is None and pit_probability is None:
            pit_probability = CLASSIC_PIT_PROBABILITY
        return cls(fp, size, pits, max_steps, random_start, pit_probability, "classic")

    @property
    def width(self) -> int:
        return self.size if isinstance(self.size, int) else self.size[0]

    @property
    def height(self) -> int:
        return self.size if isinstance(self.size, int) else self.size[1]

    @property
    def actions(self) -> tuple[Action, ...]:
        """The actions that this game allows."""
        return _ACTIONS[self.game]


def checked_rules(rules: Rules | None) -> Rules:
    if rules is None:
        return Rules()
    if not isinstance(rules, Rules):
        raise TypeError(f"rules must be a Rules, such as Rules(fp=0.8), not {rules!r}")
    return rules


def board_of(rules: Rules) -> Board:
    return Board(rules.width, rules.height)


def rewards_of(rules: Rules) -> Rewards:
    return _REWARDS[rules.game]


def is_classic(rules: Rules) -> bool:
    return rules.game == "classic"


class PitLaw(NamedTuple):
    """How pits are dealt, in the form that kernels take."""

    n_pits: int  # or INDEPENDENT
    chance: float  # on each square, if INDEPENDENT


INDEPENDENT = -1


def pit_law_of(rules: Rules) -> PitLaw:
    return PitLaw(INDEPENDENT if rules.pits is None else rules.pits, rules.pit_probability or 0.0)


def slip_chances(fp: float) -> tuple[float, float, float]:
    """The probability of each Slip."""
    return fp, (1 - fp) / 2, (1 - fp) / 2


def legal_action(rules: Rules, action: object) -> Action:
    parsed = parse_term(Action, action)
    if parsed not in rules.actions:
        allowed = ", ".join(each.name for each in rules.actions)
        raise ValueError(f"{parsed.name} is not part of the {rules.game} game; choose from {allowed}")
    return parsed
