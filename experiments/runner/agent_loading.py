"""Users' agents, named by a file, a folder of files, or a module."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from experiments.runner.agent_code import file_digest, module_digest
from wumpus.support.files import decode_text

MAX_SOURCE_BYTES = 20_000_000


@dataclass(frozen=True)
class UserAgent:
    """Where to find an agent. It carries its file's text, so it loads on a machine without the file."""

    name: str
    location: str  # a file's path, or a module's name
    attribute: str  # empty for "the one agent class in there"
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
            classes = ", ".join(each.__name__ for each in _agents_in(module)) or "none"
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


def _agents_in(module: ModuleType) -> list[type]:
    classes = dict.fromkeys(each for each in vars(module).values() if inspect.isclass(each))
    return [each for each in classes if each.__module__ == module.__name__ and hasattr(each, "process")]


def _only_agent_in(module: ModuleType, location: str) -> type:
    classes = _agents_in(module)
    finals = [each for each in classes if not any(each in other.__mro__[1:] for other in classes)]
    finals = [each for each in finals if each.__name__ == "MyAgent"] or finals
    if not finals:
        raise ValueError(f"{location} defines no class with reset() and process(percept)")
    if len(finals) > 1:
        names = ", ".join(each.__name__ for each in finals)
        raise ValueError(
            f"{location} defines several agents ({names}); call one MyAgent, or use FILE.py:Name"
        )
    return finals[0]
