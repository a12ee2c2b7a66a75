"""The settings that come with a game, and which any `Rules` may change. Their values are in `presets`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import combinations, product
from typing import Any, NamedTuple

from wumpus.board import HOME, MAX_SIDE, Board, parse_size
from wumpus.settings import Setting, Settings, nested, optional, setting, settings_of, word_or
from wumpus.support.checks import probability, true_or_false, whole_number
from wumpus.terms import Action, Heading, Square

MAX_POINTS = 10**9
MAX_ARROWS = 100
MAX_SIZES = 400

THINGS = ("pit", "wumpus", "gold")
PAIRS = tuple("-".join(pair) for pair in combinations(THINGS, 2))

Sizes = tuple[tuple[str, int], ...]  # a board or a range of sides, and a weight for each board in it


class Rewards(NamedTuple):
    """What a step adds to the score. Each figure is the step's total: they do not stack."""

    step: int  # for any action that has no reward of its own
    no_op: int
    arrow: int
    death: int
    gold: int  # for the action on which a gold is paid
    move: int
    bump: int
    turn: int
    grab: int
    release: int
    climb: int  # that fails
    leave: int  # a climb that ends the game
    kill: int
    empty_shot: int  # with no arrow left


# A reward that is not set is that of this other one.
FALLBACKS = dict.fromkeys(Rewards._fields[1:], "step") | {"bump": "move", "leave": "climb", "kill": "arrow"}


def _numbers(name: str, value: Any, n: int, example: str) -> tuple[int, ...]:
    """From a list, or from text such as "2,3"."""
    if isinstance(value, str) and re.fullmatch(r"[\d\s,()]+", value):
        value = [int(each) for each in re.findall(r"\d+", value)]
    if not isinstance(value, list | tuple) or len(value) != n:
        raise ValueError(f"{name} must be {example}, not {value!r}")
    return tuple(whole_number(f"each number of {name}", each, 1, MAX_SIDE) for each in value)


def _pairs(name: str, value: Any) -> tuple[str, ...]:
    given = value.split(",") if isinstance(value, str) else value
    if isinstance(given, list | tuple):
        pairs = [sorted(re.findall("[a-z]+", str(each).lower())) for each in given]
        if all(each in [sorted(pair.split("-")) for pair in PAIRS] for each in pairs):
            return tuple(pair for pair in PAIRS if sorted(pair.split("-")) in pairs)
    raise ValueError(f"{name} must list some of {', '.join(map(repr, PAIRS))}, not {value!r}")


def _sizes(name: str, value: Any) -> Sizes:
    """From weights by size, a list of sizes, or text such as "4..7" or "4,5x3"."""
    if isinstance(value, tuple | list) and all(
        isinstance(each, tuple | list) and type(each[0]) is str for each in value
    ):
        value = dict(value)
    if not isinstance(value, Mapping):
        listed = value if isinstance(value, list | tuple) else str(value).split(",")
        value = {"x".join(map(str, each)) if isinstance(each, list | tuple) else each: 1 for each in listed}
    sizes = tuple(
        (str(size).replace(" ", ""), whole_number(f"each weight in {name}", weight, 1, MAX_POINTS))
        for size, weight in value.items()
    )
    whole_number(f"the number of boards in {name}", len(board_weights(sizes)), 1, MAX_SIZES)
    return sizes


def board_weights(sizes: Sizes) -> dict[Board, int]:
    """A range of sides stands for every width with every height. A board named twice adds up its weights."""
    weights: dict[Board, int] = {}
    for size, weight in sizes:
        try:
            first, *last = (Board.of(parse_size(each)) for each in size.split("..", 1))
        except ValueError as error:
            raise ValueError(
                f"sizes takes boards such as 4 and 5x3, or a range such as 4..7: {error}"
            ) from None
        sides = (range(low, high + 1) for low, high in zip(first, (*last, first)[0], strict=True))
        for board in map(Board._make, product(*sides)):
            weights[board] = weights.get(board, 0) + weight
    return weights


_square = partial(_numbers, n=2, example="a square, such as [2, 3]")
_corners = partial(_numbers, n=4, example="two opposite corners, such as [2, 2, 4, 4]")
_count = optional(partial(whole_number, low=0, high=MAX_SIDE**2))
_points = partial(whole_number, low=-MAX_POINTS, high=MAX_POINTS)


@dataclass(frozen=True)
class Mechanics:
    rewards: Rewards

    sizes: Sizes | None = setting(optional(_sizes), "the boards that a size is drawn from, or may be")
    hide_size: bool = setting(true_or_false, "the agent is told the sizes, and not the size")
    start: Square | str = setting(word_or(_square, "anywhere"), "the start, which the agent is told")
    heading: str = setting(
        lambda name, value: word_or(None, *(each.name.lower() for each in Heading))(
            name, getattr(value, "name", value)
        ),
        "the way that the agent faces there",
    )

    pit_region: tuple[int, ...] | str = setting(word_or(_corners, "anywhere", "square"), "where pits may lie")
    wumpuses: int | None = setting(_count, "how many wumpuses there are")
    wumpus_probability: float | None = setting(optional(probability), "a wumpus's chance on each square")
    golds: int | None = setting(_count, "how many golds there are")
    gold_probability: float | None = setting(optional(probability), "a gold's chance on each square")
    gold_may_be_on_start: bool = setting(true_or_false, "a gold may lie on the start")
    apart: tuple[str, ...] = setting(_pairs, "the kinds of thing that never share a square")

    arrows: int | str = setting(
        word_or(partial(whole_number, low=0, high=MAX_ARROWS), "unlimited"), "how many arrows the agent has"
    )
    arrow_range: int | str = setting(
        word_or(partial(whole_number, low=1, high=MAX_SIDE), "wall"), "how many squares an arrow flies"
    )
    stench_outlives_wumpus: bool = setting(true_or_false, "a dead wumpus smells")
    stench_on_wumpus_square: bool = setting(true_or_false, "a wumpus smells on its own square")

    gold_paid_on: str = setting(word_or(None, "grabbing", "leaving"), "when a gold is paid")
    ends_on_collecting: str = setting(
        word_or(None, "nothing", "gold", "everything"), "the game is won with every gold, or every wumpus too"
    )
    may_climb: bool = setting(true_or_false, "the game has CLIMB and RELEASE")
    may_leave_without_gold: bool = setting(true_or_false, "CLIMB works with no gold")
    may_release: bool = setting(true_or_false, "RELEASE drops a gold")
    exit: Square | str = setting(word_or(_square, "start"), "where CLIMB works")
    least_score: int | None = setting(optional(_points), "a score below this ends the game")

    @classmethod
    def of(cls, settings: Settings) -> Mechanics:
        """From checked settings, of which those that are None may be left out."""
        rewards = nested(settings)["rewards"]
        for name, fallback in FALLBACKS.items():
            rewards[name] = rewards[fallback] if rewards.get(name) is None else rewards[name]
        return cls(Rewards(**rewards), **{name: settings.get(name) for name in settings_of(cls)})  # type: ignore[arg-type]

    @cached_property
    def actions(self) -> tuple[Action, ...]:
        return tuple(Action) if self.may_climb else tuple(Action)[: Action.RELEASE]

    @property
    def wins_by_climbing(self) -> bool:
        return self.gold_paid_on == "leaving"

    def pit_squares(self, board: Board) -> list[Square]:
        """Its pit region, start and all. "square" is the largest square with a corner on (1, 1)."""
        corners: Any = {"anywhere": (*HOME, *board), "square": (*HOME, min(board), min(board))}
        x1, y1, x2, y2 = corners.get(self.pit_region, self.pit_region)
        columns, rows = range(min(x1, x2), max(x1, x2) + 1), range(min(y1, y2), max(y1, y2) + 1)
        return [(x, y) for x, y in board.squares if x in columns and y in rows]

    def contradictions(self) -> Iterator[str]:
        if not self.may_climb:
            needs_climbing = {
                'gold_paid_on = "leaving"': self.wins_by_climbing,
                "may_leave_without_gold = false": not self.may_leave_without_gold,
                "may_release = true": self.may_release,
                "an exit": self.exit != "start",
            }
            yield from (f"{what} needs may_climb = true" for what, holds in needs_climbing.items() if holds)
        if self.wins_by_climbing and self.ends_on_collecting != "nothing":
            yield 'gold_paid_on = "leaving" needs ends_on_collecting = "nothing", or no gold would be paid'
        if self.may_release and not self.wins_by_climbing:
            yield 'may_release = true needs gold_paid_on = "leaving", or a gold could be paid twice'
        if self.hide_size and self.sizes is None:
            yield 'hide_size = true needs sizes, such as "4..7", to tell the agent what the size may be'


MECHANICS = settings_of(Mechanics) | {
    f"rewards.{name}": Setting(optional(_points) if name in FALLBACKS else _points, f"the reward for {name}")
    for name in Rewards._fields
}
