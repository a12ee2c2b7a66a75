"""Finding how a student's own script builds their agent, by running it as far as that call."""

from __future__ import annotations

import ast
import inspect
from functools import lru_cache
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, NoReturn

from experiments.submissions.modules import imported_names, run_script
from wumpus.support.files import decode_text

_STOP = "_stop_at_the_agent"


class _Reached(BaseException):
    """Not an Exception, so that the script's own handlers let it pass."""


def script_calling(name: str, module: ModuleType) -> CodeType | None:
    """The only script that calls the module's class of this name, compiled to stop at that call."""
    path, depth = Path(str(module.__file__)), len(module.__package__.split(".")) if module.__package__ else 0
    return _only_script(name, path, path.parents[depth])


def call_in(script: CodeType) -> tuple[type, dict[str, Any]]:
    """The class that it was about to call, and the arguments by name."""
    try:
        run_script(script, {_STOP: _stop})
    except _Reached as reached:
        agent, arguments = reached.args
        return agent, arguments
    raise ValueError(f"{Path(script.co_filename).name} ended without building the agent")


def _stop(agent: type, /, *arguments: Any, **keywords: Any) -> NoReturn:
    raise _Reached(agent, inspect.signature(agent).bind(*arguments, **keywords).arguments)


@lru_cache(maxsize=16)
def _only_script(name: str, path: Path, import_root: Path) -> CodeType | None:
    scripts = []
    for each in {path, *import_root.glob("*.py")}:
        try:
            tree = ast.parse(decode_text(each.read_bytes()))
        except (SyntaxError, ValueError):
            continue
        # In a folder of a whole class's files, another student's may have a class of the same name.
        is_own = each == path or any(path.stem in dotted.split(".") for dotted in imported_names(tree))
        if is_own and not each.stem.startswith("test") and (calls := _calls_outside_classes(tree, name)):
            for call in calls:
                call.func, call.args = ast.Name(_STOP, ast.Load()), [call.func, *call.args]
            scripts.append(compile(ast.fix_missing_locations(tree), each, "exec", dont_inherit=True))
    return scripts[0] if len(scripts) == 1 else None


def _calls_outside_classes(tree: ast.Module, name: str) -> list[ast.Call]:
    """An agent that copies itself calls its own class."""
    nodes = [node for each in tree.body if not isinstance(each, ast.ClassDef) for node in ast.walk(each)]
    calls = [each for each in nodes if isinstance(each, ast.Call)]
    return [each for each in calls if ast.unparse(each.func).rpartition(".")[2] == name]
