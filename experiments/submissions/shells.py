"""The courses' shells for Java and C++, and what a source file in those languages shows without a compiler.

A shell is the code that a course hands out, into which a student writes the agent. `SHELLS` has a row for
each, and the folder `shims` has what we compile in place of its simulator.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Mapping
from functools import lru_cache
from pathlib import PurePosixPath
from typing import NamedTuple

from wumpus.support.files import decode_text

PYTHON = "Python"
JAVA = "Java"
CPP = "C++"
COMPILED_LANGUAGES = (JAVA, CPP)

_CPP_SOURCES = (".cpp", ".cc", ".cxx")
_CPP_HEADERS = (".hpp", ".hh", ".h", ".tpp", ".inl", ".inc")
_LANGUAGES = {".py": PYTHON, ".java": JAVA} | dict.fromkeys(_CPP_SOURCES + _CPP_HEADERS, CPP)


class Shell(NamedTuple):
    """One course's way to write an agent in a compiled language."""

    shim: str  # its folder in `shims`
    language: str
    class_name: str  # which is also the stem of the file that the simulator builds
    method: str  # that chooses an action


SHELLS = (
    Shell("uci_java", JAVA, "MyAI", "getAction"),
    Shell("lite_java", JAVA, "AgentFunction", "process"),
    Shell("uci_cpp", CPP, "MyAI", "getAction"),
    Shell("holder_cpp", CPP, "Agent", "Process"),
)

_COMMENT_OR_LITERAL = re.compile(r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'""", re.DOTALL)
_HOLDERS_BRIDGE = "PyAgent"  # the stem of his simulator's own class Agent, which calls Python


def language_of(path: str) -> str:
    """The language of a source file, by its suffix; empty for any other file."""
    return _LANGUAGES.get(PurePosixPath(path).suffix.lower(), "")


@lru_cache(maxsize=64)
def bare_code(source: bytes) -> str:
    """The text of a Java or C++ file, without its comments and strings."""
    return _COMMENT_OR_LITERAL.sub(" ", decode_text(source))


def shell_of(path: str, source: bytes) -> Shell | None:
    """The shell whose agent this file defines, if any. A C++ file does if it has the method's body."""
    if PurePosixPath(path).stem == _HOLDERS_BRIDGE:
        return None
    for shell in SHELLS:
        if shell.language != language_of(path):
            continue
        code = bare_code(source)
        has_class = re.search(rf"\b(class|struct)\s+{shell.class_name}\b", code)
        if shell.language == JAVA and has_class:  # which may inherit the method
            return shell
        if (has_class or re.search(rf"\b{shell.class_name}\s*::", code)) and method_body(shell, source):
            return shell
    return None


def method_body(shell: Shell, source: bytes) -> str:
    """The code of the method that chooses an action, with its braces; empty if the file lacks it."""
    code = bare_code(source)
    header = re.search(rf"\b{shell.method}\s*\([^()]*(?:bool|Percept)[^()]*\)[\w\s,]*(?=\{{)", code)
    if not header:
        return ""
    depth = 0
    for brace in re.finditer("[{}]", code[header.end() :]):
        depth += 1 if brace[0] == "{" else -1
        if depth == 0:
            return code[header.end() :][: brace.end()]
    return code[header.end() :]


# The files to compile. A repository also holds the simulator, old versions and other programs, so only what
# the agent refers to is compiled.


def java_package(source: bytes) -> str:
    """The package that a Java file declares; empty if there is none."""
    match = re.search(r"\bpackage\s+([\w.]+)\s*;", bare_code(source))
    return match[1] if match else ""


def java_files_for(first: list[str], sources: Mapping[str, bytes]) -> list[str]:
    """These files, and those that declare a class which they name, directly or through each other."""
    declared = {path: _java_types(source) for path, source in sources.items()}
    needed = list(first)
    for path in needed:  # which grows
        code = bare_code(sources[path])
        words = set(re.findall(r"\w+", code))
        own_package = java_package(sources[path])
        for package, name in sorted(set().union(*declared.values())):
            is_visible = package == own_package or (package != "" and f"{package}." in code)
            if (
                name in words
                and is_visible
                and not any((package, name) in declared[known] for known in needed)
            ):
                owners = [other for other in sources if (package, name) in declared[other]]
                named_after_it = [other for other in owners if PurePosixPath(other).stem == name]
                needed.append(_nearest(named_after_it or owners, first[0]))
    return needed


def _java_types(source: bytes) -> set[tuple[str, str]]:
    """The package and the name of each top-level type in a Java file."""
    names = set()
    depth = 0
    for match in re.finditer(r"[{}]|\b(?:class|interface|enum|record)\s+(\w+)", bare_code(source)):
        if not match[1]:
            depth += 1 if match[0] == "{" else -1
        elif depth == 0:
            names.add(match[1])
    return {(java_package(source), name) for name in names}


def cpp_files_for(entry: str, sources: Mapping[str, bytes]) -> list[str]:
    """The files to link with a C++ agent: Search.cc if it includes Search.h, and so on for those."""
    reached = [entry]
    included = {entry}
    for path in reached:  # which grows
        for name in re.findall(r'^\s*#\s*include\s*"([^"]+)"', decode_text(sources[path]), re.MULTILINE):
            header = posixpath.normpath(posixpath.join(posixpath.dirname(path), name))
            if header not in sources:
                header = _nearest([other for other in sources if f"/{other}".endswith(f"/{name}")], path)
            if header:
                included.add(header)
                if header not in reached:
                    reached.append(header)
        stem = PurePosixPath(path).stem
        if path.lower().endswith(_CPP_SOURCES):
            continue
        bodies = [other for other in sources if PurePosixPath(other).name in [stem + s for s in _CPP_SOURCES]]
        body = _nearest(bodies, path)
        # Another copy of the agent is not linked, but a file with only its constructor is.
        if body and body not in reached and not shell_of(body, sources[body]):
            reached.append(body)
    return [path for path in reached if path not in included]


def header_folders(entry: str, sources: Mapping[str, bytes]) -> list[str]:
    """The folders in which to look for a C++ agent's headers, nearest first."""
    paths = sorted(sources, key=lambda path: _distance(path, entry))
    return list(dict.fromkeys(posixpath.dirname(path) or "." for path in paths))


def _nearest(paths: list[str], origin: str) -> str:
    """The path that is the fewest folders away from another; empty if there is none."""
    return min(paths, key=lambda path: _distance(path, origin), default="")


def _distance(path: str, origin: str) -> int:
    return len(set(PurePosixPath(path).parents) ^ set(PurePosixPath(origin).parents))
