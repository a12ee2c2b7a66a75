"""Users' agents and planners: what --agent may name, and where each one's code is."""

from __future__ import annotations

import os
import shlex
import shutil
import sys
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from experiments.submissions.agent_building import agent_in, build_agent
from experiments.submissions.agent_code import (
    bytes_digest,
    file_digest,
    is_course_helper,
    is_coursework,
    module_digest,
)
from experiments.submissions.modules import run_file
from experiments.submissions.program import ProgramAgent
from planners.agents.policy_graph import PolicyGraphAgent, read_policy
from wumpus import Agent, Rules

MAX_SOURCE_BYTES = 20_000_000
MAX_POLICY_BYTES = 200_000_000
PROGRAM_PREFIX = "exec:"
SUBMISSION_PREFIX = "wumpus-submission-"  # of the temporary folder in which one plays

Files = tuple[tuple[str, bytes], ...]  # relative paths, with "/", and their contents


@dataclass(frozen=True)
class UserAgent:
    """Where to find an agent. It carries its file's text, so it loads on a machine without the file."""

    name: str
    location: str  # a file's path, a module's name, or PROGRAM_PREFIX and a command
    attribute: str  # empty for "the one agent or planner in there"
    source: bytes | None = field(default=None, repr=False)
    digest: str = ""  # of its code
    files: Files = field(default=(), repr=False)  # a submission's; it plays in a copy of them, in silence

    @property
    def spec(self) -> str:
        return f"{self.location}:{self.attribute}" if self.attribute else self.location

    @property
    def is_program(self) -> bool:
        return self.source is None and self.location.startswith(PROGRAM_PREFIX)

    @property
    def is_policy(self) -> bool:
        return self.source is not None and self.location.lower().endswith(".json")

    @cached_property
    def is_coursework(self) -> bool:
        """Whether it comes from outside this library, and so has no use for our beliefs."""
        return self.is_program or self.is_policy or (self.source is not None and is_coursework(self.source))

    def build(self, rules: Rules, options: Mapping[str, Any]) -> Agent:
        """Run the user's code, and build the agent in it."""
        if self.is_program:
            return ProgramAgent(command_in(self.location), rules, dict(options))
        if self.is_policy:
            return PolicyGraphAgent(rules, read_policy(self.source))
        return build_agent(agent_in(self._import(), self.attribute, self.location), rules, options)

    @cached_property
    def _import(self) -> Callable[[], ModuleType]:
        """The working folder is noted at first, since the agent may change it."""
        if self.source is None:
            sys.path += [os.getcwd()] * (os.getcwd() not in sys.path)  # noqa: PTH109
            return partial(import_module, self.location)
        top = Path.cwd() if self.files else None
        path = Path(self.location).resolve()
        return partial(run_file, path, self.location, self.source, self.is_coursework or bool(top), top)


def command_in(spec: str) -> list[str]:
    """Split as a shell would, but no shell runs it."""
    try:
        words = shlex.split(spec.removeprefix(PROGRAM_PREFIX), posix=os.name == "posix")
    except ValueError as error:
        raise ValueError(f"cannot read the command in {spec}: {error}") from None
    if not words:
        raise ValueError(f"{PROGRAM_PREFIX} needs a command, as in {PROGRAM_PREFIX}./my_agent")
    return [os.path.expanduser(words[0].strip('"')), *words[1:]]  # noqa: PTH111  (a Path would drop the ./)


def user_agents(spec: str) -> list[UserAgent]:
    """What a file, `FILE.py:Name`, `module:Name`, `exec:COMMAND` or a folder stands for; else nothing."""
    if spec.startswith(PROGRAM_PREFIX):
        return [_program(spec)]
    location, colon, attribute = spec.rpartition(":")
    if not (colon and attribute.isidentifier()) or Path(spec).is_dir():
        location, attribute = spec, ""
    path = Path(location).expanduser()
    if path.suffix.lower() == ".py" and not path.is_dir():
        return [_in_file(spec, path, attribute)]
    if path.suffix.lower() == ".json" and not attribute:
        return [_policy(spec, path)]
    if attribute:
        return [UserAgent(spec, location, attribute, None, module_digest(location))]
    return _in_folder(path) if spec and path.is_dir() else []


def _in_folder(folder: Path) -> list[UserAgent]:
    entries = [each for each in sorted(folder.iterdir()) if each.name[0] not in "._"]
    agents = [_in_file(each.name, each, "") for each in entries if each.suffix.lower() == ".py"]
    agents = [each for each in agents if not is_course_helper(each.name, each.source or b"")]
    nested = [each.name for each in entries if each.suffix.lower() == ".zip" or any(each.glob("**/*.py"))]
    advice = "; wumpus mark plays subfolders and archives too" * bool(nested)
    if not agents:
        raise ValueError(f"the folder {folder} has no .py files to play{advice}")
    if nested:
        warnings.warn(
            f"{len(nested):,} entries of {folder} are not played, such as {nested[0]}{advice}", stacklevel=2
        )
    return agents


def _in_file(name: str, path: Path, attribute: str) -> UserAgent:
    source = _read(path, MAX_SOURCE_BYTES)
    return UserAgent(name, str(path), attribute, source, file_digest(path.resolve(), source))


def _policy(name: str, path: Path) -> UserAgent:
    source = _read(path, MAX_POLICY_BYTES)
    try:
        read_policy(source)
    except ValueError as error:
        raise ValueError(f"cannot read {path} as a policy: {error}") from None
    return UserAgent(name, str(path), "", source, bytes_digest([source]))


def _read(path: Path, limit: int) -> bytes:
    if not path.is_file():
        raise ValueError(f"there is no agent file {path}")
    if path.stat().st_size > limit:
        raise ValueError(f"{path} is over {limit:,} bytes, the limit for an agent file")
    return path.read_bytes()


def _program(spec: str) -> UserAgent:
    program, *arguments = command_in(spec)
    if not (found := shutil.which(program)):
        here = os.path.isfile(program)  # noqa: PTH113
        advice = f"; make it executable, and name it as {os.path.join('.', program)}" * here  # noqa: PTH118
        raise ValueError(f"there is no program {program} to run{advice}")
    files = [Path(each) for each in (found, *arguments) if os.path.isfile(each)]  # noqa: PTH113
    small = [each.read_bytes() for each in files if each.stat().st_size <= MAX_SOURCE_BYTES]
    return UserAgent(spec, spec, "", None, bytes_digest(small))
