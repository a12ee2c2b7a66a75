"""Writing a world, given as its `Scene`, in each of four formats.

A format that would lose a part of the world refuses it. Keyword lines hold any world.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

from wumpus.board import HOME
from wumpus.render.scene import Scene
from wumpus.support.files import atomic_write
from wumpus.terms import Heading, Square


def write_world(world: Scene, path: Path, format: str) -> None:
    """Save a world in one of the formats, replacing the file atomically."""
    text = file_text(world, format)
    with atomic_write(path) as file:
        file.write(text.encode())


def file_text(world: Scene, format: str) -> str:
    """Return the text of a world's file in the format "keywords", "numbers", "grid" or "dots"."""
    writer = _WRITERS.get(str(format).strip().lower())
    if writer is None:
        raise ValueError(f"there is no world format {format!r}; choose from {', '.join(_WRITERS)}")
    return "".join(f"{line}\n" for line in writer(world))


def _keyword_lines(world: Scene) -> list[str]:
    """Return lines such as "size 4" and "pit 3 1".

    A second side, `none`, the start and the heading are our additions to the format, written only if needed.
    """
    width, height = world.board
    lines = [f"size {width}" if width == height else f"size {width} {height}"]
    for thing, squares in ("wumpus", world.wumpuses), ("gold", world.golds):
        if not squares:
            lines.append(f"{thing} none")
        lines += [f"{thing} {x} {y}" for x, y in squares]
    lines += [f"pit {x} {y}" for x, y in world.pits]
    if world.square != HOME:
        x, y = world.square
        lines.append(f"start {x} {y}")
    if world.heading != Heading.EAST:
        lines.append(f"heading {world.heading.name.lower()}")
    return lines


def _number_lines(world: Scene) -> list[str]:
    if (world.square, world.heading) != (HOME, Heading.EAST):
        raise ValueError(
            "number lines cannot hold a start other than (1, 1) facing east; use format='keywords'"
        )
    if len(world.wumpuses) != 1 or len(world.golds) != 1:
        raise ValueError("number lines hold exactly one wumpus and one gold; use format='keywords'")
    width, height = world.board
    wumpus, gold, *pits = (f"{x - 1}\t{y - 1}" for x, y in (*world.wumpuses, *world.golds, *world.pits))
    return [f"{width}\t{height}", wumpus, gold, str(len(pits)), *pits]


def _grid_lines(world: Scene) -> list[str]:
    rows = _cells(world, percepts={})
    width = max(len(cell) for row in rows for cell in row)
    lines = [" ".join(cell.ljust(width) for cell in row).rstrip() for row in rows]
    if not world.wumpuses or not world.golds:  # the size shows that nothing was cut off
        lines.insert(0, f"size {world.board}")
    return lines


def _dotted_lines(world: Scene) -> list[str]:
    width, height = world.board
    if width != height:
        raise ValueError("a dotted grid holds only a square board; use format='grid'")
    percepts = world.percepts().items()
    breezy = [square for square, percept in percepts if percept.breeze]
    smelly = [square for square, percept in percepts if percept.stench]
    rows = _cells(world, percepts={"B": breezy, "S": smelly})
    return [str(width), *map(".".join, rows)]


def _cells(world: Scene, percepts: Mapping[str, Sequence[Square]]) -> list[list[str]]:
    """Return the letters on each square, from the top row down. `percepts` adds more letters."""
    if world.heading != Heading.EAST:
        raise ValueError("a grid cannot hold a heading other than east; use format='keywords'")
    width, height = world.board
    rows = [[""] * width for _ in range(height)]
    squares_of_letter = {"A": [world.square], "P": world.pits, "W": world.wumpuses, "G": world.golds}
    for letter, squares in {**squares_of_letter, **percepts}.items():
        for x, y in squares:
            rows[height - y][x - 1] += letter
    return [[cell or "-" for cell in row] for row in rows]


_WRITERS = {"keywords": _keyword_lines, "numbers": _number_lines, "grid": _grid_lines, "dots": _dotted_lines}
