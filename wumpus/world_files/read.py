"""From a file to its lines, and from those to the parser of its format."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from pathlib import Path

from wumpus.support.files import read_text
from wumpus.world_files.cells import CELL
from wumpus.world_files.formats import KEYWORDS, parse_keywords, parse_numbers
from wumpus.world_files.grid import parse_grid
from wumpus.world_files.layout import Layout, Line, is_number
from wumpus.world_files.other_formats import name_other_format

MAX_BYTES = 2_000_000  # ten times the largest board, full of pits

_DASHES = dict.fromkeys(map(ord, "\N{EN DASH}\N{EM DASH}\N{MINUS SIGN}\N{HYPHEN}"), "-")
_QUOTES = dict.fromkeys(map(ord, "\"'\N{LEFT DOUBLE QUOTATION MARK}\N{RIGHT DOUBLE QUOTATION MARK}\x1a"))


def read_layout(path: Path) -> Layout:
    try:
        if path.exists() and not path.is_file():
            raise ValueError("it is a folder" if path.is_dir() else "it is no ordinary file")
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"a world file has at most {MAX_BYTES:,} bytes")
        return parse_layout(read_text(path), str(path))
    except ValueError as error:
        raise ValueError(f"cannot read the world in {path}: {error}") from None


def parse_layout(text: str, source: str) -> Layout:
    if "\0" in text:
        raise ValueError("it is not a text file")
    lines = [Line(number, _tidy(line)) for number, line in enumerate(text.split("\n"), 1)]
    try:
        return _parse_lines([line for line in lines if line.text and not _is_ruled(line)], source)
    except ValueError as error:
        if other := name_other_format(lines):
            raise ValueError(f"{error}. It looks like {other}") from None
        raise


def _parse_lines(lines: list[Line], source: str) -> Layout:
    written = [line for line in lines if not line.is_blank]
    if not written:
        raise ValueError("it is empty")
    n_titles = next((i for i, line in enumerate(written) if not _is_title(line)), None)
    if n_titles is None:
        raise written[-1].fault("the file ends here, with no keyword lines, number lines or grid")
    body = written[n_titles:]
    # By majority, so that a mistake in one line is reported as that.
    ((kind, _),) = Counter(map(_kind_of, body[1:] or body)).most_common(1)
    if kind == "numbers":
        return parse_numbers(body, source)
    if kind == "keywords":
        return parse_keywords(body)
    last_title = written[n_titles - 1].number if n_titles else 0
    return parse_grid([line for line in lines if line.number > last_title])


def _tidy(line: str) -> str:
    line = re.split(r"#|//|^\s*%", unicodedata.normalize("NFKC", line))[0].translate(_DASHES | _QUOTES)
    return line if line.isascii() else "".join(char for char in line if unicodedata.category(char) != "Cf")


def _is_ruled(line: Line) -> bool:
    """Such as +---+---+ or =====."""
    return re.fullmatch(r"\s*([+|]?(---+(?!-)|===+(?!=)))+[+|]?\s*", line.text) is not None


def _is_title(line: Line) -> bool:
    """Prose, as opposed to a line of a world with a mistake in it, which must not pass unseen."""
    words = line.words
    if not words or words[0] == "heading":
        return False
    rest = words[1:]
    if words[0] in KEYWORDS and not any(word.isalpha() and len(word) > 1 for word in rest):
        return not rest or (len(rest) == 1 and words[0] in ("wumpus", "gold"))  # either would be missed later
    if len(rest) == 2 and all(map(is_number, rest)):
        return False
    pieces = re.findall(r"[^\s,;.|]+", line.text.lower())
    n_cells = sum(1 for piece in pieces if CELL.fullmatch(piece))
    has_prose = any(not CELL.fullmatch(word) for word in re.findall(r"[^\W\d_]{2,}", line.text.lower()))
    return has_prose and 2 * n_cells <= len(pieces) and not {"-", "_"} & {*pieces[:1], *pieces[-1:]}


def _kind_of(line: Line) -> str:
    first = (line.words or [""])[0]
    if is_number(first):
        return "numbers"
    return "keywords" if first.isalpha() and not CELL.fullmatch(first) else "grid"
