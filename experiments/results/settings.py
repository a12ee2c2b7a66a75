"""The settings of `Rules` as result columns and as flags.

All of it derives from `wumpus.rules`, so a new setting needs no edit in this layer. Each field of `Rules` has
a column and a flag. Changed mechanics share the column `rule_changes` and the flag --rule.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from wumpus.board import parse_size
from wumpus.presets import DEFAULT_GAME
from wumpus.rules import SETTINGS, Rules, departures
from wumpus.settings import setting_text, spelling

_DEFAULTS: dict[str, Any] = {each.name: each.default for each in fields(Rules)}

COLUMN_OF = {name: "rules" if name == "game" else name for name in ("fp", "game", *SETTINGS)}
CHANGES = "rule_changes"
DRAWN = '"size": "drawn"'  # among the changes, it says that the size column differs from trial to trial


def dtype_of(name: str) -> str:
    """The pandas type of a setting's column."""
    whole = "Int64" if _DEFAULTS[name] is None else "int64"
    return {int: whole, float: "float64", bool: "bool", str: "str"}[SETTINGS[name].kind]


def rules_columns(rules: Rules) -> dict[str, Any]:
    settings = rules.to_dict() | {"size": rules.size and str(rules.board)}
    changes = ({} if rules.size else {"size": spelling("size", None)}) | dict(rules.changes)
    text = json.dumps(changes) if changes else ""
    return {column: settings[name] for name, column in COLUMN_OF.items()} | {CHANGES: text}


def changes_in(row: Mapping[str, Any]) -> dict[str, Any]:
    try:
        return dict(json.loads(row.get(CHANGES) or "{}"))
    except (ValueError, TypeError, RecursionError):
        raise ValueError(f"the {CHANGES} column is damaged: it has {row[CHANGES][:60]!r}") from None


def rules_in(row: Mapping[str, Any]) -> Rules:
    """The inverse of `rules_columns`, for a row whose missing cells are left out."""
    settings = {name: row[column] for name, column in COLUMN_OF.items() if column in row}
    changes = changes_in(row)
    if changes.pop("size", None):
        settings["size"] = None
    optional = ("game", "pits" if "pit_probability" in settings else "pit_probability")
    if missing := [name for name in COLUMN_OF if name not in (*settings, *optional)]:
        raise ValueError(f"these results do not record the {missing[0]}, so their trials cannot be replayed")
    try:
        settings["size"] = settings["size"] and parse_size(settings["size"])
    except ValueError:
        raise ValueError(f"the size column is damaged: it has {settings['size'][:30]!r}") from None
    settings["game"] = settings.get("game", DEFAULT_GAME).lower()
    return Rules(**settings | changes)


def flags_of(name: str) -> tuple[str, ...]:
    return SETTINGS[name].flags or (f"--{name.replace('_', '-')}",)


def rules_flags(rules: Rules) -> list[str]:
    """The words of a command line that give these rules. Defaults are left out."""
    words = ["--rules", rules.game] * (rules.game != DEFAULT_GAME)
    for name, value in departures(rules, Rules.named(rules.game)).items():
        words += flag_for(name, value)
    return words


def flag_for(name: str, value: Any) -> list[str]:
    if name in SETTINGS and value is not None:
        text = "x".join(map(str, value)) if isinstance(value, tuple) else str(value).lower()
        return [flags_of(name)[0], text]
    return ["--rule", f"{name}={setting_text(name, value)}"]
