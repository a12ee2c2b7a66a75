"""The rules, as data. They are all that an agent knows before its first percept.

Each setting is described once, as a field of `Rules`. Flags, result columns, cache keys and the fast paths'
`supports` all derive from those fields.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, fields
from functools import partial
from typing import Any, NamedTuple

from wumpus.board import Board, Size
from wumpus.presets import DEFAULT_GAME, DEFAULT_PITS, PRESETS, Mechanics
from wumpus.support.checks import probability, true_or_false, whole_number
from wumpus.terms import Action, parse_term

MAX_STEPS = 1_000_000


class Setting(NamedTuple):
    """What the layers above need to know of a field of `Rules`."""

    kind: type  # of its value in a result file
    check: Callable[[str, Any], Any]  # takes its name and a value; returns the plain value, or raises
    help: str
    flags: tuple[str, ...] = ()  # by default, its name with dashes


def _setting(default: Any, *description: Any) -> Any:
    return field(default=default, metadata={"setting": Setting(*description)})


def _optional(check: Callable[[str, Any], Any]) -> Callable[[str, Any], Any]:
    return lambda name, value: None if value is None else check(name, value)


def _checked_game(name: str, game: Any) -> str:
    if game not in tuple(PRESETS):
        raise ValueError(f"{name} must be {' or '.join(map(repr, PRESETS))}, not {game!r}")
    return game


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

    fp: float | None = _setting(
        1.0,
        float,
        _optional(probability),
        "the probability that a move goes ahead (default: 1)",
        ("--fp", "-n"),
    )
    size: Size = _setting(
        4, str, lambda _, size: Board.of(size).size, "the board (default: 4)", ("--size", "-d")
    )
    pits: int | None = _setting(
        None, int, lambda _, pits: pits, "exactly this many pits (standard default: 2)"
    )
    max_steps: int = _setting(
        50,
        int,
        partial(whole_number, low=1, high=MAX_STEPS),
        "the step limit (default: 50; classic: 1000)",
        ("--max-steps", "-s"),
    )
    random_start: bool = _setting(False, bool, true_or_false, "random start", ("-a",))
    pit_probability: float | None = _setting(
        None,
        float,
        _optional(probability),
        "a pit's chance on each square, in place of --pits (classic default: 0.2)",
    )
    game: str = _setting(DEFAULT_GAME, str, _checked_game, "the game (default: standard)", ("--rules",))

    def __post_init__(self) -> None:
        for name, setting in SETTINGS.items():
            object.__setattr__(self, name, setting.check(name, getattr(self, name)))
        if self.pit_probability is None:
            pits, board = DEFAULT_PITS if self.pits is None else self.pits, self.board
            object.__setattr__(
                self, "pits", whole_number(f"pits on a {board} board", pits, 0, board.n_squares - 1)
            )
        elif self.pits is not None:
            raise ValueError("the rules take a number of pits or a pit probability, not both")

    @classmethod
    def named(cls, game: str, **settings: Any) -> Rules:
        """A built-in game with its own defaults, but for these settings."""
        defaults = dict(PRESETS[_checked_game("game", game)].defaults)
        if settings.get("pits") is not None:
            defaults.pop("pit_probability", None)
        if settings.get("pit_probability") is None:
            settings.pop("pit_probability", None)
        return cls(**defaults | settings, game=game)

    @classmethod
    def classic(
        cls,
        size: Size = 4,
        fp: float | None = 1.0,
        pit_probability: float | None = None,
        max_steps: int = 1000,
        random_start: bool = False,
        pits: int | None = None,
        **settings: Any,
    ) -> Rules:
        """The textbook's game: carry the gold home and climb out. The pit probability defaults to 0.2."""
        settings |= {"size": size, "fp": fp, "max_steps": max_steps, "random_start": random_start}
        return cls.named("classic", pit_probability=pit_probability, pits=pits, **settings)

    def to_dict(self) -> dict[str, Any]:
        """The settings by name. `Rules(**rules.to_dict())` equals `rules`."""
        return {name: getattr(self, name) for name in SETTINGS}

    @property
    def mechanics(self) -> Mechanics:
        """The rewards, actions and switches that come with the game."""
        return PRESETS[self.game].mechanics

    @property
    def actions(self) -> tuple[Action, ...]:
        """The actions that this game allows."""
        return PRESETS[self.game].mechanics.actions

    @property
    def board(self) -> Board:
        return Board(self.width, self.height)

    @property
    def width(self) -> int:
        return self.size if isinstance(self.size, int) else self.size[0]

    @property
    def height(self) -> int:
        return self.size if isinstance(self.size, int) else self.size[1]


SETTINGS: dict[str, Setting] = {each.name: each.metadata["setting"] for each in fields(Rules)}


def settings_except(rules: Rules, names: Collection[str]) -> dict[str, Any]:
    """All else that decides play, the game's mechanics included. This is what a cache is keyed by."""
    settings = rules.to_dict() | rules.mechanics._asdict()
    return {name: value for name, value in settings.items() if name not in names and name != "game"}


def varies_only(rules: Rules, names: Collection[str]) -> bool:
    """Whether all other settings have their defaults. So a fast path refuses any that it does not name."""
    return settings_except(rules, names) == settings_except(_DEFAULTS, names)


def checked_rules(rules: Rules | None) -> Rules:
    if rules is None:
        return _DEFAULTS
    if not isinstance(rules, Rules):
        raise TypeError(f"rules must be a Rules, such as Rules(fp=0.8), not {rules!r}")
    return rules


def legal_action(rules: Rules, action: object) -> Action:
    parsed = action if type(action) is Action else parse_term(Action, action)
    if parsed not in rules.actions:
        allowed = ", ".join(each.name for each in rules.actions)
        raise ValueError(f"{parsed.name} is not part of the {rules.game} game; choose from {allowed}")
    return parsed


_DEFAULTS = Rules()
