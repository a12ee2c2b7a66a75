"""Users' agents and planners: finding them in a file, a folder or a module, and building them."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from experiments.runner.agent_code import file_digest, module_digest
from planners import BeliefAgent
from wumpus import Agent, Rules
from wumpus.support.files import decode_text

MAX_SOURCE_BYTES = 20_000_000


@dataclass(frozen=True)
class UserAgent:
    """Where to find an agent. It carries its file's text, so it loads on a machine without the file."""

    name: str
    location: str  # a file's path, or a module's name
    attribute: str  # empty for "the one agent or planner class in there"
    source: bytes | None = field(default=None, repr=False)
    digest: str = ""  # of its code

    @property
    def spec(self) -> str:
        return f"{self.location}:{self.attribute}" if self.attribute else self.location

    def load(self) -> Callable[..., Any]:
        """Run the user's code, and find the agent in it."""
        module = self._import()
        if not self.attribute:
            return _only_agent_in(module, self.location)
        if not callable(found := getattr(module, self.attribute, None)):
            classes = ", ".join(each.__name__ for each in _classes_with(module, "process", "plan")) or "none"
            raise ValueError(f"{self.location} has no {self.attribute}; its agent classes are: {classes}")
        return found

    def _import(self) -> ModuleType:
        # The user's folder comes last, so that a student's random.py cannot hide the real one.
        folder = Path.cwd() if self.source is None else Path(self.location).resolve().parent
        if str(folder) not in sys.path:
            sys.path.append(str(folder))
        if self.source is None:
            return import_module(self.location)
        module = ModuleType(f"_user_agent_{Path(self.location).stem}")
        module.__file__ = str(Path(self.location).resolve())
        sys.modules[module.__name__] = module  # dataclasses look their module up
        exec(compile(decode_text(self.source), self.location, "exec", dont_inherit=True), module.__dict__)
        return module


def user_agents(spec: str) -> list[UserAgent]:
    """What `FILE.py`, `FILE.py:Name`, `module:Name` or `FOLDER` stands for; nothing for other text."""
    location, colon, attribute = spec.rpartition(":")
    if not (colon and attribute.isidentifier()) or Path(spec).is_dir():
        location, attribute = spec, ""
    path = Path(location).expanduser()
    if path.suffix.lower() == ".py" and not path.is_dir():
        return [_in_file(spec, path, attribute)]
    if attribute:
        return [UserAgent(spec, location, attribute, None, module_digest(location))]
    if not (spec and path.is_dir()):
        return []
    files = [
        each for each in sorted(path.iterdir()) if each.suffix.lower() == ".py" and each.name[0] not in "._"
    ]
    if not files:
        raise ValueError(f"the folder {spec} has no .py files to play")
    return [_in_file(each.name, each, "") for each in files]


def _in_file(name: str, path: Path, attribute: str) -> UserAgent:
    if not path.is_file():
        raise ValueError(f"there is no agent file {path}")
    if path.stat().st_size > MAX_SOURCE_BYTES:
        raise ValueError(f"{path} is over {MAX_SOURCE_BYTES:,} bytes, the limit for an agent file")
    source = path.read_bytes()
    return UserAgent(name, str(path), attribute, source, file_digest(path.resolve(), source))


def _classes_with(module: ModuleType, *methods: str) -> list[type]:
    classes = dict.fromkeys(each for each in vars(module).values() if inspect.isclass(each))
    own = [each for each in classes if each.__module__ == module.__name__]
    return [each for each in own if any(hasattr(each, method) for method in methods)]


def _only_agent_in(module: ModuleType, location: str) -> type:
    """A planner beside an agent is taken to be its helper, and so is a class that another extends."""
    classes = _classes_with(module, "process") or _classes_with(module, "plan")
    finals = [each for each in classes if not any(each in other.__mro__[1:] for other in classes)]
    finals = [each for each in finals if each.__name__ == "MyAgent"] or finals
    if not finals:
        raise ValueError(
            f"{location} defines no class with reset() and process(percept), or with plan(belief)"
        )
    if len(finals) > 1:
        names = ", ".join(each.__name__ for each in finals)
        raise ValueError(
            f"{location} defines several agents ({names}); call one MyAgent, or use FILE.py:Name"
        )
    return finals[0]


def build_agent(build: Callable[..., Any], rules: Rules, options: Mapping[str, Any]) -> Agent:
    """Call a user's class or function. If that gives a planner, it plays in a `BeliefAgent`."""
    built = build(rules, **options) if _takes_rules(build) else build(**options)
    if hasattr(built, "plan") and not hasattr(built, "process"):
        return BeliefAgent(rules, built)
    if not isinstance(built, Agent):
        raise TypeError(
            f"an agent needs reset() and process(percept), and {type(built).__name__} lacks one; "
            "a planner needs plan(belief)"
        )
    return built


def _takes_rules(build: Callable[..., Any]) -> bool:
    # A class that inherits from a protocol has a placeholder __init__(*args, **kwargs).
    parameters = inspect.signature(build).parameters.values()
    if inspect.isclass(build) and getattr(build.__init__, "__module__", "") == "typing":  # type: ignore[misc]
        return False
    return any(each.kind not in (each.KEYWORD_ONLY, each.VAR_KEYWORD) for each in parameters)
