"""The reader for lists of placements, in which each line names a thing and its square."""

from __future__ import annotations

from functools import partial

from wumpus.board import MAX_SIDE, Board
from wumpus.terms import Heading, parse_term
from wumpus.world_files.draft import Draft
from wumpus.world_files.layout import ONE_WORLD, Line, Reading, board_on
from wumpus.world_files.orientation import EVERY_ORIENTATION, XY, Orientation, ask_for_orientation
from wumpus.world_files.statements import Statement, split_statements
from wumpus.world_files.things import refuse_lacking

KEYWORDS = ("size", "wumpus", "gold", "pit", "start", "heading")

_TEXTBOOK_BOARD = Board(4, 4)


def parse_placements(lines: list[Line], orientation: Orientation | None) -> Reading:
    statements = [statement for line in lines for statement in split_statements(line)]
    check_statements(statements)
    if any(each.name_is_last or not each.name for each in statements):
        return read_unoriented(statements, orientation)
    # The other shapes are published as x, y from 1, which a 0 rules out.
    if zero := next((each for each in _placed(statements) if all(0 in pair for pair in each.pairs())), None):
        if orientation:
            return _read(statements, orientation)
        doubt = zero.line.fault(
            "squares usually count from 1, so with this 0 the file's orientation is unknown"
        )
        raise ask_for_orientation(doubt, (XY, *EVERY_ORIENTATION), partial(_read, statements))
    if all(each.name in KEYWORDS and not each.is_fact for each in statements):
        draft = _draft(statements, XY)
        draft.keep_orientation("keyword lines", orientation)
    else:
        draft = _draft(statements, orientation or XY)
        if draft.orientation != XY:
            draft.warn(
                "an orientation that is unusual for their shape",
                f"read as {draft.orientation.name}, as asked, though such lists are usually x, y from 1",
            )
    return draft.finish(lines[-1])


def read_unoriented(statements: list[Statement], orientation: Orientation | None) -> Reading:
    """For the shapes of list that programs write in many orientations."""
    if orientation:
        return _read(statements, orientation)
    doubt = statements[0].line.fault("the file does not say which way its coordinates run")
    raise ask_for_orientation(doubt, EVERY_ORIENTATION, partial(_read, statements))


def check_statements(statements: list[Statement]) -> None:
    """What can be checked without knowing the orientation."""
    refuse_lacking((each.line, each.name) for each in statements)
    settings: dict[str, Line] = {}
    for statement in statements:
        line, setting = statement.line, statement.setting
        if "end" in settings:
            raise line.fault(f"this comes after the end on line {settings['end'].number}; {ONE_WORLD}")
        if setting in settings:
            first = settings[setting].number
            raise line.fault(f"a second {setting}; the first is on line {first}, and {ONE_WORLD}")
        if setting:
            settings[setting] = line
        elif not statement.things:
            raise line.fault(f"{statement.name[:30]!r} is no keyword; choose from {', '.join(KEYWORDS)}")


def stated_board(statements: list[Statement], orientation: Orientation) -> Board | None:
    """Two sides are in the order of the coordinates."""
    settings = {each.setting: each for each in statements}
    if size := settings.get("size"):
        if size.is_packed and size.name == "m" and len(size.values[0]) > 1:
            pairs = [pair for pair in size.pairs() if min(pair) >= 2]
            sides = [*_only(pairs, size)] if pairs else size.numbers("'size N'", 1)
        else:
            sides = size.numbers("'size N'", 1, 2)
        return board_on(size.line, [*orientation.across_first(sides[0], sides[-1])])
    if "width" in settings and "height" in settings:
        sides = [settings[side].numbers(f"'{side} N'", 1)[0] for side in ("width", "height")]
        return board_on(settings["width"].line, sides)
    return None


def apply_statements(statements: list[Statement], draft: Draft) -> None:
    for statement in statements:
        if statement.setting == "heading":
            try:
                draft.heading = parse_term(Heading, " ".join(statement.values)[:30])
            except ValueError as error:
                raise statement.line.fault(str(error)) from None
        elif statement.setting == "gold count":
            draft.counts["gold"] = statement.numbers("the number of golds", 1)[0], statement.line
        elif statement.says_none:
            draft.counts |= dict.fromkeys(statement.things, (0, statement.line))
    for statement in _placed(statements):
        first, second = _coordinates(statement, draft.board, draft.orientation)
        for thing in statement.things:
            draft.place(thing, first, second, statement.line)


def _read(statements: list[Statement], orientation: Orientation) -> Reading:
    return _draft(statements, orientation).finish(statements[-1].line)


def _draft(statements: list[Statement], orientation: Orientation) -> Draft:
    stated = stated_board(statements, orientation)
    draft = Draft(stated or _unstated_board(statements, orientation), orientation)
    if not stated:
        draft.warn("no size", f"it states no size, and is read as {draft.board}")
    apply_statements(statements, draft)
    return draft


def _unstated_board(statements: list[Statement], orientation: Orientation) -> Board:
    """Two published shapes never state a size. In any other, a missing size is a mistake."""
    placed, last = _placed(statements), statements[-1].line
    pairs = [_coordinates(each, Board(MAX_SIDE, MAX_SIDE), orientation) for each in placed]
    if placed:
        first, second = (max(numbers) + 1 - orientation.origin for numbers in zip(*pairs, strict=True))
        if all(each.name_is_last for each in placed):
            return board_on(last, [*orientation.across_first(first, second)])
        if all(each.is_fact for each in placed) and _TEXTBOOK_BOARD.holds(first, second):
            return _TEXTBOOK_BOARD
    example = "size(5, 5)." if statements[-1].is_fact else "size 4"
    raise last.fault(f"the world ends here, and has no size, such as {example!r}")


def _placed(statements: list[Statement]) -> list[Statement]:
    return [each for each in statements if each.places_things]


def _coordinates(statement: Statement, board: Board, orientation: Orientation) -> tuple[int, int]:
    """The one reading that is on the board. If there is none, any, so that placing it reports the fault."""
    pairs = statement.pairs()
    fitting = [pair for pair in pairs if board.holds(*orientation.square(*pair, board.height))]
    return _only(fitting or pairs[:1], statement)


def _only(pairs: list[tuple[int, int]], statement: Statement) -> tuple[int, int]:
    if len(pairs) > 1:
        raise statement.line.fault(
            f"{statement.values[0]} may be {pairs[0]} or {pairs[1]}; put a space between the two numbers"
        )
    return pairs[0]
