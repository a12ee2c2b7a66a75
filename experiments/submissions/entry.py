"""Which of a submission's files holds the agent. Where that is not clear, it says why and does not guess."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import PurePosixPath

from experiments.submissions.agent_code import COURSE_METHODS, defines, imported_modules, is_course_helper

# The files that the courses' simulators load, and our template.
_USUAL_NAMES = {
    "MyAI.py": ["getAction"],
    "PyAgent.py": ["PyAgent_Process"],
    "Agent.py": ["Process"],
    "my_agent.py": ["process", "plan"],
}
_PERCEPT_FUNCTION = re.compile(rb"^def \w+\s*\(\s*(percept|stench)", re.MULTILINE)
_MAX_LISTED = 6


def entry_file(files: Mapping[str, bytes], wanted: str = "") -> str:
    """`wanted` is the end of its path, if the teacher names it."""
    sources = {name: content for name, content in files.items() if name.lower().endswith(".py")}
    if wanted:
        found = [name for name in sources if f"/{name}".lower().endswith(f"/{wanted}".lower())]
        found = found or (list(sources) if len(files) == 1 else [])  # a lone file goes by its student's name
        if not found:
            raise ValueError(f"it has no {wanted}{_holding(files)}")
    elif not (found := _candidates(sources)):
        raise ValueError(
            f"it has no {'agent in its Python files' if sources else 'Python file'}{_holding(files)}"
        )
    if len({sources[name] for name in found}) > 1:
        raise ValueError(
            f"it is ambiguous: there are agents in {_listed(found)}; remove all but one, or use --entry"
        )
    return min(found, key=len)


def _candidates(sources: Mapping[str, bytes]) -> list[str]:
    own = {name: source for name, source in sources.items() if not is_course_helper(_base(name), source)}
    usual = [name for name in own if _base(name) in _USUAL_NAMES and _is_usual(name, own[name])]
    found = (
        usual
        or [name for name in own if defines(own[name], *COURSE_METHODS, "process", "plan")]
        or [name for name in own if _PERCEPT_FUNCTION.search(own[name])]
        or list(own)
    )
    # A file that another of them imports is its helper.
    imported = {
        (part, name) for name in found for each in imported_modules(own[name]) for part in each.split(".")
    }
    outermost = [
        name
        for name in found
        if not any(part == PurePosixPath(name).stem and by != name for part, by in imported)
    ]
    return outermost or found


def _is_usual(name: str, source: bytes) -> bool:
    """A MyAI may inherit its method."""
    return _base(name) == "MyAI.py" or defines(source, *_USUAL_NAMES[_base(name)])


def _base(name: str) -> str:
    return PurePosixPath(name).name


def _holding(files: Mapping[str, bytes]) -> str:
    return f"; it holds {_listed(list(files))}" if files else "; it is empty"


def _listed(names: list[str]) -> str:
    return ", ".join(names[:_MAX_LISTED]) + f" and {len(names) - _MAX_LISTED:,} more" * (
        len(names) > _MAX_LISTED
    )
