"""A configuration: an agent, its options and its game. Statistics never mix two of them.

A configuration holds the settings of `Rules` as values, as far as its results record them. It does not hold
a `Rules`, since results may record only some: a score list has none, and given worlds have no single size.
Text is made last, by `labels_of`, which shows only what differs among the configurations at hand.
"""

from __future__ import annotations

import json
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, NamedTuple

from experiments.analysis.formats import fp_text
from experiments.results.columns import (
    CHANGES,
    COLUMN_OF,
    Row,
    board_in,
    changes_in,
    digest_of,
    job_columns,
    rules_columns,
)
from experiments.results.migrations import upgraded_options
from experiments.runner.job import Job
from experiments.runner.worlds import world_text
from wumpus import Rules
from wumpus.board import Board
from wumpus.presets import GAMES
from wumpus.rules import MECHANICS
from wumpus.settings import setting_text

Settings = tuple[tuple[str, Any], ...]  # names and hashable values

_AGENT_COLUMNS = ("agent", "options", "hide_fp", "known_worlds", "tries", "agent_digest")
GAME_COLUMNS = (*(column for column in COLUMN_OF.values() if column != "fp"), CHANGES)
CONFIGURATION_COLUMNS = (*_AGENT_COLUMNS, "fp", *GAME_COLUMNS)

_LONGEST_VALUE = 120  # characters in a label; a longer value goes by its digest
_PLACES = {name: i for i, name in enumerate((*GAME_COLUMNS, *MECHANICS))}  # of the rules in a label
_RECORDED_AS = {"game": "rules", "pit_probability": "pits"}


@dataclass(frozen=True)
class PitProbability:
    """A value of "pits", so that a count and a probability are two values of one setting."""

    chance: float

    def __str__(self) -> str:
        return f"{100 * self.chance:g}%"


class Configuration(NamedTuple):
    """What was played, apart from the seed."""

    agent: str
    options: Settings  # the agent's own; then any hide_fp, known_worlds, tries and digest of its code
    game: Settings  # the rules but for fp, and which worlds were played
    fp: float | None
    origin: Settings = ()  # the file and the run, which tell apart results that are otherwise alike

    @classmethod
    def of(cls, row: Row) -> Configuration:
        """Return the configuration of a result row, in which a missing cell is left out or None.

        A row of given worlds also has their `worlds_name` under "worlds".
        """
        options = _options_in(row)
        options["hide_fp"] = row.get("hide_fp") or None
        options["known_worlds"] = row.get("known_worlds") or None
        tries = int(row.get("tries") or 1)
        options["tries"] = tries if tries > 1 else None
        options["code"] = row["agent_digest"][:6] if row.get("agent_digest") else None
        known = tuple((name, _hashable(value)) for name, value in options.items() if value is not None)
        return cls(str(row["agent"]), known, _game_in(row), row.get("fp"))

    @classmethod
    def of_job(cls, job: Job) -> Configuration:
        """Return the configuration that the job's results will have."""
        row = job_columns(job)
        if played := job.worlds[: job.trials // job.tries]:
            row["size"] = None
            row["worlds"] = worlds_name(world_text(given.world) for given in played)
        return cls.of(row)

    def differences_from(self, other: Configuration) -> list[str]:
        """Return how the two games differ, as far as both are recorded: ["size 3x3 and 5x5"]."""
        mine, theirs = dict(self.game), dict(other.game)
        if "rules" in mine and "rules" in theirs:  # results list a further setting only where it was changed
            for name in sorted({*mine, *theirs} & {*MECHANICS}):
                mine.setdefault(name, "unchanged")
                theirs.setdefault(name, "unchanged")
        differences = [
            f"{name} {_rule_text(name, value)} and {_rule_text(name, theirs[name])}"
            for name, value in mine.items()
            if name in theirs and theirs[name] != value
        ]
        if self.fp is not None and other.fp is not None and not same_fp(self.fp, other.fp):
            differences.append(f"fp {self.fp:.4g} and {other.fp:.4g}")
        return differences

    def setting(self, key: str) -> Setting | None:
        """Return the option or rule that a sweep calls `key`, or None if this configuration lacks it."""
        if key in ("fp", "rule.fp"):
            return None if self.fp is None else Setting(self.fp, fp_text(self.fp))
        agent, _, option = key.rpartition(".")
        options = dict(self.options)
        if not key.startswith("rule.") and option in options:
            return Setting(options[option], _option_text(options[option])) if agent in self.agent else None
        name = key.removeprefix("rule.")
        name = _RECORDED_AS.get(name, name)
        game = _with_defaults(self.game, [name])
        return Setting(game[name], _rule_text(name, game[name])) if name in game else None

    def without(self, name: str) -> Configuration:
        """Return what is left to tell it from others, once this option or rule has an axis of its own."""
        name = _RECORDED_AS.get(name, name)
        return self._replace(
            options=tuple((other, value) for other, value in self.options if other != name),
            game=tuple((other, value) for other, value in self.game if other != name),
            fp=None if name == "fp" else self.fp,
        )

    def describe_game(self) -> str:
        """Return the game's name and board, and where it departs from that game: "classic 4x4 arrows=2"."""
        game = dict(self.game)
        headline = [name for name in ("rules", "size") if name in game]
        words = [_rule_text(name, game[name]) for name in headline]
        for name, value in _departures(self.game).items():
            if name not in headline:
                words.append(f"{name}={_rule_text(name, value)}")
        return " ".join(filter(None, words)) or "not recorded"


class Setting(NamedTuple):
    """The value of one option or rule, and how a label writes it."""

    value: Any
    text: str


def same_fp(a: float, b: float) -> bool:
    """Whether two results have one fp. 1/3 goes by 0.3334 in Theseus's flags, and by 0.33 in its files."""
    return math.isclose(a, b) or all(0.33 <= fp <= 0.3334 for fp in (a, b))


def worlds_name(texts: Iterable[str]) -> str:
    """Return a short name for a set of given worlds, such as "20 given #3fa9"."""
    distinct = sorted(set(texts))
    return f"{len(distinct):,} given #{str(digest_of(distinct))[:4]}"


# From cells to values


def _options_in(row: Row) -> dict[str, Any]:
    text = row.get("options") or "{}"
    built_in = "" if row.get("agent_digest") else row["agent"]  # a student's agent may be called uba too
    try:
        return upgraded_options(built_in, json.loads(text))
    except (ValueError, TypeError):
        return {"options": text}  # whatever a user has put there still tells configurations apart


def _game_in(row: Row) -> Settings:
    game = {name: row[name] for name in GAME_COLUMNS if name != CHANGES and row.get(name) is not None}
    if "rules" in game:
        game["rules"] = game["rules"].lower()
    if game.get("size"):
        game["size"] = board_in(row)
    if "pit_probability" in game:
        game["pits"] = PitProbability(game.pop("pit_probability"))
    game |= changes_in(row)
    if "rules" in game:
        game["worlds"] = row.get("worlds") or "random"
    names = [name for name in GAME_COLUMNS if name in game]
    names += [name for name in game if name not in GAME_COLUMNS]
    return tuple((name, _hashable(game[name])) for name in names)


def _hashable(value: Any) -> Any:
    """Return a value from JSON with tuples for its lists, and text for its objects."""
    if isinstance(value, list):
        return tuple(_hashable(item) for item in value)
    return str(value) if isinstance(value, dict) else value


def _with_defaults(game: Settings, names: Iterable[str]) -> dict[str, Any]:
    """Return the settings, with the built-in game's own value for each of `names` that was not changed."""
    settings = dict(game)
    if settings.get("rules") in GAMES:
        for name in names:
            if name in MECHANICS and name not in settings:
                settings[name] = attrgetter(name)(Rules.named(settings["rules"]))
    return settings


def _departures(game: Settings) -> dict[str, Any]:
    """Return the game's name, and the settings that are not that game's own."""
    preset = dict(game).get("rules")
    usual = _game_in(rules_columns(Rules.named(preset))) if preset in GAMES else ()
    return {name: value for name, value in game if name == "rules" or (name, value) not in usual}


# From values to text


def labels_of(configurations: Sequence[Configuration]) -> list[str]:
    """Return each one's agent, with whatever differs among these configurations but fp: "mra (size=6x6)".

    Where that leaves two alike at one fp, their labels also name their files or runs.
    """
    games = {configuration.game for configuration in configurations if configuration.game}
    shown_rules = _differing([_departures(game) for game in games])
    shown_options = {
        agent: _differing([dict(other.options) for other in configurations if other.agent == agent])
        for agent in {configuration.agent for configuration in configurations}
    }
    drafts = [
        (configuration.agent, *_words(configuration, shown_options[configuration.agent], shown_rules))
        for configuration in configurations
    ]

    drafted = list(zip(drafts, configurations, strict=True))
    counts = Counter((draft, configuration.fp) for draft, configuration in drafted)
    ambiguous = {draft for (draft, _), count in counts.items() if count > 1}
    labels = []
    for draft, configuration in drafted:
        agent, *words = draft
        if draft in ambiguous:
            shown = _differing([dict(other.origin) for its_draft, other in drafted if its_draft == draft])
            words += [value for name, value in configuration.origin if name in shown]
        labels.append(f"{agent} ({', '.join(words)})" if words else agent)
    return labels


def _differing(settings: Sequence[Mapping[str, Any]]) -> set[str]:
    """Return the names that do not have one value in all of these, or that some lack."""
    names = {name for mapping in settings for name in mapping}
    absent = object()
    return {name for name in names if len({mapping.get(name, absent) for mapping in settings}) > 1}


def _words(configuration: Configuration, options: set[str], rules: set[str]) -> list[str]:
    """Return "name=value" for each of these options and rules that the configuration has."""
    game = dict(configuration.game)
    if "rules" not in rules:  # where the games' names differ, each name stands for that game's own settings
        game = _with_defaults(configuration.game, sorted(rules))
    words = [f"{name}={_option_text(value)}" for name, value in configuration.options if name in options]
    names = sorted(game.keys() & rules, key=lambda name: (_PLACES.get(name, len(_PLACES)), name))
    return words + [f"{name}={_rule_text(name, game[name])}" for name in names]


def _option_text(value: Any) -> str:
    if isinstance(value, tuple):
        return "/".join(_option_text(item) for item in value)
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return _shortened(str(value))


def _rule_text(name: str, value: Any) -> str:
    if isinstance(value, str | Board | PitProbability):
        return _shortened(str(value))
    if name in MECHANICS:
        return _shortened(setting_text(name, value))
    return _option_text(value).lower()


def _shortened(text: str) -> str:
    """Return the text, or its digest if it is too long for a label, as a prompt template is."""
    if len(text) > _LONGEST_VALUE or "\n" in text:
        return f"#{str(digest_of([text]))[:6]}"
    return text
