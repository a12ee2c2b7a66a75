"""Worlds that the user brings, in place of random ones.

A world file records no rules, so it may hold a world that the user's rules would never produce, such as three
pits where they say two. An agent that keeps a belief trusts its rules, and would be misled. `check_possible`
refuses such a world, and names the flags under which it can be played.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from experiments.runner.flags import flag_for
from wumpus import Rules, World
from wumpus.board import Board
from wumpus.rules import THINGS
from wumpus.settings import AMOUNTS
from wumpus.support.text import command_line
from wumpus.trial_rules import as_told, settled
from wumpus.world_files.read import parse_world, read_worlds
from wumpus.world_files.write import file_text

MAX_WORLDS = 1_000_000

Worlds = World | str | os.PathLike[str] | Iterable[World | str | os.PathLike[str]]

_NO_WORLD_FILES = re.compile(r"[.~].*|.*~|readme(\..*)?|thumbs\.db|desktop\.ini", re.IGNORECASE)


class GivenWorld(NamedTuple):
    """A world, and how to read it again."""

    world: World
    path: str  # empty for one that came from no file
    orientation: str | None = None


def given_worlds(source: Worlds, orientation: str | None = None) -> tuple[GivenWorld, ...]:
    """The worlds that a World, a file, a folder or a list of those stands for, in order."""
    if isinstance(source, World):
        return (GivenWorld(source, ""),)
    if isinstance(source, str | os.PathLike):
        paths = _files_at(Path(source).expanduser())
        return tuple(
            GivenWorld(World(**arguments), str(path), orientation)
            for path, arguments in zip(paths, read_worlds(paths, orientation), strict=True)
        )
    if not isinstance(source, Iterable):
        raise TypeError(f"worlds must be a World, a file, a folder or a list of those, not {source!r}")
    worlds = tuple(given for item in source for given in given_worlds(item, orientation))
    if not worlds:
        raise ValueError("the list of worlds is empty")
    return worlds


def world_files_in(folder: Path) -> list[Path]:
    """The files of a folder that are taken for worlds: all but hidden ones, backups and a README."""
    return [
        path for path in folder.iterdir() if not path.is_dir() and not _NO_WORLD_FILES.fullmatch(path.name)
    ]


def _files_at(path: Path) -> list[Path]:
    """A file, or a folder's world files in the order of their names."""
    if not path.exists():
        raise ValueError(f"there is no world file or folder {path}")
    if not path.is_dir():
        return [path]
    files = world_files_in(path)
    if not 0 < len(files) <= MAX_WORLDS:
        raise ValueError(
            f"a folder of worlds holds from 1 to {MAX_WORLDS:,} files, and {path} has {len(files):,}"
        )
    return sorted(files, key=_natural_order)


def _natural_order(path: Path) -> tuple[str, str]:
    """A sort key by which world_2 comes before world_10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name), path.name


def rules_on(world: World, rules: Rules) -> Rules:
    """The rules for a game in this world, which is played on its own board."""
    return settled(rules, world.size, world.start)


# Whether the rules allow a world


class _Misfit(NamedTuple):
    """Why the rules never produce a world, and a setting's value with which they would."""

    reason: str
    setting: str
    value: Any


def check_possible(given: GivenWorld, rules: Rules) -> None:
    """Raise a ValueError if the rules never produce this world."""
    misfits = list(_misfits(given.world, rules))
    if misfits:
        which = f"the world in {given.path}" if given.path else repr(given.world)
        reasons = " and ".join(misfit.reason for misfit in misfits)
        flags = command_line([word for misfit in misfits for word in flag_for(misfit.setting, misfit.value)])
        raise ValueError(f"the {rules.game} rules never deal {which}: {reasons}; to play it, add {flags}")


def check_told_size(rules: Rules) -> None:
    """Raise a ValueError if the rules hide their size, and it is none of those that the agent is told."""
    if rules.size and (misfit := _size_misfit(rules.board, rules)):
        flag = command_line(flag_for(misfit.setting, misfit.value))
        raise ValueError(f"{misfit.reason}; add {flag}, or other sizes")


def _size_misfit(board: Board, rules: Rules) -> _Misfit | None:
    if rules.hide_size and board not in as_told(rules).boards:
        return _Misfit(f"{board} is not among the sizes that the agent is told", "hide_size", False)
    return None


def _misfits(world: World, rules: Rules) -> Iterator[_Misfit]:
    board = Board.of(world.size)
    if misfit := _size_misfit(board, rules):
        yield misfit

    squares_of = {"pit": set(world.pits), "wumpus": set(world.wumpuses), "gold": set(world.golds)}
    for thing, (count_setting, probability_setting) in zip(THINGS, AMOUNTS.items(), strict=True):
        n = len(squares_of[thing])
        count, probability = rules.amount(thing)
        if count is not None and count != n:
            yield _Misfit(f"it has {n} {thing if n == 1 else count_setting}, not {count}", count_setting, n)
        elif (probability == 0 and n > 0) or (probability == 1 and n < board.n_squares - 1):
            reason = f"its {count_setting} do not fit a {thing} probability of {probability:g}"
            yield _Misfit(reason, probability_setting, 0.2)

    if rules.pit_region != "anywhere" and squares_of["pit"] - {*rules.squares_for("pit", board, world.start)}:
        yield _Misfit("a pit lies outside their region", "pit_region", "anywhere")
    if not rules.random_start:
        heading = world.heading.name.lower()
        if rules.start not in ("anywhere", world.start):
            yield _Misfit(f"it starts on {world.start}", "start", "anywhere")
        if rules.heading != heading:
            yield _Misfit(f"it starts facing {heading}", "heading", heading)
    if world.start in world.golds and not rules.may_lie_on_start("gold"):
        yield _Misfit("its gold is on the start", "gold_may_be_on_start", True)
    pairs_kept_apart = [pair.split("-") for pair in rules.apart]
    if any(squares_of[one] & squares_of[other] for one, other in pairs_kept_apart):
        yield _Misfit("things share a square that may not", "apart", ())


# A world in a result row


@lru_cache(maxsize=20_000)  # a class plays the same worlds many times
def world_text(world: World) -> str:
    """A world's keyword lines on one line, as the world column holds them."""
    return " / ".join(file_text(world.scene(), "keywords").splitlines())


def world_in(text: str) -> World:
    """The world in a cell of the world column."""
    try:
        return World(**parse_world(text.replace("/", "\n"), "the world column"))
    except ValueError as error:
        raise ValueError(f"the world column is damaged: {error}") from None
