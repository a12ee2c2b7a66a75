"""Writing each format."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from wumpus.board import HOME, Board
from wumpus.render.scene import Scene
from wumpus.rules import Rules
from wumpus.support.files import atomic_write
from wumpus.terms import Heading, Square
from wumpus.world_files.layout import Layout


def keyword_lines(world: Layout) -> list[str]:
    """The two-sided size, `none`, the start and the heading are our additions, written only where needed."""
    sides = (world.size,) if isinstance(world.size, int) else world.size
    lines = [" ".join(["size", *map(str, sides)])]
    for thing, squares in ("wumpus", world.wumpuses), ("gold", world.golds):
        lines += [f"{thing} {x} {y}" for x, y in squares] or [f"{thing} none"]
    lines += [f"pit {x} {y}" for x, y in world.pits]
    lines += [f"start {x} {y}" for x, y in [world.start] if world.start != HOME]
    return lines + [f"heading {world.heading.name.lower()}"] * (world.heading != Heading.EAST)


def _number_lines(world: Layout) -> list[str]:
    if (world.start, world.heading) != (HOME, Heading.EAST):
        raise ValueError(
            "number lines cannot hold a start other than (1, 1) facing east; use format='keywords'"
        )
    if (len(world.wumpuses), len(world.golds)) != (1, 1):
        raise ValueError("number lines hold exactly one wumpus and one gold; use format='keywords'")
    wumpus, gold, *pits = (f"{x - 1}\t{y - 1}" for x, y in (*world.wumpuses, *world.golds, *world.pits))
    return ["\t".join(map(str, Board.of(world.size))), wumpus, gold, str(len(pits)), *pits]


def _cells(world: Layout, **percepts: Sequence[Square]) -> list[list[str]]:
    """The letters on each square, from the top row down."""
    if world.heading != Heading.EAST:
        raise ValueError("a grid cannot hold a heading other than east; use format='keywords'")
    if not (world.wumpuses and world.golds):
        raise ValueError("a grid cannot say that there is no wumpus or no gold; use format='keywords'")
    board = Board.of(world.size)
    rows = [[""] * board.width for _ in range(board.height)]
    things = {"A": [world.start], "P": world.pits, "W": world.wumpuses, "G": world.golds}
    for letter, squares in (things | percepts).items():
        for x, y in squares:
            rows[-y][x - 1] += letter
    return [[cell or "-" for cell in row] for row in rows]


def _grid_lines(world: Layout) -> list[str]:
    rows = _cells(world)
    width = max(len(cell) for row in rows for cell in row)
    return [" ".join(cell.ljust(width) for cell in row).rstrip() for row in rows]


def _dotted_lines(world: Layout) -> list[str]:
    if not isinstance(world.size, int):
        raise ValueError("a dotted grid holds only a square board; use format='grid'")
    scene = Scene(Rules(size=world.size), world.pits, world.wumpuses, world.golds, world.start, world.heading)
    felt = scene.percepts()
    rows = _cells(world, B=[at for at in felt if felt[at].breeze], S=[at for at in felt if felt[at].stench])
    return [str(world.size), *map(".".join, rows)]


_WRITERS = {"keywords": keyword_lines, "numbers": _number_lines, "grid": _grid_lines, "dots": _dotted_lines}


def layout_text(world: Layout, format: str) -> str:
    writer = _WRITERS.get(str(format).strip().lower())
    if writer is None:
        raise ValueError(f"there is no world format {format!r}; choose from {', '.join(_WRITERS)}")
    return "".join(f"{line}\n" for line in writer(world))


def write_layout(world: Layout, path: Path, format: str) -> None:
    text = layout_text(world, format)
    try:
        with atomic_write(path) as file:
            file.write(text.encode())
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None  # and not the draft's name
