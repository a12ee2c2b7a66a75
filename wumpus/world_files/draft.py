"""A world while it is being read: from a file's coordinates to squares, and the checks that formats share.

Programs disagree on which way coordinates run, so a reader names an `Orientation`. It then places each thing
in a `Draft`, which remembers the thing's line for the sake of errors. `Draft.finish` checks the whole, and
returns the arguments of a `World`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from wumpus.board import HOME, Board
from wumpus.terms import Heading, Square
from wumpus.world_files.lines import ONE_WORLD, START_OR_STENCH, Line, short_list

WorldArguments = dict[str, Any]  # for World(**arguments)

_SOURCE_OF_PERCEPT = {"breeze": "pit", "stench": "wumpus", "glitter": "gold"}


class Orientation(NamedTuple):
    """Which way a file's rows and coordinates run."""

    name: str
    row_before_column: bool
    from_top: bool
    origin: int  # the number of the first row and of the first column

    @property
    def meaning(self) -> str:
        """The orientation in words, for a message."""
        if not self.row_before_column:
            return f"coordinates are x, y from {self.origin} at the bottom left"
        side = "top" if self.from_top else "bottom"
        return f"the {side} row is first, and coordinates are row, column from {self.origin}"

    def across_first(self, first: int, second: int) -> tuple[int, int]:
        """Return two numbers of the file with the horizontal one first."""
        if self.row_before_column:
            return second, first
        return first, second

    def square(self, first: int, second: int, height: int) -> Square:
        """Return the (x, y) that two coordinates of the file stand for, on a board of this height."""
        column, row = self.across_first(first, second)
        x, y = column + 1 - self.origin, row + 1 - self.origin
        if self.from_top:
            y = height + 1 - y
        return x, y


TOP_DOWN = Orientation("top-down", row_before_column=True, from_top=True, origin=0)
BOTTOM_UP = Orientation("bottom-up", row_before_column=True, from_top=False, origin=0)
TOP_DOWN_FROM_1 = Orientation("top-down-1", row_before_column=True, from_top=True, origin=1)
BOTTOM_UP_FROM_1 = Orientation("bottom-up-1", row_before_column=True, from_top=False, origin=1)
XY = Orientation("xy", row_before_column=False, from_top=False, origin=1)
XY_FROM_0 = Orientation("xy-0", row_before_column=False, from_top=False, origin=0)

BY_ROWS = (TOP_DOWN, BOTTOM_UP, TOP_DOWN_FROM_1, BOTTOM_UP_FROM_1)
ORIENTATIONS = (*BY_ROWS, XY, XY_FROM_0)


def parse_orientation(name: str | None) -> Orientation | None:
    """Return the orientation of this name, or None for None."""
    if name is None:
        return None
    for orientation in ORIENTATIONS:
        if orientation.name == str(name).strip().lower():
            return orientation
    choices = ", ".join(orientation.name for orientation in ORIENTATIONS)
    raise ValueError(f"there is no orientation {name!r}; choose from {choices}")


def ask_for_orientation(
    doubt: ValueError, candidates: Iterable[Orientation], read: Callable[[Orientation], object]
) -> ValueError:
    """Return the error `doubt`, with an offer of each candidate under which `read` succeeds.

    If it succeeds under none, the orientation is not the trouble, and its first failure is returned.
    """
    offers = []
    failures = []
    for orientation in dict.fromkeys(candidates):
        try:
            read(orientation)
        except ValueError as error:
            failures.append(error)
        else:
            name = orientation.name
            offers.append(f'--orientation {name} (in Python orientation="{name}") if {orientation.meaning}')
    if not offers:
        return failures[0]
    return ValueError(f"{doubt}. Use {'; or '.join(offers)}")


class Notice(NamedTuple):
    """A warning that is held back, so that a folder of files can give one of each kind."""

    kind: str  # completes "12 files have ..."
    text: str


class Reading(NamedTuple):
    """All that comes of reading one file."""

    arguments: WorldArguments
    notices: list[Notice]


class Draft:
    """The things that a reader has found so far, each with the line that names it."""

    def __init__(self, board: Board, orientation: Orientation) -> None:
        self.board = board
        self.orientation = orientation
        self.heading = Heading.EAST
        self.things: defaultdict[str, dict[Square, Line]] = defaultdict(dict)
        self.counts: dict[str, tuple[int, Line]] = {}  # how many of a thing the file says that it has
        self.notices: list[Notice] = []

    def place(self, thing: str, first: int, second: int, line: Line) -> None:
        """Put a thing on the square whose coordinates the file writes as `first` and `second`."""
        square = self.orientation.square(first, second, self.board.height)
        if not self.board.holds(*square):
            raise line.error(
                f"the {thing} on ({first}, {second}) is off the {self.board} board, "
                f"whose squares count from {self.orientation.origin}"
            )
        placed = self.things[thing]
        if thing in ("start", "exit") and placed:
            (earlier,) = placed.values()
            raise line.error(f"a second {thing}; the first is on line {earlier.number}, and {ONE_WORLD}")
        if thing in ("wumpus", "gold") and square in placed:
            raise line.error(f"a second {thing} on one square; the first is on line {placed[square].number}")
        placed.setdefault(square, line)

    def warn(self, kind: str, text: str) -> None:
        """Hold back a warning. `kind` completes "12 files have ..."."""
        self.notices.append(Notice(kind, text))

    def ignore_orientation(self, reason: str) -> None:
        """Warn that the orientation which the user gave does not apply to this file."""
        self.warn(
            "coordinates that the orientation does not change", f"ignored the orientation, since {reason}"
        )

    def missing(self) -> list[str]:
        """Return which of "wumpus" and "gold" the file neither places nor says that there is none of."""
        declared_absent = [thing for thing, (count, _) in self.counts.items() if count == 0]
        return [
            thing for thing in ("wumpus", "gold") if not self.things[thing] and thing not in declared_absent
        ]

    def finish(self) -> Reading:
        """Check the world as a whole, and return it with the warnings."""
        self._check_counts()
        self._decide_what_s_means()
        start = next(iter(self.things["start"]), HOME)
        self._check_start(start)
        self._check_percepts()
        self._check_exit(start)
        arguments = {
            "pits": tuple(self.things["pit"]),
            "wumpuses": tuple(self.things["wumpus"]),
            "golds": tuple(self.things["gold"]),
            "size": self.board.size,
            "start": start,
            "heading": self.heading,
        }
        return Reading(arguments, self.notices)

    def _check_counts(self) -> None:
        for thing, (count, line) in self.counts.items():
            found = len(self.things[thing])
            if count == found:
                continue
            if count == 0:
                raise line.error(f"it says that there is no {thing}, but the map has {found}")
            self.warn(
                "a count that disagrees with the map",
                f"line {line.number}: the {thing} count is {count}, but the map has {found}",
            )

    def _decide_what_s_means(self) -> None:
        """A single S is the start in a map with no other start and no percepts. Otherwise S is a stench."""
        marks = self.things.pop(START_OR_STENCH, {})
        if len(marks) == 1 and not self.things["start"]:
            if not any(self.things[percept] for percept in _SOURCE_OF_PERCEPT):
                self.things["start"] = marks
                return
            ((square, line),) = marks.items()
            if square not in self._squares_with("stench") and square not in self.things["wumpus"]:
                raise line.error("S may be the start, or a stench beside no wumpus; write A for the start")
        self.things["stench"].update(marks)

    def _check_start(self, start: Square) -> None:
        for thing, name in ("pit", "a pit"), ("wumpus", "the wumpus"):
            if start in self.things[thing]:
                cause = f"{name} cannot be on the start square"
                if not self.things["start"]:
                    cause += ", which is the bottom left unless one is marked"
                raise self.things[thing][start].error(cause)

    def _check_exit(self, start: Square) -> None:
        for (x, y), line in self.things["exit"].items():
            if (x, y) != start:
                self.warn(
                    "an exit other than the start",
                    f"line {line.number}: the exit is a rule, not part of a world; use --rule exit={x},{y}",
                )

    def _check_percepts(self) -> None:
        """Compare each kind of percept that the file draws with what its things would cause."""
        optional = self._squares_that_may_omit_percepts()
        complaints = []
        for percept, source in _SOURCE_OF_PERCEPT.items():
            drawn = self.things[percept]
            if not drawn:
                continue
            caused = self._squares_with(percept)
            for square, line in drawn.items():
                if square not in caused and square not in self.things[source]:
                    complaints.append(
                        f"the {percept} on {square}, line {line.number}, comes from no {source}"
                    )
            for square in sorted(caused - set(drawn) - optional):
                complaints.append(f"no {percept} is drawn on {square}")
        if complaints:
            self.warn(
                "drawn percepts that disagree with the map",
                f"ignored the drawn percepts, which disagree with the map: {short_list(complaints)}",
            )

    def _squares_that_may_omit_percepts(self) -> set[Square]:
        """Maps differ on drawing percepts where the agent would die, and some draw only one mark a square."""
        marked = [square for squares in self.things.values() for square in squares]
        if len(set(marked)) == len(marked):
            return set(marked)
        return {*self.things["pit"], *self.things["wumpus"]}

    def _squares_with(self, percept: str) -> set[Square]:
        """Return the squares on which the things placed so far cause this percept."""
        sources = self.things[_SOURCE_OF_PERCEPT[percept]]
        if percept == "glitter":
            return set(sources)
        return {square for source in sources for square in self.board.beside(source) if square}
