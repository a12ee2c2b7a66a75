"""A configuration: an agent, its options and the rules. Statistics never mix two of them."""

from __future__ import annotations

import json
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from operator import attrgetter
from typing import Any, NamedTuple

from experiments.results.columns import digest_of, job_columns, with_later_options
from experiments.results.settings import CHANGES, COLUMN_OF, changes_in, rules_columns
from experiments.runner.job import Job
from experiments.runner.worlds import world_text
from wumpus import Rules
from wumpus.mechanics import MECHANICS
from wumpus.presets import GAMES
from wumpus.settings import setting_text

Settings = tuple[tuple[str, str], ...]  # names and values, without those that the results do not record

GAME_COLUMNS = (*(column for column in COLUMN_OF.values() if column != "fp"), CHANGES)
CONFIGURATION_COLUMNS = ("agent", "options", "hide_fp", "tries", "agent_digest", "fp", *GAME_COLUMNS)

_LONGEST_VALUE = 120
_RECORDED_AS = {"game": "rules", "pit_probability": "pits"}


class Configuration(NamedTuple):
    agent: str
    options: Settings
    game: Settings  # the rules but for fp, and which worlds were given
    fp: float | None
    origin: Settings = ()  # the file or the run, which tells apart results that are otherwise alike

    @classmethod
    def of(cls, row: Mapping[str, Any]) -> Configuration:
        """From a result row's cells, where a missing one is left out or None."""
        agent, options = str(row["agent"]), _options_in(row)
        options |= {
            "hide_fp": row.get("hide_fp") or None,
            "tries": int(tries) if (tries := row.get("tries") or 1) > 1 else None,
            "code": (row.get("agent_digest") or "")[:6] or None,
        }
        return cls(agent, _settings(options), _game_in(row), row.get("fp"))

    @classmethod
    def of_job(cls, job: Job) -> Configuration:
        texts = [world_text(given.world) for given in job.worlds[: job.trials // job.tries]]
        return cls.of(job_columns(job) | ({"size": None, "worlds": worlds_name(texts)} if texts else {}))

    def differences_from(self, other: Configuration) -> list[str]:
        """How the two games differ, as far as both are recorded."""
        mine, theirs = dict(self.game), dict(other.game)
        if "rules" in mine and "rules" in theirs:  # a mechanic that is not listed is that of the game
            usual = dict.fromkeys(sorted({*mine, *theirs} & {*MECHANICS}), "unchanged")
            mine, theirs = (each | usual | each for each in (mine, theirs))
        differences = [
            f"{name} {mine[name]} and {theirs[name]}"
            for name in mine
            if theirs.get(name, mine[name]) != mine[name]
        ]
        if self.fp is not None and other.fp is not None and not same_fp(self.fp, other.fp):
            differences.append(f"fp {self.fp:.4g} and {other.fp:.4g}")
        return differences

    def value_of(self, key: str) -> str | None:
        """That of an option or a rule, named as in a sweep. None if it has no such thing."""
        scope, _, name = key.rpartition(".")
        if key in ("fp", "rule.fp"):
            return None if self.fp is None else repr(self.fp)
        if not key.startswith("rule.") and name in dict(self.options):
            return dict(self.options)[name] if scope in self.agent else None
        setting = key.removeprefix("rule.")
        return _with_defaults(self.game, [setting]).get(_RECORDED_AS.get(setting, setting))

    def without(self, name: str) -> Configuration:
        """What is left to tell it from others, once this option or rule has an axis of its own."""
        options, game = (
            tuple(each for each in part if each[0] != _RECORDED_AS.get(name, name))
            for part in (self.options, self.game)
        )
        return self._replace(options=options, game=game, fp=None if name == "fp" else self.fp)

    def describe_game(self) -> str:
        """The game's name and board, and where it departs from that game's usual settings."""
        headline = {name: dict(self.game).get(name, "") for name in ("rules", "size")}
        words = list(headline.values())
        words += [f"{name}={value}" for name, value in _departures(self.game).items() if name not in headline]
        return " ".join(filter(None, words)) or "not recorded"


def fp_text(fp: float) -> str:
    """Four digits, or as many as show that it is not quite 1."""
    return "-" if math.isnan(fp) else repr(float(fp)) if fp != 1 == round(fp, 4) else f"{fp:.4g}"


def same_fp(a: float, b: float) -> bool:
    """1/3 goes by 0.3334 in Theseus's flags, and by 0.33 in its files."""
    return math.isclose(a, b) or all(0.33 <= each <= 0.3334 for each in (a, b))


def worlds_name(texts: Iterable[str]) -> str:
    """A short name for a set of given worlds."""
    distinct = sorted(set(texts))
    return f"{len(distinct):,} given #{str(digest_of(distinct))[:4]}"


def labels_of(configurations: Sequence[Configuration]) -> list[str]:
    """Each agent's name, with whatever differs among these configurations but fp: "mra (size=6x6)"."""
    games = {each.game for each in configurations if each.game}
    game_names = _differing([_departures(game) for game in games])
    shown = []
    for each in configurations:
        namesakes = [dict(other.options) for other in configurations if other.agent == each.agent]
        own = [setting for setting in each.options if setting[0] in _differing(namesakes)]
        game = _with_defaults(each.game, () if "rules" in game_names else sorted(game_names))
        shown.append((each.agent, *own, *(setting for setting in game.items() if setting[0] in game_names)))
    counts = Counter((label, each.fp) for label, each in zip(shown, configurations, strict=True))
    alike = {label for (label, _), n in counts.items() if n > 1}
    origin_names = {
        label: _differing(
            [dict(each.origin) for its, each in zip(shown, configurations, strict=True) if its == label]
        )
        for label in alike
    }
    labels = []
    for label, each in zip(shown, configurations, strict=True):
        words = [f"{name}={value}" for name, value in label[1:]]
        words += [value for name, value in each.origin if name in origin_names.get(label, ())]
        labels.append(f"{each.agent} ({', '.join(words)})" if words else each.agent)
    return labels


def _differing(settings: Sequence[Mapping[str, str]]) -> set[str]:
    return {
        name for each in settings for name in each if any(other.get(name) != each[name] for other in settings)
    }


def _with_defaults(game: Settings, names: Iterable[str]) -> dict[str, str]:
    """Results record only the mechanics that were changed. This adds the game's own for these others."""
    settings = dict(game)
    for name in names if settings.get("rules") in GAMES else ():
        if name in MECHANICS and name not in settings:
            settings[name] = setting_text(name, attrgetter(name)(Rules.named(settings["rules"])))
    return settings


def _departures(game: Settings) -> dict[str, str]:
    """The game's name, and the settings that are not that game's defaults."""
    preset = dict(game).get("rules")
    usual = _game_in(rules_columns(Rules.named(preset))) if preset in GAMES else ()
    return {name: value for name, value in game if name == "rules" or (name, value) not in usual}


def _game_in(row: Mapping[str, Any]) -> Settings:
    game = {name: row.get(name) for name in GAME_COLUMNS if name != CHANGES}
    game |= {name: setting_text(name, value) for name, value in changes_in(row).items()}
    if (chance := game.pop("pit_probability")) is not None:
        game["pits"] = f"{100 * chance:g}%"
    if game["rules"] is not None:
        game["worlds"] = row.get("worlds") or "random"
    return tuple((name, value.lower() if name != "worlds" else value) for name, value in _settings(game))


def _options_in(row: Mapping[str, Any]) -> dict[str, Any]:
    text = row.get("options") or "{}"
    with suppress(ValueError, TypeError):
        return with_later_options(row["agent"], json.loads(text))
    return {"options": text}


def _settings(values: Mapping[str, Any]) -> Settings:
    return tuple((name, _text(value)) for name, value in values.items() if value is not None)


def _text(value: Any) -> str:
    if isinstance(value, list):
        return "/".join(map(_text, value))
    if len(text := str(value)) > _LONGEST_VALUE or "\n" in text:  # such as a prompt template
        return f"#{str(digest_of([text]))[:6]}"
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
