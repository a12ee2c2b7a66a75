"""The settings of `Rules` as result columns and as flags.

All of it derives from `wumpus.rules.SETTINGS`, so a new setting needs no edit in this layer.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from wumpus.board import parse_size
from wumpus.presets import DEFAULT_GAME
from wumpus.rules import SETTINGS, Rules

# The settings that result format 3 began with, in the order of their columns.
_FIRST = ("fp", "game", "size", "pits", "max_steps", "random_start", "pit_probability")
_DEFAULTS: dict[str, Any] = {each.name: each.default for each in fields(Rules)}

COLUMN_OF = {name: "rules" if name == "game" else name for name in (*_FIRST, *SETTINGS)}

# Results from before a setting existed were played at its default.
LATER_SETTINGS = {name: _DEFAULTS[name] for name in SETTINGS if name not in _FIRST}


def dtype_of(name: str) -> str:
    """The pandas type of a setting's column."""
    whole = "Int64" if _DEFAULTS[name] is None else "int64"
    return {int: whole, float: "float64", bool: "bool", str: "str"}[SETTINGS[name].kind]


def rules_columns(rules: Rules) -> dict[str, Any]:
    settings = rules.to_dict() | {"size": str(rules.board)}
    return {column: settings[name] for name, column in COLUMN_OF.items()}


def rules_in(row: Mapping[str, Any]) -> Rules:
    """The inverse of `rules_columns`, for a row whose missing cells are left out."""
    settings = {name: row[column] for name, column in COLUMN_OF.items() if column in row}
    optional = ("game", "pits" if "pit_probability" in settings else "pit_probability")
    if missing := [name for name in _FIRST if name not in (*settings, *optional)]:
        raise ValueError(f"these results do not record the {missing[0]}, so their trials cannot be replayed")
    try:
        settings["size"] = parse_size(settings["size"])
    except ValueError:
        raise ValueError(f"the size column is damaged: it has {settings['size'][:30]!r}") from None
    settings["game"] = settings.get("game", DEFAULT_GAME).lower()
    return Rules(**settings)


def flags_of(name: str) -> tuple[str, ...]:
    return SETTINGS[name].flags or (f"--{name.replace('_', '-')}",)


def rules_flags(rules: Rules) -> list[str]:
    """The words of a command line that give these rules. Defaults are left out."""
    cells, usual = rules_columns(rules), rules_columns(Rules.named(rules.game)) | {"rules": DEFAULT_GAME}
    words = []
    for name, column in COLUMN_OF.items():
        if (value := cells[column]) not in (None, usual[column]):
            words += [flags_of(name)[0], str(value).lower() if isinstance(value, bool) else str(value)]
    return words
