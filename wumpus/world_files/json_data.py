"""Finding the grid and the placements in JSON, or in rows that are printed as Python's lists."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial

from wumpus.world_files.cells import Row, split_rows, tidy_cell
from wumpus.world_files.draft import Draft
from wumpus.world_files.grid import check_cells, draw, is_size_line, refuse_several_grids
from wumpus.world_files.json_nodes import Node, decode_values
from wumpus.world_files.layout import ONE_WORLD, Line, Reading, is_number
from wumpus.world_files.orientation import BY_ROWS, TOP_DOWN, Orientation, ask_for_orientation
from wumpus.world_files.placements import apply_statements, check_statements, read_unoriented, stated_board
from wumpus.world_files.statements import Statement
from wumpus.world_files.things import refuse_lacking, things_in

_FILLER = re.compile("pos|(position|location|coord|coordinate)s?|initial|world|map|grid|board|cave|matrix")


def parse_json(titles: list[Line], text: str, orientation: Orientation | None) -> Reading:
    """`text` has blank lines in place of the `titles` above it."""
    root = _one_world(decode_values(text))
    grids, statements = [], list(_sizes_in(titles))
    for name, node in _named_values("", root):
        if _is_grid(name, node):
            grids.append(node.items or [])
        else:
            statements += _statements(name, node)
    if len(grids) > 1:
        raise grids[1][0].line.fault(f"a second grid starts here; {ONE_WORLD}")
    check_statements(statements)
    if grids:
        return _read_grid(grids[0], statements, titles, orientation)
    if not any(each.places_things for each in statements):
        raise root.line.fault(
            "the JSON has no grid of letters or words, and no key such as 'wumpus' or 'pits'"
        )
    return read_unoriented(statements, orientation)


def _one_world(values: list[Node]) -> Node:
    """Values that follow one another are the rows of a grid, and objects in a list are worlds."""
    root = values[0] if len(values) == 1 else Node(values[0].line, items=values)
    worlds = [each for each in root.items or () if each.members]
    if worlds and root.items and len(root.items) > 1:
        raise root.items[1].line.fault(f"a second world starts here; {ONE_WORLD}")
    return worlds[0] if worlds else root


def _named_values(name: str, node: Node) -> Iterator[tuple[str, Node]]:
    """Each value that is no object, named by its keys. Both "pitPositions" and "pit": {"pos": are "pit"."""
    if node.members is None:
        yield name, node
    for key, value in node.members or ():
        words = re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", key).lower())
        outer = [name] if things_in(name) else []
        yield from _named_values(
            " ".join(outer + [word for word in words if not _FILLER.fullmatch(word)]), value
        )


def _is_grid(name: str, node: Node) -> bool:
    """Lists of cells under any key, or lines of text under a key such as "map"."""
    rows = node.items or []
    if all(row.items is None for row in rows):
        return not name and any(not is_number(row.line.text) for row in rows)
    cells = [cell for row in rows for cell in row.items or ()]
    return any(things_in(_cell(cell)) for cell in cells)


def _cell(node: Node) -> str:
    return (
        tidy_cell(" ".join(each.line.text for each in ([node] if node.items is None else node.items))) or "-"
    )


def _statements(name: str, node: Node) -> list[Statement]:
    """A key and its value, as the lines of a list of placements. Keys such as "description" give none."""
    statement = Statement(node.line, re.sub(".* (heading|direction|facing)$", "heading", name), [])
    if node.items == [] or node.line.text == "null":
        return [statement._replace(values=["none"])] if statement.things else []
    if node.line.text not in ("false", "0"):
        refuse_lacking([(node.line, name)])
    if node.items is None:
        # A bare number, as in "gold": 1000, is a count or a reward, unless it is half of a square.
        if re.search(r"\b(x|row)$", name) or (statement.things and not is_number(node.line.text)):
            raise node.line.fault(f"expected a pair of numbers for {name[:30]!r}, such as [2, 3]")
        return [statement._replace(values=node.line.words)] if name and statement.setting else []
    statements = []
    for pair in node.items if node.items[0].items else [node]:
        values = [each.line.text for each in pair.items or ()]
        # Under an unknown key a pair may be a thing, so it is passed on to be refused.
        if name and (statement.things or (len(values) == 2 and all(map(is_number, values)))):
            statements.append(Statement(Line(pair.line.number, " ".join([name, *values])), name, values))
    return statements


def _sizes_in(titles: list[Line]) -> Iterator[Statement]:
    for line in titles:
        if match := re.search(r"size[\s:=]*([0-9]+(\s*x\s*[0-9]+)?)", line.text.lower()):
            yield Statement(line, "size", [match[1]])
        elif is_size_line(line):
            yield Statement(line, "size", line.words)


def _read_grid(
    grid: list[Node], statements: list[Statement], titles: list[Line], orientation: Orientation | None
) -> Reading:
    if all(row.items is None for row in grid):
        rows = split_rows([row.line for row in grid], None)
    else:
        rows = [Row(row.line, [*map(_cell, row.items or ())]) for row in grid]
    check_cells(rows)
    refuse_several_grids(rows)
    read = partial(_combine, rows, statements, titles)
    if orientation and orientation.row_before_column:
        return read(orientation)
    # A grid of single marks is a picture. Lists for squares, or coordinates, show a program's own array.
    has_lists = any(cell.items is not None for row in grid for cell in row.items or ())
    has_coordinates = any(each.places_things for each in statements)
    if not (has_lists or has_coordinates):
        return read(TOP_DOWN)
    doubt = grid[0].line.fault("the file does not say whether its first row is the top or the bottom")
    raise ask_for_orientation(doubt, [each for each in BY_ROWS if has_coordinates or not each.origin], read)


def _combine(
    rows: list[Row], statements: list[Statement], titles: list[Line], orientation: Orientation
) -> Reading:
    """The grid, with what only the other keys say. Where both place a kind of thing, the grid counts."""
    draft = draw(rows, orientation)
    stated = stated_board(statements, orientation)
    if stated and sorted(stated) != sorted(draft.board):  # programs give the two sides in either order
        raise rows[0].line.fault(f"the size is {stated}, but the grid that starts here is {draft.board}")
    listed = Draft(draft.board, orientation)
    apply_statements(statements, listed)
    draft.heading, draft.counts = listed.heading, listed.counts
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
    return draft.finish(rows[-1].line)
