"""A user's agent, as `--agent` names it: a source file, a module, a command, or an exported policy.

A `UserAgent` only says where the agent is, and carries its text and the digest of its code. None of the
user's code runs until `build` is called, which happens in a worker process, perhaps on another machine.
"""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from experiments.isolation.access import Access
from experiments.isolation.working_copy import Files
from experiments.submissions.archives import list_files, read_files
from experiments.submissions.compiled import CompiledAgent, CompiledProgram, check_compiler
from experiments.submissions.modules import run_file
from experiments.submissions.program import PROGRAM_PREFIX, ProgramAgent, command_in
from experiments.submissions.protocols import agent_in, build_agent, is_coursework
from experiments.submissions.shells import COMPILED_LANGUAGES, language_of, shell_of
from experiments.submissions.source import (
    MAX_SOURCE_BYTES,
    Mentions,
    Sources,
    bytes_digest,
    code_digest,
    files_named_by_code,
    find_package,
    paths_in,
    with_local_imports,
)
from planners.agents.monte_carlo import KnownWorlds
from planners.agents.policy_graph import PolicyGraphAgent, read_policy
from wumpus import Agent, Rules
from wumpus.support.files import check_size

MAX_POLICY_BYTES = 200_000_000


@dataclass(frozen=True)
class UserAgent:
    """Where to find an agent.

    Attributes:
        name: What the results call it.
        location: A file's path, a module's name, or PROGRAM_PREFIX and a command.
        attribute: The class or function there; empty for the only agent or planner that there is.
        source: The file's contents, so that the agent loads on a machine without the file.
        digest: Of its code, by which results and journals tell one version from another.
        files: For a submission, all its files. It plays in a temporary copy of them, and in silence.
        code_files: For any other agent, its source and its local modules, or the files in its command.
        former_digest: What earlier releases may have stored for the same code. They could misread a module
            that is not ASCII, and then missed what that imports.
        access: For a submission, what the marking hides from it and opens to it.
    """

    name: str
    location: str
    attribute: str = ""
    source: bytes | None = field(default=None, repr=False)
    digest: str = ""
    files: Files = field(default=(), repr=False)
    code_files: tuple[Path, ...] = field(default=(), repr=False)
    former_digest: str = field(default="", repr=False)
    access: Access = field(default_factory=Access, repr=False)

    @property
    def spec(self) -> str:
        """What to give `--agent` for this agent."""
        if self.is_compiled:  # whose location is within the copy of its files
            return self.name
        return f"{self.location}:{self.attribute}" if self.attribute else self.location

    @property
    def is_program(self) -> bool:
        """Whether it plays in a process of its own, by the line protocol."""
        return self.is_compiled or (self.source is None and self.location.startswith(PROGRAM_PREFIX))

    @property
    def is_compiled(self) -> bool:
        """Whether it is a file in Java or C++."""
        return self.source is not None and language_of(self.location) in COMPILED_LANGUAGES

    @property
    def is_policy(self) -> bool:
        return self.source is not None and self.location.lower().endswith(".json")

    @cached_property
    def is_coursework(self) -> bool:
        """Whether it comes from outside this library, and so has no use for our beliefs."""
        return self.is_program or self.is_policy or (self.source is not None and is_coursework(self.source))

    @property
    def folder(self) -> Path:
        """Where its data files are most likely to be: beside its file, or else in the working folder."""
        if self.source is None or self.files:
            return Path.cwd()
        return Path(os.path.abspath(self.location)).parent  # noqa: PTH100  (links are not to be followed)

    @property
    def digested_files(self) -> list[Path]:
        """The code files whose contents are in the digest, which leaves out a program's large ones."""
        return _small(self.code_files) if self.is_program else list(self.code_files)

    def named_files(self, options: Mapping[str, Any]) -> set[Path]:
        """The files that its code or its command names, and that it may therefore read."""
        if self.is_policy or self.is_compiled:
            return set()
        if self.is_program:
            return _files_named_by_command(command_in(self.location), options, is_submitted=bool(self.files))
        named = files_named_by_code(self.code_files, [Path.cwd(), *_folders_in(options)], is_imported=True)
        return named - set(self.code_files)

    def build(self, rules: Rules, options: Mapping[str, Any], known_worlds: KnownWorlds = None) -> Agent:
        """Run the user's code, and build the agent in it."""
        if self.is_compiled:
            if options:
                raise ValueError("an agent in Java or C++ takes no options")
            return CompiledAgent(self._program, rules)
        if self.is_program:
            return ProgramAgent(command_in(self.location), rules, options)
        if self.is_policy:
            return PolicyGraphAgent(rules, read_policy(self.source))
        return build_agent(
            agent_in(self._import(), self.attribute, self.location), rules, options, known_worlds
        )

    @cached_property
    def _program(self) -> CompiledProgram:
        return CompiledProgram(self.location, dict(self.files))

    @cached_property
    def _import(self) -> Callable[[], ModuleType]:
        """A function that imports the agent. Paths are settled once, since the agent may change folder."""
        if self.source is None:
            if str(Path.cwd()) not in sys.path:
                sys.path.append(str(Path.cwd()))
            return partial(import_module, self.location)
        path = Path(self.location).resolve()
        if self.files:
            return partial(run_file, path, self.location, self.source, is_coursework=True, top=Path.cwd())
        return partial(run_file, path, self.location, self.source, self.is_coursework, top=None)


def user_agent(spec: str) -> UserAgent | None:
    """The agent of a source file, `FILE.py:Name`, `module:Name`, `exec:COMMAND` or `FILE.json`; else None."""
    if spec.startswith(PROGRAM_PREFIX):
        return _program_agent(spec)
    if Path(spec).expanduser().is_dir():
        return None
    location, colon, attribute = spec.rpartition(":")
    if not (colon and attribute.isidentifier()):  # C:\agent.py has no attribute
        location, attribute = spec, ""
    path = Path(location).expanduser()
    if path.suffix.lower() == ".py" and not path.is_dir():
        return agent_in_file(spec, path, attribute)
    if attribute:
        sources, folder = find_package(location)
        return _python_agent(spec, location, attribute, None, sources, folder)
    if path.suffix.lower() == ".json":
        return _policy_agent(spec, path)
    if language_of(path.name) in COMPILED_LANGUAGES:
        return _compiled_agent(spec, path)
    return None


def agent_in_file(name: str, path: Path, attribute: str = "") -> UserAgent:
    """The agent in a Python file, which plays where it is and may import its neighbours."""
    source = _read(path, MAX_SOURCE_BYTES)
    real_path = path.resolve()
    return _python_agent(name, str(path), attribute, source, {real_path: source}, real_path.parent)


def _python_agent(
    name: str, location: str, attribute: str, source: bytes | None, own: Sources, folder: Path | None
) -> UserAgent:
    """An agent whose code is its `own` files, and whatever those import from the user's `folder`."""
    if not own:
        return UserAgent(name, location, attribute)
    code = with_local_imports(own, folder) if folder else own
    former_digest = ""
    if folder and not all(code[path].isascii() for path in code.keys() - own.keys()):
        former_digest = code_digest(with_local_imports(own, folder, only_through_ascii=True))
    return UserAgent(
        name,
        location,
        attribute,
        source,
        code_digest(code),
        code_files=tuple(code),
        former_digest=former_digest,
    )


def _compiled_agent(name: str, path: Path) -> UserAgent:
    """The agent in a Java or C++ file. It plays as a submission does, with the source files of its folder."""
    source = _read(path, MAX_SOURCE_BYTES)
    language = language_of(path.name)
    if shell_of(path.name, source) is None:
        raise ValueError(
            f"{path} has no agent for UC Irvine's, Holder's or Wumpus-Lite's simulator; "
            f"compile any other program yourself, and name it as {PROGRAM_PREFIX}COMMAND"
        )
    check_compiler(language)
    listing = {
        file: stored for file, stored in list_files(path.parent).items() if language_of(file) == language
    }
    files = read_files(listing)
    code_files = tuple(path.parent / file for file in files)
    digest = bytes_digest([source, *files.values()])
    return UserAgent(name, path.name, "", source, digest, tuple(files.items()), code_files)


def _policy_agent(name: str, path: Path) -> UserAgent:
    source = _read(path, MAX_POLICY_BYTES)
    try:
        read_policy(source)
    except ValueError as error:
        raise ValueError(f"cannot read {path} as a policy: {error}") from None
    return UserAgent(name, str(path), source=source, digest=bytes_digest([source]), code_files=(path,))


def _read(path: Path, max_bytes: int) -> bytes:
    if not path.is_file():
        raise ValueError(f"there is no agent file {path}")
    check_size(path, max_bytes)
    return path.read_bytes()


def _program_agent(spec: str) -> UserAgent:
    program, *arguments = command_in(spec)
    executable = shutil.which(program)
    if executable is None:
        message = f"there is no program {program} to run"
        if os.path.isfile(program):  # noqa: PTH113  (unlike Path's method, it takes any text)
            message += f"; make it executable, and name it as {os.path.join('.', program)}"  # noqa: PTH118
        raise ValueError(message)
    files = tuple(Path(word) for word in (executable, *arguments) if os.path.isfile(word))  # noqa: PTH113
    digest = bytes_digest(file.read_bytes() for file in _small(files))
    return UserAgent(spec, spec, digest=digest, code_files=files)


def _small(files: Iterable[Path]) -> list[Path]:
    return [file for file in files if file.stat().st_size <= MAX_SOURCE_BYTES]


def _files_named_by_command(command: list[str], options: Mapping[str, Any], is_submitted: bool) -> set[Path]:
    """A program's own files, and those that they name.

    A submitted program runs in a copy of the student's files, so only absolute paths lead elsewhere.
    """
    program, *arguments = command
    executable = shutil.which(program) or program
    values = [word.partition("=")[2] for word in arguments]  # as in --weights=FILE
    paths = list(paths_in([executable, *arguments, *values]))
    if is_submitted:
        paths = [path for path in paths if path.is_absolute()]
    files = {path for path in paths if path.is_file()}
    folders = [path for path in paths if path.is_dir()] + _folders_in(options)
    if not is_submitted:
        folders.append(Path.cwd())

    command_text = os.fsencode(" ".join(arguments))
    code = files | Mentions(command_text, module_suffixes=(".class", ".py")).files_in(folders, {})
    # An installed interpreter is full of names that have nothing to do with the agent.
    if executable == sys.executable or str(Path(executable).parent) in os.get_exec_path():
        code.discard(Path(executable))
    return files | files_named_by_code(code, folders, is_imported=False)


def _folders_in(options: Mapping[str, Any]) -> list[Path]:
    return [path for path in paths_in(options) if path.is_dir()]
