"""The one rule for the files that commands write, which is checked before any work begins.

- An output never replaces one of the command's own inputs, or a file that is not of the kind that it is.
- A default name never replaces anything: where report.html exists, the next one is report-2.html.
- A command that fails leaves the old file as it was, since every file is written by `atomic_write`.

A file's kind is told by its content. A suffix does not tell results.csv from a map in cave.csv.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable
from itertools import count
from pathlib import Path
from typing import NamedTuple

from wumpus.support.files import check_writable
from wumpus.support.runtime import import_extra

_OPENING_BYTES = 1_000_000  # enough to hold the whole of a table


class Kind(NamedTuple):
    """A kind of file that a command writes."""

    name: str  # as in "it is not a plot"
    suffixes: tuple[str, ...]  # if there are none, any suffix will do
    opening: str  # a regular expression for how such a file's text begins


def _header_with(*columns: str) -> str:
    """Return the pattern for a CSV header that has all these columns, also after a spreadsheet saved it."""
    return r"(sep=.\s+)?" + "".join(rf"(?=.*\b{column}\b)" for column in columns)


def _json_with(key: str) -> str:
    """Return the pattern for JSON whose first key is this one."""
    return rf'\s*\{{\s*"{key}"'


_OUR_PAGE = r'<!doctype html>[\s\S]{,500}name="generator" content="wumpus-pomdp'
_MARKDOWN_TABLE = r"\| agent .*\n(\|.*\n)+\s*Bold: the best mean.*\s*\Z"
_LATEX_TABLE = r"% It needs \\usepackage\{booktabs\}[\s\S]*\\end\{tabular\}\s*\Z"
_MATPLOTLIB_PDF = r"%PDF-1\.4\n%.. ..\n1 0 obj\n<< /Type /Catalog /Pages 2 0 R >>"
_MATPLOTLIB_SVG_OR_PNG = r"(<\?xml|.PNG)[\s\S]{,1000}Matplotlib v"

RESULTS = Kind("a result file", (".csv", ".parquet"), _header_with("agent", "trial", "score", "outcome"))
SCORE_LIST = Kind("a score list", (), r"(-?\d+\n)+-?\d*\s*\Z")
THESEUS_OUTPUT = Kind("in the layout of wumpus_out.txt", (), r"Wumpus-Lite v")
TABLE = Kind(
    "a table from wumpus table",
    (".md", ".tex", ".csv", ".txt"),
    "|".join([_MARKDOWN_TABLE, _LATEX_TABLE, _header_with("label", "mean", "tied_with_best")]),
)
PLOT = Kind("a plot", (".pdf", ".svg", ".png"), f"{_MATPLOTLIB_PDF}|{_MATPLOTLIB_SVG_OR_PNG}")
ANIMATION = Kind("an animation", (".gif",), "GIF89a")
REPORT = Kind(
    "a report", (".html", ".htm"), _OUR_PAGE + r"[\s\S]{,500}script-src(?![\s\S]{,500}<title>The class)"
)
STUDENT_PAGE = Kind("a student's page", (".html",), _OUR_PAGE)
CLASS_PAGE = Kind("a class page", (".html",), _OUR_PAGE + r"[\s\S]{,500}<title>The class")
GRADEBOOK = Kind("a gradebook", (".csv",), _header_with("student", "best_rank", "worst_rank"))
POLICY = Kind("a policy", (".json", ".dot", ".gv"), _json_with("policy_version") + r"|digraph policy \{")
POMDP = Kind("an exported game", (".pomdp",), "# The wumpus world, from wumpus-pomdp")
DATASET = Kind("a data set", (".jsonl", ".parquet"), _json_with("dataset_version") + "|dataset_version,")
QUIZ = Kind("a quiz", (".jsonl",), _json_with("quiz_version"))
ANSWERS = Kind("a file of answers", (".jsonl",), _json_with("answers_version"))


def check_output(path: Path, kind: Kind, inputs: Iterable[Path | None] = ()) -> None:
    """Raise a ValueError unless a file of this kind can be written to `path`, with nothing lost."""
    if path.exists() and any(other and other.exists() and path.samefile(other) for other in inputs):
        raise ValueError(f"cannot write {path}: this command reads that file; name another")
    check_writable(path)
    suffix = path.suffix.lower()
    if kind.suffixes and suffix not in kind.suffixes:
        raise ValueError(f"cannot write {path}: its name must end in {' or '.join(kind.suffixes)}")
    if kind.suffixes and suffix == ".parquet":
        import_extra("pyarrow", "parquet")
    if path.exists() and path.stat().st_size > 0 and not is_of_kind(path, kind):
        raise ValueError(
            f"cannot write {path}: that would replace a file which is not {kind.name}; "
            "name another, or delete it first"
        )


def is_of_kind(path: Path, kind: Kind) -> bool:
    """Return whether an existing file begins as one of this kind does."""
    return re.match(kind.opening, _opening_text(path)) is not None


def _opening_text(path: Path) -> str:
    """Return the start of a file as text. For a Parquet file that is its header, as CSV would have it."""
    with path.open("rb") as file:
        opening = file.read(_OPENING_BYTES)
    if opening.startswith(b"PAR1"):
        return ",".join(import_extra("pyarrow.parquet", "parquet").read_schema(path).names)
    return opening.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")


def unused_name(default: Path) -> Path:
    """Return the first of report.html, report-2.html, report-3.html and so on that names nothing yet."""
    names = (_numbered(default, number) for number in count(1))
    return next(name for name in names if not os.path.lexists(name))


def latest_name(default: Path, record_of: Callable[[Path], Path]) -> Path:
    """Return the name from `unused_name` that a command last worked on, so that it can resume.

    That need not have the highest number: a name is used again once its file is deleted, and a command that
    was stopped may not have made its file yet. So the times of their records decide.

    Args:
        default: The first of the names.
        record_of: From a name to what the command resumes from, such as a transcript. Where that does not
            exist, the time of the named file itself counts.
    """
    last = 1
    while _numbered(default, last + 1).exists():
        last += 1
    times = {}
    for number in range(last + 1, 0, -1):  # on a tie, the higher number wins
        name = _numbered(default, number)
        if record_of(name).exists():
            times[name] = record_of(name).stat().st_mtime
        elif name.exists():
            times[name] = name.stat().st_mtime
    return max(times, key=times.__getitem__, default=default)


def _numbered(default: Path, number: int) -> Path:
    if number == 1:
        return default
    stem, dot, suffixes = default.name.partition(".")
    return default.with_name(f"{stem}-{number}{dot}{suffixes}")
