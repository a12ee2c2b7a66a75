"""From text to numbered lines without comments, and which of those are only titles."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from itertools import takewhile

from wumpus.world_files.cells import is_packed, separated, tidy_cell
from wumpus.world_files.layout import Line, Notice, is_number
from wumpus.world_files.placements import KEYWORDS
from wumpus.world_files.statements import split_statements
from wumpus.world_files.things import LETTER_CELL, lacking_in, things_in

_DASHES = dict.fromkeys(map(ord, "\N{EN DASH}\N{EM DASH}\N{MINUS SIGN}\N{HYPHEN}"), "-")
_QUOTES = dict.fromkeys(map(ord, "\"'\N{LEFT DOUBLE QUOTATION MARK}\N{RIGHT DOUBLE QUOTATION MARK}\x1a"))

_COMMENT = re.compile(r"#|//|^\s*(%|:-\s*[a-z]{3})|(?<=\)\.)\s*%")  # ":- dynamic" is Prolog's
_BLOCK_COMMENT = re.compile(r"^[ \t]*/\*.*?(\*/|\Z)", re.DOTALL | re.MULTILINE)


def split_lines(text: str) -> list[Line]:
    """The lines that hold more than a comment."""
    texts = _BLOCK_COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text).split("\n")
    return [Line(number, tidied) for number, each in enumerate(texts, 1) if (tidied := _tidy(each))]


def _tidy(text: str) -> str:
    text = _COMMENT.split(unicodedata.normalize("NFKC", text), 1)[0].translate(_DASHES | _QUOTES)
    return text if text.isascii() else "".join(char for char in text if unicodedata.category(char) != "Cf")


def check_for_walls(text: str) -> list[Notice]:
    """A row such as "#..P", as long as the other rows, must not pass for a comment unseen."""
    rows = [
        Line(number, each.strip().lower())
        for number, each in enumerate(text.split("\n"), 1)
        if re.fullmatch(r"[pwgasb#\s,;|._*-]+", each.lower()) and re.search("[-.*]", each)
    ]
    drawn = [row.text for row in rows if re.search("[pwg]", row.text)]
    lengths = {len(each) for each in [each for each in drawn if "#" not in each] or drawn}
    suspects = [row for row in rows if "#" in row.text and len(row.text) in lengths]
    for row in suspects:
        if not re.fullmatch("# [^#]*", row.text):
            raise row.fault("# here looks like a wall, which this game lacks, and not a comment")
    return [
        Notice(
            "a comment that may be a row", f"line {row.number} is read as a comment, not as a row with a wall"
        )
        for row in suspects[:1]
    ]


def format_of(written: list[Line]) -> str | None:
    """Which of "numbers", "placements" and "grid" these lines are, or None if they are all prose."""
    body = [line for line in written if not _is_prose(line) or _is_statement(line) or _is_mostly_cells(line)]
    # By majority, so that a mistake in one line is reported as that. The first may be any format's size.
    votes = Counter(map(_format_of_line, body[1:] or body))
    return votes.most_common(1)[0][0] if votes else None


def without_titles(lines: list[Line], format: str) -> list[Line]:
    """Drop the prose at the top. What could be a line of this format stays, to be read or refused."""
    written = [line for line in lines if not (line.is_blank or line.is_ruled)]
    n_titles = len([*takewhile(_is_prose, written[:-1])])
    if n_titles and format == "grid":
        has_words = _has_words(written)
        n_titles = next(
            (i for i in range(n_titles) if _is_row(written[i], written[i + 1], has_words)), n_titles
        )
    elif n_titles and format == "placements":
        n_titles = _first_statement(written, n_titles)
    if not n_titles:
        return lines
    title = written[n_titles - 1]
    body = [line for line in lines if line.number > title.number]
    if body[0].text.strip() != "-" * len(title.text.strip()) or body[0].number > title.number + 1:
        return body
    if is_packed(body) and len(body[0].text.strip()) == len(written[n_titles].text.strip()):
        raise body[0].fault(
            "these dashes may be a row of the board, or underline the title; leave a blank line above a row, "
            "and delete an underline"
        )
    return body[1:]


def is_title(line: Line) -> bool:
    return line.is_blank or line.is_ruled or _is_prose(line)


def _format_of_line(line: Line) -> str:
    first, text = (line.words or [""])[0], line.text.lower()
    has_name = re.search("[a-wyz]", text)  # x may join two sides
    if is_number(first) and not has_name:
        return "numbers"
    return "placements" if first == "heading" or re.search("[0-9]", text) or _is_statement(line) else "grid"


def _is_prose(line: Line) -> bool:
    """As opposed to a line of a world with a mistake in it, which must not pass unseen."""
    words = line.words
    if not words or words[0] == "heading":
        return False
    rest = words[1:]
    if words[0] in KEYWORDS and not any(word.isalpha() and len(word) > 1 for word in rest):
        return not rest or (len(rest) == 1 and words[0] in ("wumpus", "gold"))  # either would be missed later
    if len(rest) == 2 and all(map(is_number, rest)):
        return False
    pieces = re.findall(r"[^\s,;.|]+", line.text.lower())
    n_cells = sum(1 for piece in pieces if LETTER_CELL.fullmatch(piece))
    has_prose = any(
        not LETTER_CELL.fullmatch(word) for word in re.findall(r"[^\W\d_]{2,}", line.text.lower())
    )
    return has_prose and 2 * n_cells <= len(pieces) and not {"-", "_"} & {*pieces[:1], *pieces[-1:]}


def _first_statement(written: list[Line], n_prose: int) -> int:
    """Where a list starts. "NEW 5" and "Wumpus12" are statements, but titles above keyword lines."""
    names = {name for line in written[n_prose:] for name in line.words[:1]}
    has_keywords = "size" in names and names <= {*KEYWORDS}
    for i, line in enumerate(written[:n_prose]):
        first = split_statements(line)[0]
        if first.is_well_formed and (not has_keywords or first.is_fact or first.says_none):
            return i
    return n_prose


def _is_statement(line: Line) -> bool:
    return split_statements(line)[0].is_well_formed


def _cells(line: Line) -> list[str]:
    return [*map(tidy_cell, separated(line))]


def _is_known(cell: str) -> bool:
    return things_in(cell) is not None or (" " not in cell and bool(lacking_in(cell)))


def _is_mostly_cells(line: Line) -> bool:
    cells = _cells(line)
    written = [cell for cell in cells if cell]
    return len(cells) > 1 and 2 * sum(map(_is_known, written)) > len(written)


def _has_words(written: list[Line]) -> bool:
    """Whether a grid writes words in its cells, in two rows at least, since a title may be one."""
    texts = ("".join(_cells(line)) for line in written if _is_mostly_cells(line))
    return sum(1 for text in texts if not LETTER_CELL.fullmatch(re.sub(r"[\s.]", "", text))) > 1


def _is_row(line: Line, below: Line, has_words: bool) -> bool:
    """Whether a line that looks like prose is a row of words, or a packed row with unknown marks in it."""
    text, text_below = line.text.strip(), below.text.strip()
    is_unbroken = len(text) == len(text_below) and not re.search(r"[\s,;|]", text + text_below)
    if is_unbroken and 3 * len(re.findall("[-.*]", text)) >= len(text):
        return True
    cells = _cells(line)
    known, is_as_wide = [cell for cell in cells if cell and _is_known(cell)], len(cells) == len(_cells(below))
    if has_words:
        return _is_mostly_cells(line) or (is_as_wide and bool(known))
    return is_as_wide and len(set(known)) < len(known)  # a title does not repeat itself
