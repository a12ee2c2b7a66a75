"""The parsers for keyword lines and number lines."""

from __future__ import annotations

import warnings

from wumpus.terms import Heading, parse_term
from wumpus.world_files.layout import Draft, Layout, Line, board_on

KEYWORDS = ("size", "wumpus", "gold", "pit", "start", "heading")


def parse_keywords(lines: list[Line]) -> Layout:
    by_keyword: dict[str, list[Line]] = {keyword: [] for keyword in KEYWORDS}
    for line in lines:
        keyword = (line.words or [line.text])[0]
        if keyword not in KEYWORDS:
            raise line.fault(f"{keyword[:30]!r} is no keyword; choose from {', '.join(KEYWORDS)}")
        if keyword in ("size", "heading") and by_keyword[keyword]:
            raise line.fault(f"a second {keyword}; the first is on line {by_keyword[keyword][0].number}")
        by_keyword[keyword].append(line)
    if not by_keyword["size"]:
        raise lines[-1].fault("the world ends here, and has no size, such as 'size 4'")
    (size,) = by_keyword.pop("size")
    draft = Draft(board_on(size, size.numbers("'size N'", 1, 2, after=1)))
    for line in by_keyword.pop("heading"):
        try:
            draft.heading = parse_term(Heading, " ".join(line.words[1:])[:30])
        except ValueError as error:
            raise line.fault(str(error)) from None
    for thing, its_lines in by_keyword.items():
        for line in its_lines:
            x, y = line.numbers(f"'{thing} x y'", 2, after=1)
            draft.place(thing, x, y, line)
    return draft.finish(lines[-1])


def parse_numbers(lines: list[Line], source: str) -> Layout:
    draft = Draft(board_on(lines[0], lines[0].numbers("the columns and rows", 2)))
    if len(lines) < 4:
        raise lines[-1].fault(
            f"the world ends here, and has no {('wumpus', 'gold', 'pit count')[len(lines) - 1]}"
        )
    for thing, line in ("wumpus", lines[1]), ("gold", lines[2]):
        x, y = line.numbers(f"the {thing}'s column and row", 2)
        draft.place(thing, x, y, line, counted_from=0)
    (n_pits,) = lines[3].numbers("the number of pits", 1)
    pits = [(line, line.numbers("a pit's column and row", 2)) for line in lines[4:]]
    if len(pits) != n_pits:
        raise lines[3].fault(f"it announces {n_pits} pits, but {len(pits)} follow")
    beyond = []
    for line, (x, y) in pits:
        # The tournament's generator swaps a pit's coordinates, and its reader drops those off the board.
        if x >= draft.board.width or y >= draft.board.height:
            beyond.append(f"({x}, {y}) on line {line.number}")
        else:
            draft.place("pit", x, y, line, counted_from=0)
    layout = draft.finish(lines[-1])
    if beyond:
        warnings.warn(f"{source}: dropped the pits beyond the wall: {', '.join(beyond)}", stacklevel=6)
    return layout
