"""Rules as the words of a command line, for messages that tell the user what to type.

Every flag derives from `wumpus.rules`, so a new setting needs no edit here.
"""

from __future__ import annotations

from typing import Any

from wumpus.presets import DEFAULT_GAME
from wumpus.rules import SETTINGS, Rules, departures
from wumpus.settings import setting_text


def flags_of(name: str) -> tuple[str, ...]:
    """The spellings of a setting's own flag, the usual one first."""
    return SETTINGS[name].flags or (f"--{name.replace('_', '-')}",)


def flag_for(name: str, value: Any) -> list[str]:
    """The two words that give a setting this value: its own flag if it has one, and otherwise --rule."""
    if name not in SETTINGS or value is None:
        return ["--rule", f"{name}={setting_text(name, value)}"]
    if isinstance(value, tuple):
        return [flags_of(name)[0], "x".join(map(str, value))]
    return [flags_of(name)[0], str(value).lower()]


def rules_flags(rules: Rules) -> list[str]:
    """The words of a command line that give these rules. Defaults are left out."""
    words = []
    if rules.game != DEFAULT_GAME:
        words += ["--rules", rules.game]
    for name, value in departures(rules, Rules.named(rules.game)).items():
        words += flag_for(name, value)
    return words
