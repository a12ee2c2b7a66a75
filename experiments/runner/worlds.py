"""Worlds that the user brings, in place of random ones."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from experiments.results.settings import flag_for
from wumpus import Rules, World
from wumpus.board import Board
from wumpus.dealing import as_told, settled
from wumpus.mechanics import THINGS
from wumpus.settings import AMOUNTS
from wumpus.world_files.layout import Layout
from wumpus.world_files.read import parse_layout, read_layouts
from wumpus.world_files.write import keyword_lines

MAX_WORLDS = 1_000_000

Worlds = World | str | os.PathLike[str] | Iterable[World | str | os.PathLike[str]]

_NO_WORLDS = re.compile(r"[.~].*|.*~|readme(\..*)?|thumbs\.db|desktop\.ini", re.IGNORECASE)


class GivenWorld(NamedTuple):
    world: World
    path: str  # empty for one that came from no file
    orientation: str | None = None  # with which the file was read


def given_worlds(source: Worlds, orientation: str | None = None) -> tuple[GivenWorld, ...]:
    if isinstance(source, World):
        return (GivenWorld(source, ""),)
    if isinstance(source, str | os.PathLike):
        paths = _files_at(Path(source).expanduser())
        return tuple(
            GivenWorld(World(**layout._asdict()), str(path), orientation)
            for path, layout in zip(paths, read_layouts(paths, orientation), strict=True)
        )
    if not isinstance(source, Iterable):
        raise TypeError(f"worlds must be a World, a file, a folder or a list of those, not {source!r}")
    if worlds := tuple(given for each in source for given in given_worlds(each, orientation)):
        return worlds
    raise ValueError("the list of worlds is empty")


def _files_at(path: Path) -> list[Path]:
    """A folder's files come in the order of their names, with world_2 before world_10."""
    if not path.exists():
        raise ValueError(f"there is no world file or folder {path}")
    if not path.is_dir():
        return [path]
    files = world_files_in(path)
    if not 0 < len(files) <= MAX_WORLDS:
        raise ValueError(
            f"a folder of worlds holds from 1 to {MAX_WORLDS:,} files, and {path} has {len(files):,}"
        )
    return sorted(
        files, key=lambda file: (re.sub(r"\d+", lambda digits: digits[0].zfill(20), file.name), file.name)
    )


def world_files_in(folder: Path) -> list[Path]:
    return [each for each in folder.iterdir() if not each.is_dir() and not _NO_WORLDS.fullmatch(each.name)]


def rules_on(world: World, rules: Rules) -> Rules:
    """Each world is played on its own board."""
    return settled(rules, world.size, world.start)


def check_possible(given: GivenWorld, rules: Rules) -> None:
    """An agent that keeps a belief trusts its rules, so a world that they never deal would mislead it."""
    if misfits := list(_misfits(given.world, rules)):
        which = f"the world in {given.path}" if given.path else repr(given.world)
        reasons = " and ".join(reason for reason, _, _ in misfits)
        flags = shlex.join(word for _, name, value in misfits for word in flag_for(name, value))
        raise ValueError(f"the {rules.game} rules never deal {which}: {reasons}; to play it, add {flags}")


def check_size(rules: Rules) -> None:
    """The same for a board that is not among the hidden sizes."""
    for reason, name, value in _hidden_misfits(rules.board, rules) if rules.size else ():
        raise ValueError(f"{reason}; add {shlex.join(flag_for(name, value))}, or other sizes")


def _hidden_misfits(board: Board, rules: Rules) -> Iterator[tuple[str, str, Any]]:
    if rules.hide_size and board not in as_told(rules).boards:
        yield f"{board} is not among the sizes that the agent is told", "hide_size", False


def _misfits(world: World, rules: Rules) -> Iterator[tuple[str, str, Any]]:
    """What is wrong, and a setting and a value that would allow it."""
    yield from _hidden_misfits(board := Board.of(world.size), rules)
    things = dict(zip(THINGS, map(set, (world.pits, world.wumpuses, world.golds)), strict=True))
    for (thing, squares), (count, chance) in zip(things.items(), AMOUNTS.items(), strict=True):
        n, is_full = len(squares), len(squares) >= board.n_squares - 1
        if getattr(rules, count) not in (None, n):
            yield f"it has {n} {thing if n == 1 else count}, not {getattr(rules, count)}", count, n
        elif (getattr(rules, chance) == 0 and n) or (getattr(rules, chance) == 1 and not is_full):
            yield f"its {count} do not fit a {thing} probability of {getattr(rules, chance):g}", chance, 0.2
    if rules.pit_region != "anywhere" and not things["pit"] <= {*rules.mechanics.pit_squares(board)}:
        yield "a pit lies outside their region", "pit_region", "anywhere"
    if not rules.random_start and rules.start not in ("anywhere", world.start):
        yield f"it starts on {world.start}", "start", "anywhere"
    if not rules.random_start and world.heading.name.lower() != rules.heading:
        yield f"it starts facing {world.heading.name.lower()}", "heading", world.heading.name.lower()
    if world.start in world.golds and not rules.gold_may_be_on_start:
        yield "its gold is on the start", "gold_may_be_on_start", True
    if any(set.intersection(*map(things.__getitem__, pair.split("-"))) for pair in rules.apart):
        yield "things share a square that may not", "apart", ()


@lru_cache(maxsize=20_000)  # a class plays the same worlds many times
def world_text(world: World) -> str:
    """For a result row: its keyword lines, on one line."""
    return " / ".join(keyword_lines(Layout(**vars(world))))


def world_in(text: str) -> World:
    try:
        return World(**parse_layout(text.replace("/", "\n"), "the world column")._asdict())
    except ValueError as error:
        raise ValueError(f"the world column is damaged: {error}") from None
