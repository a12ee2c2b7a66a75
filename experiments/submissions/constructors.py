"""Calling the constructor of a course's agent, which does not take our rules.

Its parameters are filled in by their names: `grid_width`, `pitProb` and the like. A Toronto student's class
may want more, such as a belief state of the student's own design. Then the student's function that builds it
is used; or their script is run as far as its call of the class, to see the arguments. None is ever guessed.
"""

from __future__ import annotations

import ast
import inspect
import re
from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, NoReturn

from experiments.submissions.modules import run_script
from experiments.submissions.source import imported_names, parse
from wumpus import Rules

# A parameter's name in lower case and without underscores, and the attribute of Rules that it stands for.
_SETTINGS = {
    r"rules": "rules",
    r"(grid|world|board)?(width|sizex|size)": "width",
    r"(grid|world|board)?(height|sizey)": "height",
    r"pitprob(a|ability)?": "pit_probability",
    r"allowclimbwithoutgold": "may_leave_without_gold",
}


def arguments_by_name(
    builder: Callable[..., Any], rules: Rules, options: Mapping[str, Any]
) -> dict[str, Any]:
    """The keyword arguments for a class or function, from the rules and the user's options."""
    if missing := [name for name in _unknown_parameters(builder) if name not in options]:
        raise ValueError(
            f"{builder.__name__} needs {', '.join(missing)}, which no rule gives; "
            "name a function that builds it, as FILE.py:function"
        )
    arguments = {}
    for parameter in _named_parameters(builder):
        setting = _setting_for(parameter.name)
        # A default stays where the rules hide the size, and where it is a pair and so no single side.
        has_default = parameter.default is not parameter.empty
        keeps_default = has_default and (not rules.size or isinstance(parameter.default, tuple))
        if setting is None or keeps_default:
            continue
        value = rules if setting == "rules" else getattr(rules, setting)
        if value is not None:
            arguments[parameter.name] = value
    return arguments | dict(options)


def takes_the_size(function: Callable[..., Any]) -> bool:
    """Whether a function's first two parameters are the board's width and height."""
    first_two = list(inspect.signature(function).parameters)[:2]
    return [_setting_for(name) for name in first_two] == ["width", "height"]


def builder_of(agent: Any, module: ModuleType) -> Any:
    """For a class that needs more than the rules give, the student's own way to build it; else the class."""
    if not inspect.isclass(agent) or not _unknown_parameters(agent):
        return agent
    builders = [
        function
        for function in filter(inspect.isfunction, vars(module).values())
        if agent.__name__ in function.__code__.co_names
        and takes_the_size(function)
        and not _unknown_parameters(function)
    ]
    if len(builders) == 1:
        return builders[0]
    path = Path(str(module.__file__))
    package_depth = len(module.__package__.split(".")) if module.__package__ else 0
    script = _only_script_calling(agent.__name__, path, path.parents[package_depth])
    return partial(_build_as_in_script, script) if script else agent


def _setting_for(parameter: str) -> str | None:
    letters = parameter.replace("_", "").lower()
    return next((setting for pattern, setting in _SETTINGS.items() if re.fullmatch(pattern, letters)), None)


def _unknown_parameters(builder: Callable[..., Any]) -> list[str]:
    """The names of the parameters that have no default, and that no rule gives."""
    return [
        parameter.name
        for parameter in _named_parameters(builder)
        if parameter.default is parameter.empty and not _setting_for(parameter.name)
    ]


def _named_parameters(builder: Callable[..., Any]) -> list[inspect.Parameter]:
    starred = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
    parameters = inspect.signature(builder).parameters.values()
    return [parameter for parameter in parameters if parameter.kind not in starred]


# Running a student's script as far as its call of the agent's class

_STOP = "_stop_at_the_agent"  # what the rewritten script calls in place of the class


class _CallReached(BaseException):
    """Holds the class and its arguments. Not an Exception, so that the script's own handlers let it pass."""


def _stop(agent: type, /, *arguments: Any, **keywords: Any) -> NoReturn:
    raise _CallReached(agent, inspect.signature(agent).bind(*arguments, **keywords).arguments)


def _build_as_in_script(script: CodeType, rules: Rules, **options: Any) -> Any:
    """Build the agent with the script's arguments, but with the rules' size and settings."""
    try:
        run_script(script, {_STOP: _stop})
    except _CallReached as reached:
        agent, scripts_arguments = reached.args
    else:
        raise ValueError(f"{Path(script.co_filename).name} ended without building the agent")
    students_own = {name: value for name, value in scripts_arguments.items() if not _setting_for(name)}
    return agent(**scripts_arguments | arguments_by_name(agent, rules, students_own | options))


@lru_cache(maxsize=16)  # an agent is built once for each world
def _only_script_calling(class_name: str, agent_file: Path, import_root: Path) -> CodeType | None:
    """The script that calls this class, compiled to stop at that call; None unless there is exactly one."""
    scripts = []
    for path in {agent_file, *import_root.glob("*.py")}:
        tree = parse(path.read_bytes())
        if tree is None or path.stem.startswith("test"):
            continue
        # In a folder of a whole class's files, another student's may have a class of the same name.
        imports_agent = any(agent_file.stem in name.split(".") for name in imported_names(tree))
        calls = _calls_outside_classes(tree, class_name)
        if calls and (path == agent_file or imports_agent):
            for call in calls:  # Agent(a, b) becomes _stop_at_the_agent(Agent, a, b)
                call.args.insert(0, call.func)
                call.func = ast.Name(_STOP, ast.Load())
            scripts.append(compile(ast.fix_missing_locations(tree), path, "exec", dont_inherit=True))
    return scripts[0] if len(scripts) == 1 else None


def _calls_outside_classes(tree: ast.Module, name: str) -> list[ast.Call]:
    """The calls of this name, but for those in a class, where an agent may be copying itself."""
    calls = []
    for statement in tree.body:
        if not isinstance(statement, ast.ClassDef):
            calls += [node for node in ast.walk(statement) if isinstance(node, ast.Call)]
    return [call for call in calls if ast.unparse(call.func).rpartition(".")[2] == name]
