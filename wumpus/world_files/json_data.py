"""The reader for JSON, and for rows that are printed as Python's lists.

    {"size": 2, "map": [["W", "G"], ["", "P"]], "agent": {"position": [1, 0], "direction": "north"}}

The text is decoded into nodes that know their line. A list of rows is passed to the grid's reader, and every
other key becomes a statement for the reader of lists. A file may have either or both.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from wumpus.board import MAX_SIDE
from wumpus.world_files.cells import Row, split_rows, tidy_cell
from wumpus.world_files.draft import (
    BOTTOM_UP,
    BY_ROWS,
    TOP_DOWN,
    Draft,
    Orientation,
    Reading,
    ask_for_orientation,
)
from wumpus.world_files.grid import (
    check_cells,
    draft_of_rows,
    is_size_line,
    refuse_several_grids,
    warn_of_missing,
)
from wumpus.world_files.lines import ONE_WORLD, Line, is_number, refuse_unsupported, things_in
from wumpus.world_files.lists import (
    Statement,
    apply_statements,
    check_statements,
    read_unoriented,
    stated_board,
)

MAX_DEPTH = 20
MAX_VALUES = 12 * MAX_SIDE**2  # ample for every square of the largest board

# Words that add nothing to a key, as in "pit_positions" and "initialAgentLocation".
_FILLER = re.compile("pos|(position|location|coord|coordinate)s?|initial|world|map|grid|board|cave|matrix")

_SPACE = re.compile(r"[ \t\n\r]*")
_BETWEEN_VALUES = re.compile(r"[\s,]*")
_PLAIN_VALUES = json.JSONDecoder(parse_int=str, parse_float=str)  # numbers stay text, as in other formats


class Node(NamedTuple):
    """A JSON value: a list, an object, or a plain value whose text is `line.text`, such as "P" or "null"."""

    line: Line
    items: list[Node] | None = None  # of a list
    members: list[tuple[str, Node]] | None = None  # of an object, whose keys may repeat


def read_json(titles: list[Line], text: str, orientation: Orientation | None) -> Reading:
    """Read a world from JSON. `text` has blank lines in place of the `titles` that stood above it."""
    root = _one_world(_Decoder(text).values())
    grids = []
    statements = list(_sizes_in_titles(titles))
    for name, node in _named_values("", root):
        if _is_grid(name, node):
            grids.append(node.items or [])
        else:
            statements += _statements_of(name, node)
    if len(grids) > 1:
        raise grids[1][0].line.error(f"a second grid starts here; {ONE_WORLD}")
    check_statements(statements)
    if grids:
        return _read_grid(grids[0], statements, titles, orientation)
    if not any(statement.places_things for statement in statements):
        raise root.line.error(
            "the JSON has no grid of letters or words, and no key such as 'wumpus' or 'pits'"
        )
    return read_unoriented(statements, orientation)


class _Decoder:
    """Recursive descent over lists and objects, since `json` does not say on which line a value stood."""

    def __init__(self, text: str) -> None:
        self._text = text if '"' in text else text.replace("'", '"')  # Python's quotes
        self._position = 0
        self._line_number = 1
        self._n_values = 0

    def values(self) -> list[Node]:
        """Return each of the values that follow one another in the text."""
        nodes: list[Node] = []
        self._skip(_SPACE)
        while self._position < len(self._text):
            start = self._position
            try:
                nodes.append(self._value(depth=1))
            except json.JSONDecodeError as error:
                cause = f"line {error.lineno}: this is not valid JSON ({error.msg})"
                if nodes and error.pos == start:
                    cause += f"; {ONE_WORLD}"
                raise ValueError(cause) from None
            self._skip(_BETWEEN_VALUES)
        return nodes

    def _value(self, depth: int) -> Node:
        self._skip(_SPACE)
        number = self._line_number
        self._n_values += 1
        if self._n_values > MAX_VALUES:
            raise ValueError(f"line {number}: a world has at most {MAX_VALUES:,} values")
        if depth > MAX_DEPTH and self._comes_next(("[", "{")):
            raise ValueError(f"line {number}: the brackets are nested more than {MAX_DEPTH} deep")
        if self._take("["):
            return Node(Line(number, "[...]"), items=self._items(depth))
        if self._take("{"):
            return Node(Line(number, "{...}"), members=self._members(depth))
        value, self._position = _PLAIN_VALUES.raw_decode(self._text, self._position)
        return Node(Line(number, value if isinstance(value, str) else json.dumps(value)))

    def _items(self, depth: int) -> list[Node]:
        items: list[Node] = []
        while not self._take("]"):
            if items:
                self._expect(",")
            items.append(self._value(depth + 1))
        return items

    def _members(self, depth: int) -> list[tuple[str, Node]]:
        members: list[tuple[str, Node]] = []
        while not self._take("}"):
            if members:
                self._expect(",")
            if not self._comes_next('"'):
                raise self._error("Expecting property name enclosed in double quotes")
            key = self._value(depth + 1).line.text
            self._expect(":")
            members.append((key, self._value(depth + 1)))
        return members

    def _comes_next(self, marks: str | tuple[str, ...]) -> bool:
        self._skip(_SPACE)
        return self._text.startswith(marks, self._position)

    def _take(self, mark: str) -> bool:
        """Move past the mark if it comes next, and return whether it did."""
        if not self._comes_next(mark):
            return False
        self._position += 1
        return True

    def _expect(self, mark: str) -> None:
        if not self._take(mark):
            raise self._error(f"Expecting {mark!r} delimiter")

    def _skip(self, pattern: re.Pattern[str]) -> None:
        skipped = pattern.match(self._text, self._position)
        if skipped:
            self._line_number += skipped[0].count("\n")
            self._position = skipped.end()

    def _error(self, cause: str) -> json.JSONDecodeError:
        return json.JSONDecodeError(cause, self._text, self._position)


def _one_world(values: list[Node]) -> Node:
    """Return the node of the file's world. Values that follow one another are the rows of a grid."""
    root = values[0] if len(values) == 1 else Node(values[0].line, items=values)
    items = root.items or []
    if not any(item.members for item in items):
        return root
    if len(items) > 1:  # each object in a list is a world
        raise items[1].line.error(f"a second world starts here; {ONE_WORLD}")
    return items[0]


def _named_values(name: str, node: Node) -> Iterator[tuple[str, Node]]:
    """Yield each value that is no object, with a name made of its keys.

    The key "pitPositions" gives the name "pit", and so does "pos" inside "pit".
    """
    if node.members is None:
        yield name, node
        return
    for key, value in node.members:
        spaced_key = re.sub("(?<=[a-z])(?=[A-Z])", " ", key).lower()
        words = [word for word in re.findall("[a-z]+", spaced_key) if not _FILLER.fullmatch(word)]
        if things_in(name):
            words.insert(0, name)
        yield from _named_values(" ".join(words), value)


def _is_grid(name: str, node: Node) -> bool:
    """Whether a value is lists of cells under any key, or lines of text under a key such as "map"."""
    rows = node.items or []
    if all(row.items is None for row in rows):
        return not name and any(not is_number(row.line.text) for row in rows)
    return any(things_in(_cell_text(cell)) for row in rows for cell in row.items or ())


def _cell_text(cell: Node) -> str:
    """Return the words of a cell, which is one value or a list of them, or "-" if it has none."""
    parts = [cell] if cell.items is None else cell.items
    return tidy_cell(" ".join(part.line.text for part in parts)) or "-"


def _statements_of(name: str, node: Node) -> list[Statement]:
    """Return a key and its value as statements. A key such as "description" gives none."""
    short_name = re.sub(".* (heading|direction|facing)$", "heading", name)
    statement = Statement(node.line, short_name, [], is_json=True)
    if node.items == [] or node.line.text == "null":
        return [statement._replace(values=["none"])] if statement.things else []
    if node.line.text not in ("false", "0"):
        refuse_unsupported([(node.line, name)])

    if node.items is None:
        # A bare number, as in "gold": 1000, is a count or a reward, unless it is half of a square.
        if re.search(r"\b(x|row)$", name) or (statement.things and not is_number(node.line.text)):
            raise node.line.error(f"expected a pair of numbers for {name[:30]!r}, such as [2, 3]")
        if name and statement.setting:
            return [statement._replace(values=node.line.words)]
        return []

    pairs = node.items if node.items[0].items else [node]
    statements = []
    for pair in pairs:
        values = [item.line.text for item in pair.items or ()]
        is_square = len(values) == 2 and all(map(is_number, values))
        # Under an unknown key a square may hold a thing, so it is passed on to be refused.
        if name and (statement.things or is_square):
            line = Line(pair.line.number, " ".join([name, *values]))
            statements.append(Statement(line, name, values, is_json=True))
    return statements


def _sizes_in_titles(titles: list[Line]) -> Iterator[Statement]:
    """Yield a statement for each title such as "Cave Size: 4x4" or "4"."""
    for line in titles:
        match = re.search(r"size[\s:=]*([0-9]+(\s*x\s*[0-9]+)?)", line.text.lower())
        if match:
            yield Statement(line, "size", [match[1]])
        elif is_size_line(line):
            yield Statement(line, "size", line.words)


def _read_grid(
    grid: list[Node], statements: list[Statement], titles: list[Line], orientation: Orientation | None
) -> Reading:
    if all(row.items is None for row in grid):
        rows = split_rows([row.line for row in grid], None)
    else:
        rows = [Row(row.line, [_cell_text(cell) for cell in row.items or ()]) for row in grid]
    check_cells(rows)
    refuse_several_grids(rows)
    read = partial(_combine, rows, statements, titles)
    if orientation and orientation.row_before_column:
        return read(orientation)

    # A grid of single marks is a picture. Lists for squares, or coordinates, show a program's own array.
    doubt = grid[0].line.error("the file does not say whether its first row is the top or the bottom")
    if any(statement.places_things for statement in statements):
        raise ask_for_orientation(doubt, BY_ROWS, read)
    if any(cell.items is not None for row in grid for cell in row.items or ()):
        raise ask_for_orientation(doubt, (TOP_DOWN, BOTTOM_UP), read)
    return read(TOP_DOWN)


def _combine(
    rows: list[Row], statements: list[Statement], titles: list[Line], orientation: Orientation
) -> Reading:
    """Read the grid, and add what only the other keys say. Where both place a thing, the grid counts."""
    draft = draft_of_rows(rows, orientation)
    stated = stated_board(statements, orientation)
    if stated and sorted(stated) != sorted(draft.board):  # programs give the two sides in either order
        raise rows[0].line.error(f"the size is {stated}, but the grid that starts here is {draft.board}")

    listed = Draft(draft.board, orientation)
    apply_statements(statements, listed)
    draft.heading = listed.heading
    draft.counts = listed.counts
    for thing, squares in listed.things.items():
        if not draft.things[thing]:
            draft.things[thing] = squares
        elif squares.keys() != draft.things[thing].keys():
            draft.warn(
                "positions that disagree with the grid",
                f"ignored the {thing} positions, which disagree with the grid",
            )
    for line in titles:
        for thing, count in re.findall(r"number of (wumpus|gold|pit)\w*\W+([0-9]{1,6})", line.text.lower()):
            draft.counts[thing] = int(count), line
    if not stated:
        warn_of_missing(draft)
    return draft.finish()
