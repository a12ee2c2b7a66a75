"""The readers for lists, which give a line to each thing.

    size 4            M44        size(4, 4).              4 4
    wumpus 1 3        W13        wumpus(room(1, 3)).      0 2
    gold 2 3          G23        gold(2, 3).              1 2
    pit 3 1           P31        pit([3, 1]).             1
                                                          2 0

The first three are lists of placements. Each of their lines becomes a `Statement`, which is a name and its
values, so one reader serves them all and the keys of JSON too. The last is number lines, in which only a
line's place says what it is.
"""

from __future__ import annotations

import re
from functools import partial
from typing import NamedTuple

from wumpus.board import MAX_SIDE, Board
from wumpus.terms import Heading, parse_term
from wumpus.world_files.draft import (
    ORIENTATIONS,
    XY,
    XY_FROM_0,
    Draft,
    Orientation,
    Reading,
    ask_for_orientation,
)
from wumpus.world_files.lines import (
    ONE_WORLD,
    Line,
    is_number,
    refuse_unsupported,
    short_list,
    things_in,
    unsupported_words,
)

KEYWORDS = ("size", "wumpus", "gold", "pit", "start", "heading")
KEYWORD_EXAMPLES = "'size 4', 'wumpus 1 3', 'gold 2 3' and 'pit 3 1'"
FACT_EXAMPLES = "'size(4, 4).', 'wumpus(1, 3).', 'gold(2, 3).' and 'pit(3, 1).'"

_TEXTBOOK_BOARD = Board(4, 4)

# Words that add nothing to a name, as in "pit(room(3, 2))" and "gold at 3 2".
_FILLERS = {"room", "cell", "square", "at", "pos", "position", "location", "x"}

# The names of what is no thing on a square. A line of bare numbers has the name "".
_SETTING_OF_NAME = {
    **dict.fromkeys(["size", "new", "m", "n", ""], "size"),
    **dict.fromkeys(["width", "columns", "cols"], "width"),
    **dict.fromkeys(["height", "rows"], "height"),
    **dict.fromkeys(["heading", "direction", "facing"], "heading"),
    "pot": "gold count",
    "end": "end",
}


class Statement(NamedTuple):
    """A name and its values, from a line such as "wumpus 4 2", "W42", "42W" or "pit(3, 2)." in Prolog."""

    line: Line
    name: str
    values: list[str]
    name_is_last: bool = False
    is_packed: bool = False  # one run of digits touches the name, as in "W42"
    is_json: bool = False

    @property
    def setting(self) -> str | None:
        """What the statement sets, such as "size" or "heading", or None if it is about things."""
        if self.name == "exit" and not self.values:
            return "end"
        return _SETTING_OF_NAME.get(self.name)

    @property
    def things(self) -> list[str]:
        """The things that the name stands for."""
        name = self.name
        # E is the entrance in "00E". Before its coordinates it could as well be an exit.
        if self.name_is_last and re.fullmatch("[epwgbs]+", name):
            name = name.replace("e", "a")
        return things_in(name) or []

    @property
    def says_none(self) -> bool:
        """Whether it says that there is no such thing, as "wumpus none" does."""
        return self.values == ["none"]

    @property
    def places_things(self) -> bool:
        """Whether it puts something on a square."""
        return bool(self.things) and not (self.setting or self.says_none)

    @property
    def is_fact(self) -> bool:
        """Whether it is written in Prolog."""
        return re.fullmatch(r"\s*\w+\(.*[0-9\])]\s*\)\s*\.\s*", self.line.text) is not None

    @property
    def is_well_formed(self) -> bool:
        """Whether it has a known name and the values for it, unlike the title "Wumpus 2"."""
        if self.is_fact or (self.says_none and self.things):
            return True
        if not self.values or not all(map(is_number, self.values)):
            return False
        if self.setting:
            return True
        has_square = len(self.values[0]) > 1 if self.is_packed else len(self.values) == 2
        return has_square and bool(self.things or unsupported_words(self.name))

    def numbers(self, expected: str, *counts: int) -> list[int]:
        """Return the values as whole numbers, of which there must be as many as one of `counts`."""
        return self.line.numbers(expected, *counts, words=self.values)

    def pairs(self) -> list[tuple[int, int]]:
        """Return every way to read the values as two numbers. Packed digits, as in W111, have several."""
        if not (self.is_packed and 2 <= len(self.values[0]) <= 4):
            first, second = self.numbers(f"'{self.name[:30]} x y'", 2)
            return [(first, second)]
        (digits,) = self.values
        cuts = []
        if len(digits) == 3:  # nobody pads one number with a zero and not the other
            if digits[1] != "0":
                cuts.append(1)
            if digits[0] != "0":
                cuts.append(2)
        if not cuts:
            cuts.append(len(digits) // 2)
        return [(int(digits[:cut]), int(digits[cut:])) for cut in cuts]


def split_statements(line: Line) -> list[Statement]:
    """Return a line's one statement, or its several facts in Prolog."""
    texts = re.split(r"(?<=\)\.)\s*(?=[a-zA-Z])", line.text)
    return [_parse_statement(Line(line.number, text)) for text in texts]


def _parse_statement(line: Line) -> Statement:
    text = line.text.lower().strip().removesuffix(".")
    # "4x4" stays whole, so that the title "Wumpus 4x4" places nothing.
    all_words = re.findall(r"[0-9]+x[0-9]+|[^\W0-9]+|[^\s,;:=()\[\]a-z_]+", text) or [text]
    words = [word for word in all_words if word not in _FILLERS] or all_words
    digits_touch_name = len(words) == 2 and re.search("[a-z][0-9]|[0-9][a-z]", text) is not None
    if not words[0][:1].isdigit():
        return Statement(line, words[0], words[1:], is_packed=digits_touch_name and words[1].isdecimal())
    if words[-1].isidentifier():
        is_packed = digits_touch_name and words[0].isdecimal()
        return Statement(line, words[-1], words[:-1], name_is_last=True, is_packed=is_packed)
    return Statement(line, "", words)


# Lists of placements.


def read_placements(lines: list[Line], orientation: Orientation | None) -> Reading:
    """Read a list of placements, in the orientation that its shape implies or that the user gives."""
    statements = [statement for line in lines for statement in split_statements(line)]
    check_statements(statements)
    if any(statement.name_is_last or not statement.name for statement in statements):
        return read_unoriented(statements, orientation)

    # The other shapes are published as x, y from 1, which a 0 rules out.
    for statement in _placements(statements):
        if all(0 in pair for pair in statement.pairs()):
            if orientation:
                return _read(statements, orientation)
            doubt = statement.line.error(
                "squares usually count from 1, so with this 0 the file's orientation is unknown"
            )
            raise ask_for_orientation(doubt, (XY, *ORIENTATIONS), partial(_read, statements))

    if all(statement.name in KEYWORDS and not statement.is_fact for statement in statements):
        draft = _draft(statements, XY)
        if orientation not in (None, XY):
            draft.ignore_orientation(f"in keyword lines {XY.meaning}")
    else:
        draft = _draft(statements, orientation or XY)
        if draft.orientation != XY:
            draft.warn(
                "an orientation that is unusual for their shape",
                f"read as {draft.orientation.name}, as asked, though such lists are usually x, y from 1",
            )
    return draft.finish()


def read_unoriented(statements: list[Statement], orientation: Orientation | None) -> Reading:
    """Read a shape of list that programs write in many orientations, so that the user must give one."""
    if orientation:
        return _read(statements, orientation)
    doubt = statements[0].line.error("the file does not say which way its coordinates run")
    raise ask_for_orientation(doubt, ORIENTATIONS, partial(_read, statements))


def check_statements(statements: list[Statement]) -> None:
    """Refuse what is wrong in any orientation: an unknown name, a repeated setting, a line after the end."""
    refuse_unsupported((statement.line, statement.name) for statement in statements)
    line_of_setting: dict[str, Line] = {}
    for statement in statements:
        line = statement.line
        setting = statement.setting
        if "end" in line_of_setting:
            raise line.error(f"this comes after the end on line {line_of_setting['end'].number}; {ONE_WORLD}")
        if setting in line_of_setting:
            first = line_of_setting[setting].number
            raise line.error(f"a second {setting}; the first is on line {first}, and {ONE_WORLD}")
        if setting:
            line_of_setting[setting] = line
        elif not statement.things:
            raise _unknown_name(statement)


def stated_board(statements: list[Statement], orientation: Orientation) -> Board | None:
    """Return the board that the statements give, or None. Two sides are in the order of the coordinates."""
    settings = {statement.setting: statement for statement in statements}
    if "size" in settings:
        sides = _sides(settings["size"])
        return settings["size"].line.board(*orientation.across_first(sides[0], sides[-1]))
    if "width" in settings and "height" in settings:
        (width,) = settings["width"].numbers("'width N'", 1)
        (height,) = settings["height"].numbers("'height N'", 1)
        return settings["width"].line.board(width, height)
    return None


def apply_statements(statements: list[Statement], draft: Draft) -> None:
    """Put the heading, the counts and the things of these statements in the draft."""
    for statement in statements:
        if statement.setting == "heading":
            try:
                draft.heading = parse_term(Heading, " ".join(statement.values)[:30])
            except ValueError as error:
                raise statement.line.error(str(error)) from None
        elif statement.setting == "gold count":
            (count,) = statement.numbers("the number of golds", 1)
            draft.counts["gold"] = count, statement.line
        elif statement.says_none:
            for thing in statement.things:
                draft.counts[thing] = 0, statement.line
    for statement in _placements(statements):
        first, second = _coordinates(statement, draft.board, draft.orientation)
        for thing in statement.things:
            draft.place(thing, first, second, statement.line)


def _unknown_name(statement: Statement) -> ValueError:
    name = statement.name[:30]
    if statement.is_fact:
        return statement.line.error(
            f"{name!r} is no Prolog fact that is read; write the size and each thing as in {FACT_EXAMPLES}"
        )
    return statement.line.error(f"{name!r} is no keyword; choose from {', '.join(KEYWORDS)}")


def _sides(size: Statement) -> list[int]:
    """Return the one or two sides in a statement of the size. "M64" is 6 by 4, and "M10" is 10 by 10."""
    if not (size.is_packed and size.name == "m" and len(size.values[0]) > 1):
        return size.numbers("'size N'", 1, 2)
    pairs = [pair for pair in size.pairs() if min(pair) >= 2]
    if pairs:
        return list(_only_pair(pairs, size))
    return size.numbers("'size N'", 1)


def _read(statements: list[Statement], orientation: Orientation) -> Reading:
    return _draft(statements, orientation).finish()


def _draft(statements: list[Statement], orientation: Orientation) -> Draft:
    stated = stated_board(statements, orientation)
    draft = Draft(stated or _unstated_board(statements, orientation), orientation)
    if not stated:
        draft.warn("no size", f"it states no size, and is read as {draft.board}")
    apply_statements(statements, draft)
    _check_not_cut_off(draft, statements[-1])
    return draft


def _check_not_cut_off(draft: Draft, last: Statement) -> None:
    """Refuse a list that lacks its wumpus or gold without saying so. If it has an end line, only warn."""
    for thing in draft.missing():
        remedy = f'the key "{thing}": null' if last.is_json else f"the line '{thing} none'"
        if last.setting != "end":
            raise last.line.error(
                f"the world ends here, and has no {thing}, so the file may have been cut off; "
                f"if there is no {thing}, add {remedy}"
            )
        draft.warn(f"no {thing}", f"the list has no {thing}; if that is meant, add {remedy} above its end")


def _unstated_board(statements: list[Statement], orientation: Orientation) -> Board:
    """Return the board of the two published shapes that state no size. Any other must state one."""
    placements = _placements(statements)
    last = statements[-1]
    if placements:
        largest_board = Board(MAX_SIDE, MAX_SIDE)
        pairs = [_coordinates(statement, largest_board, orientation) for statement in placements]
        first_side = max(first for first, _ in pairs) + 1 - orientation.origin
        second_side = max(second for _, second in pairs) + 1 - orientation.origin
        if all(statement.name_is_last for statement in placements):
            return last.line.board(*orientation.across_first(first_side, second_side))
        is_prolog = all(statement.is_fact for statement in placements)
        if is_prolog and _TEXTBOOK_BOARD.holds(first_side, second_side):
            return _TEXTBOOK_BOARD
    example = "size(5, 5)." if last.is_fact else "size 4"
    raise last.line.error(f"the world ends here, and has no size, such as {example!r}")


def _placements(statements: list[Statement]) -> list[Statement]:
    return [statement for statement in statements if statement.places_things]


def _coordinates(statement: Statement, board: Board, orientation: Orientation) -> tuple[int, int]:
    """Return the one pair of coordinates that is on the board; or if none is, any, for `place` to refuse."""
    pairs = statement.pairs()
    on_board = [pair for pair in pairs if board.holds(*orientation.square(*pair, board.height))]
    if not on_board:
        return pairs[0]
    return _only_pair(on_board, statement)


def _only_pair(pairs: list[tuple[int, int]], statement: Statement) -> tuple[int, int]:
    if len(pairs) > 1:
        raise statement.line.error(
            f"{statement.values[0]} may be {pairs[0]} or {pairs[1]}; put a space between the two numbers"
        )
    return pairs[0]


# Number lines.

_NAME_EACH_LINE = f"put a name on each line, as in {KEYWORD_EXAMPLES}"


def read_number_lines(lines: list[Line], orientation: Orientation | None) -> Reading:
    """Read UC Irvine's format: the size, the wumpus, the gold, the number of pits, and each pit."""
    try:
        width, height = lines[0].numbers("the size", 2)
    except ValueError:
        raise lines[0].error(
            "bare numbers do not say which line is which, and these are not in UC Irvine's format; "
            f"{_NAME_EACH_LINE}"
        ) from None
    draft = Draft(lines[0].board(width, height), XY_FROM_0)
    if orientation not in (None, XY_FROM_0):
        draft.ignore_orientation(f"in number lines {XY_FROM_0.meaning}")
    if len(lines) < 4:
        next_part = ("wumpus", "gold", "pit count")[len(lines) - 1]
        raise lines[-1].error(f"the world ends here, and has no {next_part}")

    for thing, line in ("wumpus", lines[1]), ("gold", lines[2]):
        x, y = _bare_numbers(line, f"the {thing}'s column and row", 2)
        draft.place(thing, x, y, line)
    count_line, *pit_lines = lines[3:]
    (n_pits,) = _bare_numbers(count_line, "the number of pits", 1)
    if not 0 <= n_pits <= len(pit_lines):
        raise count_line.error(f"it announces {n_pits} pits, but {len(pit_lines)} follow")
    _place_pits(draft, pit_lines[:n_pits])

    # UC Irvine's own reader stops after the number of pits that the file announces.
    extra_lines = pit_lines[n_pits:]
    for line in extra_lines:
        line.numbers(f"a pit's column and row ({ONE_WORLD})", 2)
    if extra_lines:
        draft.warn(
            "more pits than they announce",
            f"ignored the pits from line {extra_lines[0].number} on, since line {count_line.number} "
            f"announces only {n_pits}",
        )
    return draft.finish()


def _bare_numbers(line: Line, expected: str, count: int) -> list[int]:
    """Return the numbers of a line. If they do not fit, the file may be in some other program's order."""
    try:
        return line.numbers(expected, count)
    except ValueError as error:
        raise ValueError(
            f"{error}. Bare numbers do not say which line is which, so unless the file is in UC Irvine's "
            f"format, {_NAME_EACH_LINE}"
        ) from None


def _place_pits(draft: Draft, lines: list[Line]) -> None:
    """Place a pit for each line, and drop with a warning those beyond the wall.

    UC Irvine's generator writes such pits, because it swaps their coordinates, and its reader drops them too.
    """
    beyond_the_wall = []
    for line in lines:
        x, y = _bare_numbers(line, "a pit's column and row", 2)
        if x >= draft.board.width or y >= draft.board.height:
            beyond_the_wall.append(f"({x}, {y}) on line {line.number}")
        else:
            draft.place("pit", x, y, line)
    if beyond_the_wall:
        draft.warn("pits beyond the wall", f"dropped the pits beyond the wall: {short_list(beyond_the_wall)}")
