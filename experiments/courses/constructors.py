"""Calling a constructor that wants the board's size and the like, by the names of its parameters."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Mapping
from typing import Any

from wumpus import Rules

_SETTINGS = {
    "rules": "rules",
    r"(grid|world|board)?(width|sizex|size)": "width",
    r"(grid|world|board)?(height|sizey)": "height",
    r"pitprob(a|ability)?": "pit_probability",
    r"allowclimbwithoutgold": "may_leave_without_gold",
}


def setting_for(parameter: str) -> str | None:
    letters = parameter.replace("_", "").lower()
    return next((setting for pattern, setting in _SETTINGS.items() if re.fullmatch(pattern, letters)), None)


def arguments_by_name(build: Callable[..., Any], rules: Rules, options: Mapping[str, Any]) -> dict[str, Any]:
    """A default stays where the rules hide the value. An unknown parameter is never guessed."""
    arguments, missing = {}, []
    for name, parameter in inspect.signature(build).parameters.items():
        if name in options or parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            continue
        setting, is_required = setting_for(name), parameter.default is parameter.empty
        if setting and (is_required or (rules.size and not isinstance(parameter.default, tuple))):
            arguments[name] = rules if setting == "rules" else getattr(rules, setting)
        elif is_required:
            missing.append(name)
    if missing:
        raise ValueError(
            f"{build.__name__} needs {', '.join(missing)}, which no rule gives; "
            "name a function that builds it, as FILE.py:function"
        )
    return {name: value for name, value in arguments.items() if value is not None} | dict(options)
