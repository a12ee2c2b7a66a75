"""The rules, as data. They are all that an agent knows before its first percept.

Each setting is described once, as a field of `Rules` or of its `Mechanics`. Flags, rule files, result
columns, cache keys and the fast paths' `supports` all derive from those fields.
"""

from __future__ import annotations

import math
import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any

from wumpus.board import HOME, Board, Size
from wumpus.mechanics import MECHANICS, THINGS, Mechanics, board_weights
from wumpus.presets import DEFAULT_GAME, checked_game, preset
from wumpus.rule_files import read_settings, write_settings
from wumpus.settings import (
    AMOUNTS,
    Settings,
    flattened,
    merged,
    nested,
    optional,
    refuse_unknown,
    setting,
    setting_text,
    settings_of,
)
from wumpus.support.checks import probability, true_or_false, whole_number
from wumpus.terms import Action, parse_term

MAX_STEPS = 1_000_000
DEFAULT_PITS = 2
MIN_CHANCE_APART = 1e-4  # worlds are drawn until one keeps its things apart

Changes = tuple[tuple[str, Any], ...]  # names and values of MECHANICS


@dataclass(frozen=True, init=False, repr=False)
class Rules:
    """A game and its settings: the standard game, or with `Rules.named` another.

    Any further keyword changes one of the game's mechanics, as in `Rules(arrows=2, rewards={"arrow": -5})`.
    Each can be read as an attribute. docs/reference/rules.md lists them.

    Attributes:
        fp: The probability that GO_FORWARD goes ahead; it slips left or right with half of the rest each.
            None stands for rules as told to an agent that may not know fp.
        size: The side of a square board, or (width, height). None if it is drawn from `sizes`, or hidden.
        pits: How many pits there are: two, unless this or `pit_probability` is given.
        max_steps: The game ends after this many actions.
        random_start: Start on any square with any heading, untold.
        pit_probability: In place of a count, the chance of a pit on each square but the start.
        game: The built-in game whose mechanics these rules begin from.
        changes: Where they differ from those.
    """

    fp: float | None = setting(
        optional(probability),
        "the probability that a move goes ahead (default: 1)",
        float,
        ("--fp", "-n"),
        default=1.0,
    )
    size: Size | None = setting(
        optional(lambda _, size: Board.of(size).size),
        "the board (default: 4)",
        str,
        ("--size", "-d"),
        default=4,
    )
    pits: int | None = setting(
        lambda _, pits: pits, "exactly this many pits (standard: 2)", int, default=None
    )
    max_steps: int = setting(
        partial(whole_number, low=1, high=MAX_STEPS),
        "the step limit (standard: 50; classic: 1000)",
        int,
        ("--max-steps", "-s"),
        default=50,
    )
    random_start: bool = setting(true_or_false, "random start", bool, ("-a",), default=False)
    pit_probability: float | None = setting(
        optional(probability),
        "a pit's chance on each square, in place of --pits (classic: 0.2)",
        float,
        default=None,
    )
    game: str = setting(
        checked_game,
        "standard (the default), classic, uci, holder, aima, hcmus, toronto, or a file of rules",
        str,
        ("--rules",),
        default=DEFAULT_GAME,
    )
    changes: Changes = ()

    def __init__(
        self,
        fp: float | None = 1.0,
        size: Size | None = 4,
        pits: int | None = None,
        max_steps: int = 50,
        random_start: bool = False,
        pit_probability: float | None = None,
        game: str = DEFAULT_GAME,
        changes: Changes = (),
        **mechanics: Any,
    ) -> None:
        pits = DEFAULT_PITS if pits is None and pit_probability is None else pits
        given = fp, size, pits, max_steps, random_start, pit_probability, game
        for (name, each), value in zip(SETTINGS.items(), given, strict=True):
            object.__setattr__(self, name, each.check(name, value))
        refuse_unknown(mechanics := flattened(mechanics), (*SETTINGS, *MECHANICS))
        object.__setattr__(self, "changes", _changes_from(self.game, merged(dict(changes), mechanics)))
        if pits is not None:
            board = min(self.boards, key=lambda each: each.n_squares)
            pits = whole_number(f"pits on a {board} board", pits, 0, board.n_squares - 1)
            object.__setattr__(self, "pits", pits)
        for contradiction in _contradictions(self):
            raise ValueError(contradiction)

    @classmethod
    def named(cls, game: str, **settings: Any) -> Rules:
        """A built-in game, but for these settings."""
        usual = {
            name: value for name, value in preset(checked_game("game", game)).items() if name in SETTINGS
        }
        return cls(**merged(usual, settings), game=game)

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

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> Rules:
        """The rules in a TOML file, which may name a built-in game as its `base` and list what differs."""
        try:
            base, settings = read_settings(Path(path).expanduser())
            refuse_unknown(settings, [name for name in (*SETTINGS, *MECHANICS) if name != "game"])
            return cls.named(base, **settings)
        except ValueError as error:
            raise ValueError(f"cannot read the rules in {path}: {error}") from None

    def write(self, path: str | os.PathLike[str]) -> None:
        """Save as TOML, with what differs from the built-in game."""
        write_settings(Path(path).expanduser(), self.game, departures(self, Rules.named(self.game)))

    def replace(self, **settings: Any) -> Rules:
        """These rules, but for some settings. Rewards that are not named stay."""
        return Rules(**merged(flattened(self.to_dict()), flattened(settings)))

    def to_dict(self) -> dict[str, Any]:
        """The fields by name, and the changed mechanics. `Rules(**rules.to_dict())` equals `rules`."""
        return {name: getattr(self, name) for name in SETTINGS} | nested(dict(self.changes))

    @cached_property
    def mechanics(self) -> Mechanics:
        """The game's, with the changes."""
        return _mechanics(self.game, self.changes)

    def __getattr__(self, name: str) -> Any:
        if name != "rewards" and name not in MECHANICS:
            raise AttributeError(f"'Rules' object has no attribute {name!r}")
        return getattr(self.mechanics, name)

    @cached_property
    def actions(self) -> tuple[Action, ...]:
        """The actions that this game allows."""
        return self.mechanics.actions

    @property
    def boards(self) -> dict[Board, int]:
        """Each board that may be dealt, and its weight."""
        if self.size is not None:
            return {self.board: 1}
        if self.mechanics.sizes is None:
            raise ValueError('a size of None is drawn, so it needs sizes, such as "4..7"')
        return board_weights(self.mechanics.sizes)

    @property
    def board(self) -> Board:
        return Board(self.width, self.height)

    @cached_property
    def bounding_board(self) -> Board:
        """The board; or if its size is unknown, the smallest that holds every one that it may be."""
        return Board(*map(max, zip(*self.boards, strict=True)))

    @property
    def width(self) -> int:
        return self._sides()[0]

    @property
    def height(self) -> int:
        return self._sides()[1]

    def _sides(self) -> tuple[int, int]:
        if self.size is None:
            advice = "it is hidden (hide_size)" if self.mechanics.hide_size else "it is drawn from sizes"
            raise ValueError(f"this needs the board's size, and in these rules {advice}; give them a size")
        return (self.size, self.size) if isinstance(self.size, int) else self.size

    def __repr__(self) -> str:
        return f"Rules({', '.join(f'{name}={value!r}' for name, value in self.to_dict().items())})"


SETTINGS = settings_of(Rules)


def _changes_from(game: str, changes: Settings) -> Changes:
    """In one order and one spelling, so that equal rules compare equal."""
    usual = _checked_preset(game) if changes else {}
    plain = {name: each.check(name, changes[name]) for name, each in MECHANICS.items() if name in changes}
    for count, chance in AMOUNTS.items():
        if count in plain and chance in plain:
            raise ValueError(f"the rules take {count} or {chance}, not both")
    return tuple((name, value) for name, value in plain.items() if value != usual.get(name))


@lru_cache
def _checked_preset(game: str) -> Settings:
    return {
        name: MECHANICS[name].check(name, value) for name, value in preset(game).items() if name in MECHANICS
    }


@lru_cache(maxsize=1024)
def _mechanics(game: str, changes: Changes) -> Mechanics:
    return Mechanics.of(merged(_checked_preset(game), dict(changes)))


def _contradictions(rules: Rules) -> Iterator[str]:
    mechanics = rules.mechanics
    if rules.pits is not None and rules.pit_probability is not None:
        yield "the rules take a number of pits or a pit probability, not both"
    yield from mechanics.contradictions()
    if rules.random_start and (mechanics.start, mechanics.heading) != (HOME, "east"):
        yield "random_start = true draws the start and the heading, so they cannot be set as well"
    for board in rules.boards:
        yield from _misfits(rules, board)


def _misfits(rules: Rules, board: Board) -> Iterator[str]:
    mechanics = rules.mechanics
    for name in "start", "exit":
        if isinstance(square := getattr(mechanics, name), tuple) and not board.holds(*square):
            yield f"{name} = {list(square)} is off the board, whose size is {board}"
    if rules.pits and mechanics.pit_region != "anywhere":
        region, is_drawn = mechanics.pit_squares(board), rules.random_start or mechanics.start == "anywhere"
        if rules.pits > len(region) - (is_drawn or mechanics.start in region):
            yield f"pit_region has no room for pits = {rules.pits} on a {board} board"
    counts = {"pit": rules.pits or 0, "wumpus": mechanics.wumpuses or 0, "gold": mechanics.golds or 0}
    for thing, name in ("wumpus", "wumpuses"), ("gold", "golds"):
        taken = sum(counts[other] for other in counts if f"{other}-{thing}" in mechanics.apart)
        if counts[thing] + taken > board.n_squares - (
            thing == "wumpus" or not mechanics.gold_may_be_on_start
        ):
            yield f"a size of {board} has no room for {name} = {counts[thing]}" + " with apart" * bool(taken)
    if _chance_of_lying_apart(rules, board) < MIN_CHANCE_APART:
        yield (
            f"a size of {board} is too crowded for apart: fewer than one in {1 / MIN_CHANCE_APART:,.0f} "
            "of its worlds would keep those things apart"
        )


def _chance_of_lying_apart(rules: Rules, board: Board) -> float:
    """Roughly, by taking the pairs of kinds as independent."""
    amounts = {
        thing: [getattr(rules, name) for name in names]
        for thing, names in zip(THINGS, AMOUNTS.items(), strict=True)
    }
    chance = 1.0
    for pair in rules.apart:
        room = board.n_squares - (not (rules.gold_may_be_on_start and "gold" in pair))
        (m, p), (n, q) = (amounts[thing] for thing in pair.split("-"))
        if m is not None and n is not None:
            chance *= math.comb(room - m, n) / math.comb(room, n) if m + n <= room else 0
        else:
            chance *= (
                (1 - q) ** m if m is not None else (1 - p) ** n if n is not None else (1 - p * q) ** room
            )
    return chance


def all_settings(rules: Rules) -> Settings:
    """Everything that decides play, whichever game it comes from."""
    mechanics = {name: getattr(rules.mechanics, name) for name in MECHANICS if "." not in name}
    fields = {name: getattr(rules, name) for name in SETTINGS if name != "game"}
    return fields | mechanics | {"rewards": rules.mechanics.rewards}


def departures(rules: Rules, usual: Rules) -> Settings:
    """The settings to give in order to get `rules` from the usual ones of their game."""
    fields = {name: getattr(rules, name) for name in SETTINGS if getattr(rules, name) != getattr(usual, name)}
    return merged({}, fields) | dict(rules.changes)


def settings_except(rules: Rules, names: Collection[str]) -> Settings:
    """This is what a cache is keyed by. It is the same however a game is written."""
    return {name: value for name, value in _plainly_written(rules).items() if name not in names}


def _plainly_written(rules: Rules) -> Settings:
    settings, board = all_settings(rules), rules.bounding_board
    for count, chance in AMOUNTS.items():
        if settings[chance] == 0:
            settings |= {count: 0, chance: None}
    if rules.arrow_range != "wall" and rules.arrow_range >= max(board) - 1:
        settings["arrow_range"] = "wall"
    if rules.size is not None and not rules.hide_size:
        settings["sizes"] = None
        if len(rules.mechanics.pit_squares(board)) == board.n_squares:
            settings["pit_region"] = "anywhere"
    if rules.exit == rules.start and not rules.random_start:
        settings["exit"] = "start"
    return settings


def varies_only(rules: Rules, names: Collection[str]) -> bool:
    """Whether all other settings have their defaults. So a fast path refuses any that it does not name."""
    return settings_except(rules, names) == settings_except(_DEFAULTS, names)


def refuse_settings(rules: Rules, names: Collection[str], who: str) -> None:
    """Raise, naming them, if any of these settings does not have its default."""
    mine, usual = all_settings(rules), all_settings(_DEFAULTS)
    if found := merged({}, {name: mine[name] for name in names if mine[name] != usual[name]}):
        given, advice = (
            ", ".join(f"{name}={setting_text(name, value)}" for name, value in each.items())
            for each in (
                found,
                {name: usual[name] for name in names if mine[name] != usual[name] is not None},
            )
        )
        raise ValueError(f"{who} does not cover the rule {given}; it needs {advice or 'that to be unset'}")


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
