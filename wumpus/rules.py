"""The rules, as data. They are all that an agent knows before its first percept.

Each setting is described once, as a field of `Rules`. The command line's flags, rule files, the columns of
results and the keys of caches all derive from those fields.

The first seven fields, SETTINGS, each have a flag and a result column. The other settings, MECHANICS, take
their values from the built-in game that the rules begin from, unless `changes` lists another. So a game's
name and its changes say everything about the mechanics, and that is what results store.

A `thing` is one of THINGS: "pit", "wumpus" or "gold".
"""

from __future__ import annotations

import math
import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, fields
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

from wumpus import setting_checks as checks
from wumpus.board import HOME, MAX_SIDE, Board, Rectangle, Size, Wall
from wumpus.presets import DEFAULT_GAME, checked_game, preset
from wumpus.setting_checks import (
    THINGS,
    USUAL_NOISY_SENSES,
    Check,
    Noise,
    Sizes,
    board_weights,
    optional,
    whole,
    word,
)
from wumpus.settings import (
    AMOUNTS,
    Settings,
    flattened,
    merged,
    nested,
    read_rule_file,
    refuse_unknown,
    setting_text,
    without_unset_amounts,
    write_rule_file,
)
from wumpus.support.checks import probability, true_or_false, whole_number
from wumpus.terms import Action, Heading, Percept, Square, parse_term, square_text

MAX_STEPS = 1_000_000
MAX_POINTS = 10**9
MAX_ARROWS = 100
DEFAULT_PITS = 2
MIN_CHANCE_APART = 1e-4  # worlds are drawn until one keeps its things apart

Changes = tuple[tuple[str, Any], ...]  # names and values of MECHANICS

_AMOUNT_NAMES = dict(zip(THINGS, AMOUNTS.items(), strict=True))  # a thing's count and its probability

_count = optional(whole(0, MAX_SIDE**2))
_points = whole(-MAX_POINTS, MAX_POINTS)


class Rewards(NamedTuple):
    """What a step adds to the score. Each figure is the step's total: they do not stack."""

    step: int  # for any action that has no reward of its own
    no_op: int
    arrow: int  # for a shot that misses
    death: int
    gold: int  # for the action on which a gold is paid
    move: int
    bump: int
    turn: int
    grab: int  # on which no gold is paid
    release: int
    climb: int  # that fails
    leave: int  # a climb that ends the game
    kill: int
    empty_shot: int  # with no arrow left


# A reward that is not set is that of this other one.
FALLBACKS = dict.fromkeys(Rewards._fields[1:], "step") | {"bump": "move", "leave": "climb", "kill": "arrow"}


class Setting(NamedTuple):
    """The description of one setting. Only the SETTINGS have a `kind` and `flags`."""

    check: Check
    help: str
    kind: type = str  # of its result column and its flag's value
    flags: tuple[str, ...] = ()  # by default, its name with dashes
    default: Any = None  # of a mechanic that the built-in games do not mention


def setting(default: Any, check: Check, help: str, kind: type, *flags: str) -> Any:
    """Declare a field of `Rules` that has a flag and a result column of its own."""
    return field(default=default, metadata={"setting": Setting(check, help, kind, flags)})


def mechanic(check: Check, help: str, default: Any = None) -> Any:
    """Declare a field of `Rules` whose value follows from its `game` and its `changes`.

    Give a new setting a `default` at which every game plays as before, since stored results do not list it.
    """
    return field(init=False, compare=False, metadata={"mechanic": Setting(check, help, default=default)})


@dataclass(frozen=True, init=False, repr=False)
class Rules:
    """A game and its settings: the standard game, or with `Rules.named` another. Rules never change.

    Every setting can be read as an attribute. docs/reference/rules.md lists them all.

    >>> rules = Rules(fp=0.8, arrows=2, rewards={"arrow": -5})
    >>> rules.pits, rules.arrows, rules.rewards.arrow
    (2, 2, -5)

    Args:
        fp: The probability that GO_FORWARD goes ahead; it slips left or right with half of the rest each.
            None stands for rules as told to an agent that may not know fp.
        size: The side of a square board, or (width, height). None if it is drawn from `sizes`, or hidden.
        pits: How many pits there are: two, unless this or `pit_probability` is given.
        max_steps: The game ends after this many actions.
        random_start: Whether the agent starts on any square with any heading, and is told neither.
        pit_probability: In place of a count, the chance of a pit on each square but the start.
        game: The built-in game from which all further settings take their values.
        changes: Further settings as (name, value) pairs, the form in which rules keep them.
        **settings: Further settings by name, and `rewards` as a dictionary of those that change.

    Raises:
        ValueError: If a setting is unknown, has a value that it cannot take, or contradicts another.
    """

    fp: float | None = setting(
        1.0, optional(probability), "the probability that a move goes ahead (default: 1)", float, "--fp", "-n"
    )
    size: Size | None = setting(4, optional(checks.size), "the board (default: 4)", str, "--size", "-d")
    pits: int | None = setting(None, checks.unchecked, "exactly this many pits (standard: 2)", int)
    max_steps: int = setting(
        50, whole(1, MAX_STEPS), "the step limit (standard: 50; classic: 1000)", int, "--max-steps", "-s"
    )
    random_start: bool = setting(False, true_or_false, "random start", bool, "-a")
    pit_probability: float | None = setting(
        None, optional(probability), "a pit's chance on each square, in place of --pits (classic: 0.2)", float
    )
    game: str = setting(
        DEFAULT_GAME,
        checked_game,
        "standard (the default), classic, uci, holder, aima, hcmus, toronto, or a file of rules",
        str,
        "--rules",
    )
    changes: Changes = ()

    # The board and the start.
    sizes: Sizes | None = mechanic(optional(checks.sizes), "the boards that a size is drawn from, or may be")
    hide_size: bool = mechanic(true_or_false, "the agent is told the sizes, and not the size")
    start: Square | Literal["anywhere"] = mechanic(
        word("anywhere", otherwise=checks.square), "the start, which the agent is told"
    )
    heading: str = mechanic(checks.heading, "the way that the agent faces there")
    walls: tuple[Wall, ...] = mechanic(checks.walls, "the pairs of neighbours with a wall between them", ())

    # What lies in the cave.
    pit_region: tuple[int, int, int, int] | Literal["anywhere", "square"] = mechanic(
        word("anywhere", "square", otherwise=checks.corners), "where pits may lie"
    )
    wumpuses: int | None = mechanic(_count, "how many wumpuses there are")
    wumpus_probability: float | None = mechanic(optional(probability), "a wumpus's chance on each square")
    golds: int | None = mechanic(_count, "how many golds there are")
    gold_probability: float | None = mechanic(optional(probability), "a gold's chance on each square")
    gold_may_be_on_start: bool = mechanic(true_or_false, "a gold may lie on the start")
    apart: tuple[str, ...] = mechanic(checks.pairs, "the kinds of thing that never share a square")
    wumpus_moves: float = mechanic(
        checks.chance, "the chance that a live wumpus tries to move, each step", 0.0
    )

    # The arrows and the senses.
    arrows: int | Literal["unlimited"] = mechanic(
        word("unlimited", otherwise=whole(0, MAX_ARROWS)), "how many arrows the agent has"
    )
    arrow_range: int | Literal["wall"] = mechanic(
        word("wall", otherwise=whole(1, MAX_SIDE)), "how many squares an arrow flies"
    )
    stench_outlives_wumpus: bool = mechanic(true_or_false, "a dead wumpus smells")
    stench_on_wumpus_square: bool = mechanic(true_or_false, "a wumpus smells on its own square")
    sensor_noise: Noise = mechanic(checks.noise, "the chance that a sense is reported reversed", 0.0)

    # How the game is scored and how it ends.
    gold_paid_on: Literal["grabbing", "leaving"] = mechanic(
        word("grabbing", "leaving"), "when a gold is paid"
    )
    ends_on_collecting: Literal["nothing", "gold", "everything"] = mechanic(
        word("nothing", "gold", "everything"), "the game is won with every gold, or every wumpus too"
    )
    may_climb: bool = mechanic(true_or_false, "the game has CLIMB and RELEASE")
    may_leave_without_gold: bool = mechanic(true_or_false, "CLIMB works with no gold")
    may_release: bool = mechanic(true_or_false, "RELEASE drops a gold")
    exit: Square | Literal["start"] = mechanic(word("start", otherwise=checks.square), "where CLIMB works")
    least_score: int | None = mechanic(optional(_points), "a score below this ends the game")
    rewards: Rewards = field(init=False, compare=False)  # each is a setting, such as "rewards.arrow"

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
        **settings: Any,
    ) -> None:
        if pits is None and pit_probability is None:
            pits = DEFAULT_PITS
        values = vars(self)  # a frozen dataclass refuses plain assignment
        given = fp, size, pits, max_steps, random_start, pit_probability, game
        for name, value in zip(SETTINGS, given, strict=True):
            values[name] = SETTINGS[name].check(name, value)

        settings = flattened(settings)
        refuse_unknown(settings, (*SETTINGS, *MECHANICS))
        settings = merged(dict(changes), settings)
        if self.random_start and preset(self.game)["start"] == "anywhere":
            settings.setdefault("start", HOME)  # the user's way to draw the start replaces the game's
        values["changes"] = _changes_from(self.game, settings)
        values.update(_mechanics_of(self.game, self.changes))

        if pits is not None:
            smallest = min(self.boards, key=lambda board: board.n_squares)
            values["pits"] = whole_number(f"pits on a {smallest} board", pits, 0, smallest.n_squares - 1)
        for contradiction in _contradictions(self):
            raise ValueError(contradiction)

    @classmethod
    def named(cls, game: str, **settings: Any) -> Rules:
        """Return a built-in game, with some settings changed.

        Args:
            game: "standard", "classic", "uci", "holder", "aima", "hcmus" or "toronto".
            **settings: The settings that differ from that game's.

        Raises:
            ValueError: If there is no such game, or `Rules` refuses the settings.
        """
        built_in = preset(checked_game("game", game))
        usual = {name: value for name, value in built_in.items() if name in SETTINGS}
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
        """Return the textbook's game, in which the agent carries the gold home and climbs out.

        Args:
            size: The side of a square board, or (width, height).
            fp: The probability that GO_FORWARD goes ahead.
            pit_probability: The chance of a pit on each square but the start: 0.2, unless `pits` is given.
            max_steps: The game ends after this many actions.
            random_start: Whether the agent starts on any square with any heading, and is told neither.
            pits: In place of a probability, how many pits there are.
            **settings: Further settings that differ from the textbook's.

        Raises:
            ValueError: If `Rules` refuses the settings.
        """
        settings |= {"size": size, "fp": fp, "max_steps": max_steps, "random_start": random_start}
        return cls.named("classic", pit_probability=pit_probability, pits=pits, **settings)

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> Rules:
        """Return the rules in a rule file.

        Args:
            path: A TOML file, which may name a built-in game as its `base`, and lists what differs.

        Raises:
            ValueError: If the file is no TOML, states no setting, or `Rules` refuses its settings.
            OSError: If the file cannot be opened.
        """
        try:
            settings = read_rule_file(Path(path).expanduser())
            base = checked_game("base", settings.pop("base", DEFAULT_GAME))
            refuse_unknown(settings, [name for name in (*SETTINGS, *MECHANICS) if name != "game"])
            return cls.named(base, **settings)
        except ValueError as error:
            raise ValueError(f"cannot read the rules in {path}: {error}") from None

    def write(self, path: str | os.PathLike[str]) -> None:
        """Save as a rule file, which names the built-in game and lists what differs from it.

        Args:
            path: The TOML file to write or replace.

        Raises:
            OSError: If the file cannot be written.
        """
        write_rule_file(Path(path).expanduser(), self.game, departures(self, Rules.named(self.game)))

    def replace(self, **settings: Any) -> Rules:
        """Return these rules with some settings changed.

        Args:
            **settings: The new values. Rewards that are not named stay. A count of things replaces their
                probability, and the other way round.

        Raises:
            ValueError: If `Rules` refuses the settings.
        """
        return Rules(**merged(flattened(self.to_dict()), flattened(settings)))

    def to_dict(self) -> dict[str, Any]:
        """Return the keywords that make these rules: `Rules(**rules.to_dict())` equals `rules`."""
        return {name: getattr(self, name) for name in SETTINGS} | nested(dict(self.changes))

    def __repr__(self) -> str:
        keywords = [f"{name}={value!r}" for name, value in self.to_dict().items()]
        return f"Rules({', '.join(keywords)})"

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        """Kept, since rules are part of the key of every belief in a search."""
        return hash((self.changes, *(getattr(self, name) for name in SETTINGS)))

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the hash, which differs from one process to another."""
        return {name: value for name, value in vars(self).items() if name != "_hash"}

    @cached_property
    def actions(self) -> tuple[Action, ...]:
        """The actions that this game allows."""
        if self.may_climb:
            return tuple(Action)
        return tuple(action for action in Action if action not in (Action.RELEASE, Action.CLIMB))

    @property
    def wins_by_climbing(self) -> bool:
        """Whether a gold is paid only when the agent climbs out with it."""
        return self.gold_paid_on == "leaving"

    @property
    def board(self) -> Board:
        """The board. It raises a ValueError if the size is drawn or hidden."""
        if self.size is None:
            reason = "it is hidden (hide_size)" if self.hide_size else "it is drawn from sizes"
            raise ValueError(f"this needs the board's size, and in these rules {reason}; give them a size")
        if isinstance(self.size, int):
            return Board(self.size, self.size)
        return Board(*self.size)

    @property
    def width(self) -> int:
        """The number of columns. It raises a ValueError if the size is drawn or hidden."""
        return self.board.width

    @property
    def height(self) -> int:
        """The number of rows. It raises a ValueError if the size is drawn or hidden."""
        return self.board.height

    @property
    def boards(self) -> dict[Board, int]:
        """Each board that a game may be played on, and its weight among them."""
        if self.size is not None:
            return {self.board: 1}
        if self.sizes is None:
            raise ValueError('a size of None is drawn, so it needs sizes, such as "4..7"')
        return board_weights(self.sizes)

    @cached_property
    def bounding_board(self) -> Board:
        """The board; or if its size is unknown, the smallest board that covers all of `boards`."""
        widths, heights = zip(*self.boards, strict=True)
        return Board(max(widths), max(heights))

    @property
    def start_square(self) -> Square:
        """The `start` as a square. It raises a ValueError if the start has yet to be drawn."""
        if self.start == "anywhere":
            whose = f"the {self.game} rules" if preset(self.game)["start"] == "anywhere" else "these rules"
            raise ValueError(
                f'this needs one start, and {whose} draw it (start="anywhere"); set one, such as start=1,1'
            )
        return self.start

    @property
    def start_heading(self) -> Heading:
        """The `heading` as a member of `Heading`."""
        return Heading[self.heading.upper()]

    @property
    def noise_by_sense(self) -> dict[str, float]:
        """The chance that each of a percept's senses is reported reversed, in the order of its fields."""
        exact = dict.fromkeys(Percept._fields, 0.0)
        if isinstance(self.sensor_noise, tuple):
            return exact | dict(self.sensor_noise)
        return exact | dict.fromkeys(USUAL_NOISY_SENSES, self.sensor_noise)

    def beside(self, square: Square) -> list[Square | None]:
        """Return the next square towards each heading on the bounding board, or None at a wall."""
        return self.bounding_board.beside(square, self._wall_set)

    @cached_property
    def _wall_set(self) -> frozenset[Wall]:
        return frozenset(self.walls)

    def exit_square(self, start: Square) -> Square:
        """Return the square on which CLIMB works, in a game that began on `start`."""
        return start if self.exit == "start" else self.exit

    def amount(self, thing: str) -> tuple[int | None, float | None]:
        """Return the count of one of THINGS, and its probability on each square. One of the two is None."""
        count, chance = _AMOUNT_NAMES[thing]
        return getattr(self, count), getattr(self, chance)

    def region(self, thing: str, board: Board) -> Rectangle:
        """Return the part of a board in which one of THINGS may lie, whichever square is the start."""
        if thing != "pit" or self.pit_region == "anywhere":
            return board.between(*HOME, board.width, board.height)
        if self.pit_region == "square":
            side = min(board.width, board.height)
            return board.between(*HOME, side, side)
        return board.between(*self.pit_region)

    def may_lie_on_start(self, thing: str) -> bool:
        """Return whether one of THINGS may lie on the start. A hazard never does."""
        return thing == "gold" and self.gold_may_be_on_start

    def squares_for(self, thing: str, board: Board, start: Square) -> list[Square]:
        """Return the squares on which one of THINGS may lie when a game begins, in the order of indices."""
        squares = self.region(thing, board).squares
        if self.may_lie_on_start(thing):
            return squares
        return [square for square in squares if square != start]


def _described_as(kind: str) -> dict[str, Setting]:
    return {declared.name: declared.metadata[kind] for declared in fields(Rules) if kind in declared.metadata}


SETTINGS = _described_as("setting")
_MECHANIC_FIELDS = _described_as("mechanic")
MECHANIC_DEFAULTS = {
    name: about.default for name, about in _MECHANIC_FIELDS.items() if about.default is not None
}
MECHANICS = _MECHANIC_FIELDS | {
    f"rewards.{name}": Setting(optional(_points) if name in FALLBACKS else _points, f"the reward for {name}")
    for name in Rewards._fields
}


# From a game and the user's keywords to the fields.


def _changes_from(game: str, settings: Settings) -> Changes:
    """Return the settings that differ from the game's, checked and in one order, so that they compare."""
    if not settings:
        return ()
    checked = _checked_mechanics(settings)
    for count, chance in AMOUNTS.items():
        if count in checked and chance in checked:
            raise ValueError(f"the rules take {count} or {chance}, not both")
    usual = _usual_mechanics(game)
    return tuple((name, value) for name, value in checked.items() if value != usual.get(name))


def _checked_mechanics(settings: Settings) -> Settings:
    return {name: MECHANICS[name].check(name, settings[name]) for name in MECHANICS if name in settings}


@lru_cache
def _usual_mechanics(game: str) -> Settings:
    return _checked_mechanics(MECHANIC_DEFAULTS | preset(game))


@lru_cache(maxsize=1024)
def _mechanics_of(game: str, changes: Changes) -> Settings:
    """Return the value of each field that follows from a game and the changes to it."""
    settings = nested(merged(_usual_mechanics(game), dict(changes)))
    rewards = settings["rewards"]
    for name, fallback in FALLBACKS.items():
        if rewards.get(name) is None:
            rewards[name] = rewards[fallback]
    return {name: settings.get(name) for name in _MECHANIC_FIELDS} | {"rewards": Rewards(**rewards)}


# Settings that cannot go together.


def _contradictions(rules: Rules) -> Iterator[str]:
    """Yield each reason why no game can be played under these rules."""
    if rules.pits is not None and rules.pit_probability is not None:
        yield "the rules take a number of pits or a pit probability, not both"
    if not rules.may_climb:
        if rules.wins_by_climbing:
            yield 'gold_paid_on = "leaving" needs may_climb = true'
        if not rules.may_leave_without_gold:
            yield "may_leave_without_gold = false needs may_climb = true"
        if rules.may_release:
            yield "may_release = true needs may_climb = true"
        if rules.exit != "start":
            yield "an exit needs may_climb = true"
    if rules.wins_by_climbing and rules.ends_on_collecting != "nothing":
        yield 'gold_paid_on = "leaving" needs ends_on_collecting = "nothing", or no gold would be paid'
    if rules.may_release and not rules.wins_by_climbing:
        yield 'may_release = true needs gold_paid_on = "leaving", or a gold could be paid twice'
    if rules.hide_size and rules.sizes is None:
        yield 'hide_size = true needs sizes, such as "4..7", to tell the agent what the size may be'
    for name, unset in ("start", HOME), ("heading", "east"):
        if rules.random_start and getattr(rules, name) != unset:
            value = setting_text(name, getattr(rules, name))
            yield f"random_start = true draws the {name}, so it cannot go with {name} = {value}"
    for board in rules.boards:
        yield from misfits(rules, board)


def misfits(rules: Rules, board: Board) -> Iterator[str]:
    """Yield each reason why these rules cannot be played on a board."""
    for name, square in ("start", rules.start), ("exit", rules.exit):
        if isinstance(square, tuple) and not board.holds(*square):
            yield f"{name} = {list(square)} is off the board, whose size is {board}"
    for first, second in rules.walls:
        if not board.holds(*second):
            between = f"between {square_text(first)} and {square_text(second)}"
            yield f"walls has one {between}, which is not inside the board, whose size is {board}"
    if rules.pits and rules.pits > _room_for("pit", rules, board):
        yield f"pit_region has no room for pits = {rules.pits} on a {board} board"
    for thing, name in ("wumpus", "wumpuses"), ("gold", "golds"):
        count = _least_count(thing, rules)
        n_barred = sum(_least_count(other, rules) for other in THINGS if f"{other}-{thing}" in rules.apart)
        if count + n_barred > _room_for(thing, rules, board):
            cause = " with apart" if n_barred else ""
            yield f"a size of {board} has no room for {name} = {count}{cause}"
    if _chance_of_lying_apart(rules, board) < MIN_CHANCE_APART:
        yield (
            f"a size of {board} is too crowded for apart: fewer than one in {1 / MIN_CHANCE_APART:,.0f} "
            "of its worlds would keep those things apart"
        )


def _least_count(thing: str, rules: Rules) -> int:
    count, _ = rules.amount(thing)
    return count or 0


def _room_for(thing: str, rules: Rules, board: Board) -> int:
    """Return on how many squares a thing may lie, with the start that leaves it the fewest."""
    region = rules.region(thing, board)
    start_may_be_inside = rules.random_start or rules.start == "anywhere" or region.holds(*rules.start)
    if start_may_be_inside and not rules.may_lie_on_start(thing):
        return region.n_squares - 1
    return region.n_squares


def _chance_of_lying_apart(rules: Rules, board: Board) -> float:
    """Estimate the share of worlds that keep to `apart`, by taking its pairs as independent."""
    chance = 1.0
    for pair in rules.apart:
        first, second = pair.split("-")
        room = board.n_squares if rules.may_lie_on_start(second) else board.n_squares - 1
        chance *= _chance_of_no_overlap(rules.amount(first), rules.amount(second), room)
    return chance


def _chance_of_no_overlap(first: tuple[Any, Any], second: tuple[Any, Any], room: int) -> float:
    """Return the probability that two amounts of things share none of `room` squares."""
    m, p = first
    n, q = second
    if m is None and n is None:
        return (1 - p * q) ** room
    if m is None:
        return (1 - p) ** n
    if n is None:
        return (1 - q) ** m
    if m + n > room:
        return 0.0
    return math.comb(room - m, n) / math.comb(room, n)


# Comparing rules.


def all_settings(rules: Rules) -> Settings:
    """Return every setting that decides play, whichever game it comes from."""
    names = (*SETTINGS, *_MECHANIC_FIELDS, "rewards")
    return {name: getattr(rules, name) for name in names if name != "game"}


def departures(rules: Rules, usual: Rules) -> Settings:
    """Return the settings to give in order to get `rules` from `usual`, the built-in game of their name."""
    own = {name: getattr(rules, name) for name in SETTINGS if getattr(rules, name) != getattr(usual, name)}
    return without_unset_amounts(own) | dict(rules.changes)


def settings_except(rules: Rules, names: Collection[str]) -> Settings:
    """Return all settings but these, in a form that is the same however a game is written: a cache's key."""
    return {name: value for name, value in _canonical_settings(rules).items() if name not in names}


def _canonical_settings(rules: Rules) -> Settings:
    """Return all settings, with one spelling for the values that play alike.

    A setting at its own default is left out, so that adding one changes no cache's key.
    """
    settings = all_settings(rules)
    for name, default in MECHANIC_DEFAULTS.items():
        if settings[name] == default:
            del settings[name]
    board = rules.bounding_board
    for count, chance in AMOUNTS.items():
        if settings[chance] == 0:
            settings |= {count: 0, chance: None}
    if rules.arrow_range != "wall" and rules.arrow_range >= max(board) - 1:
        settings["arrow_range"] = "wall"
    if rules.size is not None and not rules.hide_size:
        settings["sizes"] = None
        if rules.region("pit", board).n_squares == board.n_squares:
            settings["pit_region"] = "anywhere"
    if rules.exit == rules.start and not rules.random_start:
        settings["exit"] = "start"
    return settings


# Checks of users' arguments.


def checked_rules(rules: Rules | None) -> Rules:
    """Return the rules that a user gave, or the standard ones for None."""
    if rules is None:
        return _DEFAULTS
    if not isinstance(rules, Rules):
        raise TypeError(f"rules must be a Rules, such as Rules(fp=0.8), not {rules!r}")
    return rules


def legal_action(rules: Rules, action: object) -> Action:
    """Return the `Action` that a user means, or raise a ValueError if this game does not have it."""
    parsed = action if type(action) is Action else parse_term(Action, action)
    if parsed not in rules.actions:
        choices = ", ".join(allowed.name for allowed in rules.actions)
        raise ValueError(f"{parsed.name} is not part of the {rules.game} game; choose from {choices}")
    return parsed


_DEFAULTS = Rules()
