"""The reader for number lines: the size, the wumpus, the gold, the number of pits, and each pit."""

from __future__ import annotations

from wumpus.world_files.draft import Draft
from wumpus.world_files.layout import ONE_WORLD, Line, Reading, board_on, some_of
from wumpus.world_files.orientation import XY_FROM_0, Orientation


def parse_numbers(lines: list[Line], orientation: Orientation | None) -> Reading:
    draft = Draft(board_on(lines[0], lines[0].numbers("the columns and rows", 2)), XY_FROM_0)
    draft.keep_orientation("number lines", orientation)
    if len(lines) < 4:
        raise lines[-1].fault(
            f"the world ends here, and has no {('wumpus', 'gold', 'pit count')[len(lines) - 1]}"
        )
    for thing, line in ("wumpus", lines[1]), ("gold", lines[2]):
        x, y = line.numbers(f"the {thing}'s column and row", 2)
        draft.place(thing, x, y, line)
    (n_pits,) = lines[3].numbers("the number of pits", 1)
    if not 0 <= n_pits <= len(lines) - 4:
        raise lines[3].fault(f"it announces {n_pits} pits, but {len(lines) - 4} follow")
    pit_lines, extra_lines = lines[4 : 4 + n_pits], lines[4 + n_pits :]

    # The tournament's generator swaps a pit's coordinates, and its reader drops those off the board.
    beyond = []
    for line in pit_lines:
        x, y = line.numbers("a pit's column and row", 2)
        if x >= draft.board.width or y >= draft.board.height:
            beyond.append(f"({x}, {y}) on line {line.number}")
        else:
            draft.place("pit", x, y, line)
    if beyond:
        draft.warn("pits beyond the wall", f"dropped the pits beyond the wall: {some_of(beyond)}")

    # Its reader also stops after the number of pits that the file announces.
    for line in extra_lines:
        line.numbers(f"a pit's column and row ({ONE_WORLD})", 2)
    if extra_lines:
        draft.warn(
            "more pits than they announce",
            f"ignored the pits from line {extra_lines[0].number} on, since line {lines[3].number} "
            f"announces only {n_pits}",
        )
    return draft.finish(lines[-1])
