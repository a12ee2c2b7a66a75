"""Reading a world file: telling its format from its content, and passing it to that format's reader.

No format declares itself, and people put titles above all of them. So each line votes for a format, and the
prose at the top is dropped. A line that may be a mistyped part of the world is never taken for a title: it
stays, and its reader refuses it by number.
"""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterable
from itertools import takewhile
from pathlib import Path
from typing import Literal

from wumpus.support.files import check_size, read_text
from wumpus.world_files.cells import cells_of, is_known_cell, is_mostly_cells, is_packed, without_row_numbers
from wumpus.world_files.draft import Notice, Orientation, Reading, WorldArguments, parse_orientation
from wumpus.world_files.grid import is_size_line, read_grid
from wumpus.world_files.json_data import read_json
from wumpus.world_files.lines import LETTER_CELL, Line, is_number, split_lines, with_content
from wumpus.world_files.lists import (
    FACT_EXAMPLES,
    KEYWORD_EXAMPLES,
    KEYWORDS,
    read_number_lines,
    read_placements,
    split_statements,
)

MAX_BYTES = 2_000_000  # ten times the largest board, full of pits
MAX_LINES = 50_000  # three for each square of the largest board

Format = Literal["grid", "placements", "numbers"]

_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x19]")
# Brackets alone are not enough: "[My cave]" is a title, and "[4, 4]" is a number line.
_JSON_START = re.compile(r"""^[ \t]*(\{\s*["'}]|\[\s*(["'{]|\[\s*[^\s0-9]))""", re.MULTILINE)

# Shapes of map that no reader takes: how a line of each starts, and what to tell the user.
_UNREAD_SHAPES = {
    r"\w+\(.*\)[ \t]*:-": (
        "this is a Prolog rule, and only facts are read; delete the rules, and keep facts such as "
        f"{FACT_EXAMPLES}"
    ),
    r"\w+\([0-9, \[\]]+, *\[ *[a-z]": (
        "Prolog facts that list the tags of each square are not read; write a fact for the size and for "
        f"each thing, as in {FACT_EXAMPLES}"
    ),
    r"""\w+ *= *(\{|\[\s*["'\[])""": (
        "this is Python code that assigns to a name, and code is not read; keep only the rows of the grid, "
        """such as ["", "W", "P"], or save the value with json.dump"""
    ),
    r"""["']?(x|y|row|col|column)(["' ]*[,;\t]["' ]*)(x|y|row|col|column)\2[a-z]""": (
        "a table with a row for each square is not read; draw a grid with rows such as '- W P -', or write "
        f"a line for the size and for each thing, as in {KEYWORD_EXAMPLES}"
    ),
}


def read_world(path: Path, orientation: str | None = None) -> WorldArguments:
    """Return the arguments of the `World` in a file, and warn of anything doubtful in it.

    Raises:
        ValueError: The file holds no world. The message names the file, the line and the cause.
    """
    reading = _read_file(path, parse_orientation(orientation))
    _warn([(str(path), reading)])
    return reading.arguments


def read_worlds(paths: Iterable[Path], orientation: str | None = None) -> list[WorldArguments]:
    """Return the arguments of the `World` in each file, with one warning of each kind for all the files."""
    parsed = parse_orientation(orientation)
    readings = [(str(path), _read_file(path, parsed)) for path in paths]
    _warn(readings)
    return [reading.arguments for _, reading in readings]


def parse_world(text: str, source: str, orientation: str | None = None) -> WorldArguments:
    """Return the arguments of the `World` in a text. Warnings name it as `source`."""
    reading = _read_text(text, source, parse_orientation(orientation))
    _warn([(source, reading)])
    return reading.arguments


def _warn(readings: list[tuple[str, Reading]]) -> None:
    """Give one warning for each kind of notice, with the number of files that have it and an example."""
    texts_by_kind: dict[str, dict[str, str]] = {}
    for source, reading in readings:
        for notice in reading.notices:
            texts_by_kind.setdefault(notice.kind, {}).setdefault(source, notice.text)
    for kind, texts in texts_by_kind.items():
        source, text = next(iter(texts.items()))
        message = f"{source}: {text}"
        if len(texts) > 1:
            message = f"{len(texts):,} files have {kind}; for example, {message}"
        warnings.warn(message, stacklevel=4)  # the caller of World.read


def _read_file(path: Path, orientation: Orientation | None) -> Reading:
    check_size(path, MAX_BYTES)
    try:
        if not path.is_file():
            raise ValueError("it is a folder" if path.is_dir() else "it is no ordinary file")
        return _read_text(read_text(path), str(path), orientation)
    except ValueError as error:
        raise ValueError(f"cannot read the world in {path}: {error}") from None


def _read_text(text: str, source: str, orientation: Orientation | None) -> Reading:
    if _CONTROL_CHARACTER.search(text):
        raise ValueError("it is not a text file; save the map as plain text or CSV, in UTF-8")
    try:
        return _read_any_format(text, orientation, is_csv=source.lower().endswith(".csv"))
    except ValueError:
        _refuse_unread_shape(text)  # which is then the real cause, whatever a reader stumbled over
        raise


def _refuse_unread_shape(text: str) -> None:
    for line_start, cause in _UNREAD_SHAPES.items():
        match = re.search(rf"^[ \t]*{line_start}", text, re.MULTILINE | re.IGNORECASE)
        if match:
            number = text.count("\n", 0, match.start()) + 1
            raise Line(number, match[0]).error(cause) from None


def _read_any_format(text: str, orientation: Orientation | None, is_csv: bool) -> Reading:
    json_start = _JSON_START.search(text)
    if json_start:
        above = text[: json_start.start()]
        titles = split_lines(above)
        if all(_is_prose(line) or is_size_line(line) for line in with_content(titles)):
            return read_json(titles, "\n" * above.count("\n") + text[json_start.start() :], orientation)
    notices = _check_comments_for_walls(text)
    reading = _read_lines(split_lines(text), orientation, is_csv)
    return Reading(reading.arguments, notices + reading.notices)


def _read_lines(lines: list[Line], orientation: Orientation | None, is_csv: bool) -> Reading:
    written = with_content(lines)
    if not written:
        raise ValueError("it is empty")
    if len(written) > MAX_LINES:
        raise written[MAX_LINES].error(f"a world file has at most {MAX_LINES:,} lines")
    lines, row_numbers = without_row_numbers(lines)
    format = "grid" if row_numbers else _format_of(written)
    body = _without_titles(lines, format)
    if format == "grid":
        return read_grid(body, row_numbers, orientation, is_csv)
    if format == "numbers":
        return read_number_lines(with_content(body), orientation)
    return read_placements(with_content(body), orientation)


def _check_comments_for_walls(text: str) -> list[Notice]:
    """Refuse a row such as "#..P", which would otherwise pass for a comment, and warn of "# - - P"."""
    if "#" not in text:
        return []
    rows = [
        Line(number, line.strip())
        for number, line in enumerate(text.lower().split("\n"), 1)
        if re.fullmatch(r"[pwgasb#\s,;|._*-]+", line) and re.search("[-.*]", line)
    ]
    # A comment is suspect if it is as long as a row with things on it.
    with_things = [row.text for row in rows if re.search("[pwg]", row.text)]
    sure_rows = [row for row in with_things if "#" not in row] or with_things
    lengths = set(map(len, sure_rows))
    suspects = [row for row in rows if "#" in row.text and len(row.text) in lengths]
    for row in suspects:
        if not re.fullmatch("# [^#]*", row.text):
            raise row.error("# here looks like a wall, which this game lacks, and not a comment")
    if not suspects:
        return []
    warning = f"line {suspects[0].number} is read as a comment, not as a row with a wall"
    return [Notice("a comment that may be a row", warning)]


# Telling the format.


def _format_of(written: list[Line]) -> Format:
    """Return the format of most lines, so that a mistake in one line is reported as that."""
    body = [line for line in written if not _is_prose(line) or _is_statement(line) or is_mostly_cells(line)]
    if not body:
        raise written[-1].error("the file ends here, with no keyword lines, number lines or grid")
    voters = body[1:] or body  # the first may be any format's size
    votes = [_format_of_line(line) for line in voters]
    return max(dict.fromkeys(votes), key=votes.count)


def _format_of_line(line: Line) -> Format:
    first_word = line.words[0] if line.words else ""
    text = line.text.lower()
    has_name = re.search("[a-wyz]", text)  # x may join two sides
    if is_number(first_word) and not has_name:
        return "numbers"
    if first_word == "heading" or re.search("[0-9]", text) or _is_statement(line):
        return "placements"
    return "grid"


def _is_statement(line: Line) -> bool:
    return split_statements(line)[0].is_well_formed


def _is_prose(line: Line) -> bool:
    """Whether a line reads as a title, and not as a line of a world with a mistake in it."""
    if not line.words:
        return False
    first, *rest = line.words
    if first == "heading":
        return False
    if first in KEYWORDS and not any(word.isalpha() and len(word) > 1 for word in rest):
        # "Wumpus 2" may pass for a title, since a missing wumpus or gold is reported later.
        return not rest or (len(rest) == 1 and first in ("wumpus", "gold"))
    if len(rest) == 2 and all(map(is_number, rest)):  # such as "pti 3 1"
        return False

    text = line.text.lower()
    if all(LETTER_CELL.fullmatch(word) for word in re.findall(r"[^\W\d_]{2,}", text)):
        return False
    pieces = re.findall(r"[^\s,;.|]+", text)
    n_cells = sum(1 for piece in pieces if LETTER_CELL.fullmatch(piece))
    has_empty_square_at_an_end = pieces[0] in ("-", "_") or pieces[-1] in ("-", "_")
    return 2 * n_cells <= len(pieces) and not has_empty_square_at_an_end


# Dropping the titles.


def _without_titles(lines: list[Line], format: Format) -> list[Line]:
    """Return the lines below the prose at the top. What could be a line of this format stays."""
    written = with_content(lines)
    n_titles = len(list(takewhile(_is_prose, written[:-1])))
    if n_titles and format == "grid":
        n_titles = _n_titles_above_grid(written, n_titles)
    elif n_titles and format == "placements":
        n_titles = _n_titles_above_list(written, n_titles)
    if not n_titles:
        return lines

    title = written[n_titles - 1]
    body = [line for line in lines if line.number > title.number]
    below_title = body[0]
    underline = "-" * len(title.text.strip())
    if below_title.text.strip() != underline or below_title.number > title.number + 1:
        return body
    if is_packed(body) and len(underline) == len(written[n_titles].text.strip()):
        raise below_title.error(
            "these dashes may be a row of the board, or underline the title; leave a blank line above a row, "
            "and delete an underline"
        )
    return body[1:]


def _n_titles_above_list(written: list[Line], n_prose: int) -> int:
    """Count the titles. "NEW 5" and "Wumpus12" are statements, but above keyword lines they are titles."""
    names = {line.words[0] for line in written[n_prose:] if line.words}
    has_keyword_lines = "size" in names and names <= set(KEYWORDS)
    for i, line in enumerate(written[:n_prose]):
        statement = split_statements(line)[0]
        if statement.is_well_formed and (not has_keyword_lines or statement.is_fact or statement.says_none):
            return i
    return n_prose


def _n_titles_above_grid(written: list[Line], n_prose: int) -> int:
    """Count the titles. A row of words, such as "wumpus, gold, null", looks like prose and is none."""
    has_words = _has_words_in_cells(written)
    for i in range(n_prose):
        if _is_row(written[i], written[i + 1], has_words):
            return i
    return n_prose


def _has_words_in_cells(written: list[Line]) -> bool:
    """Whether a grid writes words in its cells, in two rows at least, since a title may look like one."""
    n_rows = 0
    for line in filter(is_mostly_cells, written):
        marks = re.sub(r"[\s.]", "", "".join(cells_of(line)))
        if not LETTER_CELL.fullmatch(marks):
            n_rows += 1
    return n_rows > 1


def _is_row(line: Line, below: Line, grid_has_words: bool) -> bool:
    """Whether a line that looks like prose is a row of words, or a packed row with unknown marks in it."""
    text = line.text.strip()
    text_below = below.text.strip()
    both_are_packed = len(text) == len(text_below) and not re.search(r"[\s,;|]", text + text_below)
    if both_are_packed and 3 * len(re.findall("[-.*]", text)) >= len(text):
        return True
    cells = cells_of(line)
    known = [cell for cell in cells if cell and is_known_cell(cell)]
    is_as_wide = len(cells) == len(cells_of(below))
    if grid_has_words:
        return is_mostly_cells(line) or (is_as_wide and bool(known))
    return is_as_wide and len(set(known)) < len(known)  # a title does not repeat itself
