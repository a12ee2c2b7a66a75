"""Calling a constructor that wants the board's size and the like, by the names of its parameters."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Mapping
from functools import partial
from types import CodeType, ModuleType
from typing import Any

from experiments.submissions.scripts import call_in, script_calling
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


def builder_of(agent: Any, module: ModuleType) -> Any:
    """For a class that needs more than the rules give, the student's function or script that builds it."""
    if not inspect.isclass(agent) or not _unknown_parameters(agent):
        return agent
    functions = [each for each in vars(module).values() if inspect.isfunction(each)]
    builders = [
        each
        for each in functions
        if agent.__name__ in each.__code__.co_names and takes_the_size(each) and not _unknown_parameters(each)
    ]
    if len(builders) == 1:
        return builders[0]
    script = script_calling(agent.__name__, module)
    return partial(_built_as_in, script) if script else agent


def _built_as_in(script: CodeType, rules: Rules, **options: Any) -> Any:
    """The rules' size takes the place of the script's."""
    agent, arguments = call_in(script)
    own = {name: value for name, value in arguments.items() if not setting_for(name)}
    return agent(**arguments | arguments_by_name(agent, rules, own | options))


def takes_the_size(function: Callable[..., Any]) -> bool:
    return [setting_for(name) for name in inspect.signature(function).parameters][:2] == ["width", "height"]


def _unknown_parameters(build: Callable[..., Any]) -> list[str]:
    """Those that have no default, and that no rule gives."""
    return [each.name for each in _named(build) if each.default is each.empty and not setting_for(each.name)]


def _named(build: Callable[..., Any]) -> list[inspect.Parameter]:
    parameters = inspect.signature(build).parameters.values()
    return [each for each in parameters if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]


def arguments_by_name(build: Callable[..., Any], rules: Rules, options: Mapping[str, Any]) -> dict[str, Any]:
    """A default stays where the rules hide the value. An unknown parameter is never guessed."""
    if missing := [name for name in _unknown_parameters(build) if name not in options]:
        raise ValueError(
            f"{build.__name__} needs {', '.join(missing)}, which no rule gives; "
            "name a function that builds it, as FILE.py:function"
        )
    arguments = {}
    for parameter in _named(build):
        setting, is_required = setting_for(parameter.name), parameter.default is parameter.empty
        if setting and (is_required or (rules.size and not isinstance(parameter.default, tuple))):
            arguments[parameter.name] = rules if setting == "rules" else getattr(rules, setting)
    return {name: value for name, value in arguments.items() if value is not None} | dict(options)
