"""A layout being read, and the checks that all formats share."""

from __future__ import annotations

from collections import defaultdict

from wumpus.board import HOME, Board
from wumpus.terms import Heading, Square
from wumpus.world_files.layout import ONE_WORLD, Layout, Line, Notice, Reading, some_of
from wumpus.world_files.orientation import ORIENTATIONS, Orientation
from wumpus.world_files.things import START_OR_STENCH

_SOURCES = {"breeze": "pit", "stench": "wumpus", "glitter": "gold"}


class Draft:
    """It remembers the line of each thing, to name it if the thing is wrong."""

    def __init__(self, board: Board, orientation: Orientation) -> None:
        self.board = board
        self.orientation = orientation
        self.heading = Heading.EAST
        self.things: defaultdict[str, dict[Square, Line]] = defaultdict(dict)
        self.counts: dict[str, tuple[int, Line]] = {}  # how many of a thing the file says that it has
        self.notices: list[Notice] = []

    def place(self, thing: str, first: int, second: int, line: Line) -> None:
        """The coordinates are as the file writes them."""
        square, others = self.orientation.square(first, second, self.board.height), self.things[thing]
        if not self.board.holds(*square):
            raise line.fault(
                f"the {thing} on ({first}, {second}) is off the {self.board} board, "
                f"whose squares count from {self.orientation.origin}"
            )
        if thing in ("start", "exit") and others:
            (earlier,) = others.values()
            raise line.fault(f"a second {thing}; the first is on line {earlier.number}, and {ONE_WORLD}")
        if thing in ("wumpus", "gold") and square in others:
            raise line.fault(f"a second {thing} on one square; the first is on line {others[square].number}")
        others.setdefault(square, line)

    def warn(self, kind: str, text: str) -> None:
        self.notices.append(Notice(kind, text))

    def keep_orientation(self, format: str, asked: Orientation | None) -> None:
        """For a format that fixes its own coordinates."""
        if asked not in (None, self.orientation):
            self.warn(
                "coordinates that the orientation does not change",
                f"ignored the orientation, since in {format} {ORIENTATIONS[self.orientation.name]}",
            )

    def finish(self, last: Line) -> Reading:
        self._check_counts(last)
        self._decide_what_s_means()
        start = next(iter(self.things["start"]), HOME)
        for thing, name in ("pit", "a pit"), ("wumpus", "the wumpus"):
            if line := self.things[thing].get(start):
                unmarked = "" if self.things["start"] else ", which is the bottom left unless one is marked"
                raise line.fault(f"{name} cannot be on the start square{unmarked}")
        self._check_percepts()
        for (x, y), line in self.things["exit"].items():
            if (x, y) != start:
                self.warn(
                    "an exit other than the start",
                    f"line {line.number}: the exit is a rule, not part of a world; use --rule exit={x},{y}",
                )
        pits, wumpuses, golds = (tuple(self.things[thing]) for thing in ("pit", "wumpus", "gold"))
        return Reading(Layout(pits, wumpuses, golds, self.board.size, start, self.heading), self.notices)

    def _check_counts(self, last: Line) -> None:
        for thing, (count, line) in self.counts.items():
            if count != (found := len(self.things[thing])):
                if count == 0:
                    raise line.fault(f"it says that there is no {thing}, but the map has {found}")
                self.warn(
                    "a count that disagrees with the map",
                    f"line {line.number}: the {thing} count is {count}, but the map has {found}",
                )
        for thing in "wumpus", "gold":  # a file that was cut off must not pass for a world without one
            if not self.things[thing] and (thing not in self.counts or self.counts[thing][0]):
                raise last.fault(f"the world ends here, and has no {thing}")

    def _decide_what_s_means(self) -> None:
        """A single S is the start in a map with no other start and no percepts. Otherwise S is a stench."""
        marks = self.things.pop(START_OR_STENCH, {})
        if len(marks) == 1 and not self.things["start"]:
            if not any(self.things[percept] for percept in _SOURCES):
                self.things["start"] = marks
                return
            ((square, line),) = marks.items()
            if square not in self._felt_on("stench") and square not in self.things["wumpus"]:
                raise line.fault("S may be the start, or a stench beside no wumpus; write A for the start")
        self.things["stench"].update(marks)

    def _felt_on(self, percept: str) -> set[Square]:
        sources = self.things[_SOURCES[percept]]
        if percept == "glitter":
            return set(sources)
        return {square for source in sources for square in self.board.beside(source) if square}

    def _check_percepts(self) -> None:
        """Compare each kind of percept that the file draws with what its things would cause."""
        marked = [square for squares in self.things.values() for square in squares]
        # Maps differ on drawing percepts where the agent would die, and some draw only one mark a square.
        one_mark_each = len(set(marked)) == len(marked)
        optional = set(marked) if one_mark_each else {*self.things["pit"], *self.things["wumpus"]}
        faults = []
        for percept, source in _SOURCES.items():
            if drawn := self.things[percept]:
                felt = self._felt_on(percept)
                faults += [
                    f"the {percept} on {square}, line {line.number}, comes from no {source}"
                    for square, line in drawn.items()
                    if square not in felt and square not in self.things[source]
                ]
                faults += [
                    f"no {percept} is drawn on {square}" for square in sorted(felt - {*drawn} - optional)
                ]
        if faults:
            self.warn(
                "drawn percepts that disagree with the map",
                f"ignored the drawn percepts, which disagree with the map: {some_of(faults)}",
            )
