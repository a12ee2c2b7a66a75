"""Which of a submission's files holds the agent.

A submission often holds the whole of what the course handed out, with a blank agent in each language. Files
that are unchanged from the handout are passed over, and so are blank agents beside one that is not. Of the
rest, the file that a course's simulator would load comes first. If that leaves several, nothing is guessed.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import NamedTuple

from experiments.submissions.actions import action_named
from experiments.submissions.notebooks import SCRIPT_SUFFIX
from experiments.submissions.protocols import (
    PROTOCOLS,
    defines_agent,
    defines_percept_function,
    is_course_helper,
    is_usual_file,
)
from experiments.submissions.shells import PYTHON, language_of, method_body, shell_of
from experiments.submissions.source import imported_modules, parse
from wumpus.support.files import decode_text

_MAX_LISTED = 6  # files in a message
_READS_THE_KEYBOARD = re.compile(r"\bcin\s*>>|\b(raw_)?input\(")


class EntryFile(NamedTuple):
    """The file to play, and what the teacher should know about the choice."""

    path: str
    remarks: list[str]


def entry_file(files: Mapping[str, bytes], starter: Mapping[str, bytes], wanted: str) -> EntryFile:
    """Choose the file that holds the agent. A ValueError says why there is none, or more than one.

    Args:
        files: The submission's, by their paths.
        starter: The files that students were given.
        wanted: The end of the file's path, if --entry gives it.
    """
    sources = {path: source for path, source in files.items() if language_of(path)}
    if wanted:
        found = [path for path in sources if f"/{path}".lower().endswith(f"/{wanted}".lower())]
        if not found and len(files) == 1:  # a lone file goes by its student's name
            found = list(sources)
        found = [path for path in found if language_of(path) == PYTHON or shell_of(path, sources[path])]
        if not found:
            raise ValueError(f"it has no {wanted} with an agent; {_contents(files)}")
        sources = {path: sources[path] for path in found}

    handed_out = _handed_out(files, starter)
    agents = [path for path in sources if wanted or holds_agent(path, sources[path])]
    own = [path for path in agents if path not in handed_out]
    if agents and not own:
        raise ValueError(f"it has no agent of its own; unchanged from the handout: {_listed(agents)}")
    if not agents:  # any function of one argument may be an agent, but only running its file can tell
        modules = [
            path
            for path in sources
            if language_of(path) == PYTHON and not is_course_helper(_base_name(path), sources[path])
        ]
        own = _likeliest([path for path in modules if path not in handed_out], sources)
        if len({sources[path] for path in own}) > 1:
            raise ValueError(f"it has no agent that can be recognised; {_contents(files)}; use --entry")
    if not own:
        missing = "agent in its source files" if sources else "Python, Java or C++ file"
        raise ValueError(f"it has no {missing}; {_contents(files)}")

    blank = [path for path in own if _is_blank(path, sources)]
    found = _likeliest(sorted(set(own) - set(blank)) or blank, sources)
    if len({sources[path] for path in found}) > 1:  # identical copies count once
        kind = "only blank agents, in" if found[0] in blank else "agents in"
        raise ValueError(
            f"it is ambiguous: there are {kind} {_listed(found)}; "
            "remove all but one, or use --entry or --starter"
        )
    chosen = min(found, key=len)
    return EntryFile(chosen, _remarks(chosen, own, blank))


def holds_agent(path: str, source: bytes) -> bool:
    """Whether a file has an agent in some protocol or shell, other than a simulator's sample agents."""
    if language_of(path) != PYTHON:
        return shell_of(path, source) is not None
    name = _base_name(path)
    if is_course_helper(name, source):
        return False
    return is_usual_file(name, source) or defines_agent(source) or defines_percept_function(source)


def _remarks(chosen: str, agents: list[str], blank: list[str]) -> list[str]:
    if chosen in blank:
        return [f"its agent in {chosen} is blank: it ignores what it senses"]
    rivals = [path for path in agents if path in blank or language_of(path) != language_of(chosen)]
    if not rivals:
        return []
    return [f"{chosen} was played, and not {'the blank ' if rivals == blank else ''}{_listed(rivals)}"]


def _likeliest(paths: list[str], sources: Mapping[str, bytes]) -> list[str]:
    """The files with the best claim to hold the agent."""

    def rank(path: str) -> tuple[int, bool]:
        if shell := shell_of(path, sources[path]):
            is_usual = PurePosixPath(path).stem == shell.class_name
        else:
            is_usual = is_usual_file(_base_name(path), sources[path])
        if is_usual:
            return 0, False
        # A notebook beside a Python file is most often that file's draft.
        return 1 if shell or defines_agent(sources[path]) else 2, path.endswith(SCRIPT_SUFFIX)

    ranks = {path: rank(path) for path in paths}
    candidates = [path for path in paths if ranks[path] == min(ranks.values())]
    # A module that another candidate imports is that one's helper.
    modules = [path for path in candidates if language_of(path) == PYTHON]
    helpers = set()
    for importer in modules:
        imported = {part for dotted in imported_modules(sources[importer]) for part in dotted.split(".")}
        helpers |= {path for path in modules if path != importer and PurePosixPath(path).stem in imported}
    return [path for path in candidates if path not in helpers] or candidates


# What is not the student's work


def _handed_out(files: Mapping[str, bytes], starter: Mapping[str, bytes]) -> set[str]:
    """The source files that are as in the handout, but for white space, and name none that has changed."""
    if not starter:
        return set()
    given = {_without_space(source) for path, source in starter.items() if language_of(path)}
    sources = {path: source for path, source in files.items() if language_of(path)}
    changed = [path for path, source in sources.items() if _without_space(source) not in given]

    def uses(path: str, other: str) -> bool:
        """As Holder's PyAgent.py uses the student's Agent.py, or MyAI.cpp its header."""
        stem = re.escape(PurePosixPath(other).stem.encode(errors="replace"))
        import_line = rb"(?m)^\s*(import|from|#\s*include)\b.*\b%b\b" % stem
        return language_of(path) == language_of(other) and bool(re.search(import_line, sources[path]))

    unchanged = sources.keys() - changed
    return {path for path in unchanged if not any(uses(path, other) for other in changed)}


def _without_space(source: bytes) -> str:
    return "".join(decode_text(source).split())


def _is_blank(path: str, sources: Mapping[str, bytes]) -> bool:
    """Whether an agent is like those in the courses' handouts: it has one action, or asks the keyboard."""
    source = sources[path]
    if shell := shell_of(path, source):
        body = method_body(shell, source)
        return _is_blank_method(body, re.findall(r"\breturn\b\s*([^;]*);", body))
    wrapped = str(PurePosixPath(path).with_name("Agent.py"))
    if _base_name(path) == "PyAgent.py" and wrapped in sources and "Agent.Agent" in imported_modules(source):
        return _is_blank(wrapped, sources)
    tree = parse(source)
    if tree is None:  # Holder's older handouts are in Python 2
        text = decode_text(source)
        return _is_blank_method(text, re.findall(r"\breturn (.*)", text))
    names = {row.method for row in PROTOCOLS}
    methods = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef) and node.name in names]
    for method in methods:
        returned = [
            ast.unparse(node)[len("return ") :] for node in ast.walk(method) if isinstance(node, ast.Return)
        ]
        if not _is_blank_method("\n".join(map(ast.unparse, method.body)), returned):
            return False
    return bool(methods)


def _is_blank_method(body: str, returned: list[str]) -> bool:
    """Whether a method's body, which has these expressions after `return`, decides nothing."""
    if _READS_THE_KEYBOARD.search(body) and "percept" not in body.lower() and "breeze" not in body.lower():
        return True
    if len(returned) != 1:
        return False
    constant = re.fullmatch(r"(?:[A-Z]\w*(?:\.|::))*([A-Z_]+)", returned[0].strip())
    return constant is not None and action_named(constant[1]) is not None


def _base_name(path: str) -> str:
    return PurePosixPath(path).name


def _contents(files: Mapping[str, bytes]) -> str:
    return f"it holds {_listed(list(files))}" if files else "it is empty"


def _listed(names: list[str]) -> str:
    text = ", ".join(names[:_MAX_LISTED])
    if len(names) > _MAX_LISTED:
        text += f" and {len(names) - _MAX_LISTED:,} more"
    return text
