"""Writing each format."""

from __future__ import annotations

from pathlib import Path

from wumpus.board import HOME, Board
from wumpus.support.files import atomic_write
from wumpus.terms import Heading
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


def _grid_lines(world: Layout) -> list[str]:
    if world.heading != Heading.EAST:
        raise ValueError("a grid cannot hold a heading other than east; use format='keywords'")
    if not (world.wumpuses and world.golds):
        raise ValueError("a grid cannot say that there is no wumpus or no gold; use format='keywords'")
    board = Board.of(world.size)
    rows = [[""] * board.width for _ in range(board.height)]
    for letter, squares in (
        ("A", [world.start]),
        ("P", world.pits),
        ("W", world.wumpuses),
        ("G", world.golds),
    ):
        for x, y in squares:
            rows[-y][x - 1] += letter
    width = max(len(cell) for row in rows for cell in row)
    return [" ".join((cell or "-").ljust(width) for cell in row).rstrip() for row in rows]


_WRITERS = {"keywords": keyword_lines, "numbers": _number_lines, "grid": _grid_lines}


def write_layout(world: Layout, path: Path, format: str) -> None:
    writer = _WRITERS.get(str(format).strip().lower())
    if writer is None:
        raise ValueError(f"there is no world format {format!r}; choose from {', '.join(_WRITERS)}")
    text = "".join(f"{line}\n" for line in writer(world))
    try:
        with atomic_write(path) as file:
            file.write(text.encode())
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None  # and not the draft's name
