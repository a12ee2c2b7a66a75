"""Worlds that the user brings, in place of random ones."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from wumpus import Heading, Rules, World
from wumpus.board import HOME, Board
from wumpus.presets import PRESETS
from wumpus.world_files.layout import Layout
from wumpus.world_files.read import parse_layout
from wumpus.world_files.write import keyword_lines

MAX_WORLDS = 1_000_000

Worlds = World | str | os.PathLike[str] | Iterable[World | str | os.PathLike[str]]

_NO_WORLDS = re.compile(r"[.~].*|.*~|readme(\..*)?|thumbs\.db|desktop\.ini", re.IGNORECASE)


class GivenWorld(NamedTuple):
    world: World
    path: str  # empty for one that came from no file


def given_worlds(source: Worlds) -> tuple[GivenWorld, ...]:
    if isinstance(source, World):
        return (GivenWorld(source, ""),)
    if isinstance(source, str | os.PathLike):
        return tuple(GivenWorld(World.read(path), str(path)) for path in _files_at(Path(source).expanduser()))
    if not isinstance(source, Iterable):
        raise TypeError(f"worlds must be a World, a file, a folder or a list of those, not {source!r}")
    if worlds := tuple(given for each in source for given in given_worlds(each)):
        return worlds
    raise ValueError("the list of worlds is empty")


def _files_at(path: Path) -> list[Path]:
    """A folder's files come in the order of their names, with world_2 before world_10."""
    if not path.exists():
        raise ValueError(f"there is no world file or folder {path}")
    if not path.is_dir():
        return [path]
    files = [each for each in path.iterdir() if not each.is_dir() and not _NO_WORLDS.fullmatch(each.name)]
    if not 0 < len(files) <= MAX_WORLDS:
        raise ValueError(
            f"a folder of worlds holds from 1 to {MAX_WORLDS:,} files, and {path} has {len(files):,}"
        )
    return sorted(
        files, key=lambda file: (re.sub(r"\d+", lambda digits: digits[0].zfill(20), file.name), file.name)
    )


def rules_on(world: World, rules: Rules) -> Rules:
    """Each world is played on its own board."""
    return rules if rules.size == world.size else replace(rules, size=world.size)


def check_possible(given: GivenWorld, rules: Rules) -> None:
    """An agent trusts its rules, so a world that is impossible under them would mislead it."""
    if reason := _why_impossible(given.world, rules):
        which = f"the world in {given.path}" if given.path else repr(given.world)
        raise ValueError(f"the {rules.game} rules never deal {which}: {reason}")


def _why_impossible(world: World, rules: Rules) -> str | None:
    n_pits, room = len(world.pits), Board.of(world.size).n_squares - 1
    if rules.pits not in (None, n_pits):
        games = [game for game, preset in PRESETS.items() if "pit_probability" in preset.defaults]
        any_count = "--pit-probability 0.2" if rules.game in games else f"--rules {games[0]}"
        pits = "1 pit" if n_pits == 1 else f"{n_pits} pits"
        return f"it has {pits}, not {rules.pits}; use --pits {n_pits}, or for any number {any_count}"
    if (rules.pit_probability == 0 and n_pits > 0) or (rules.pit_probability == 1 and n_pits < room):
        return (
            f"its pits do not fit a pit probability of {rules.pit_probability:g}; use --pit-probability 0.2"
        )
    if (world.start, world.heading) != (HOME, Heading.EAST) and not rules.random_start:
        return f"it starts on {world.start} facing {world.heading.name.lower()}; use -a true"
    if world.gold == world.start and not rules.mechanics.gold_may_be_on_start:
        game = next(game for game, preset in PRESETS.items() if preset.mechanics.gold_may_be_on_start)
        return f"its gold is on the start; use --rules {game} --pits {n_pits}"
    return None


def world_text(world: World) -> str:
    """For a result row: its keyword lines, on one line."""
    return " / ".join(keyword_lines(Layout(**vars(world))))


def world_in(text: str) -> World:
    try:
        return World(**parse_layout(text.replace("/", "\n"), "the world column")._asdict())
    except ValueError as error:
        raise ValueError(f"the world column is damaged: {error}") from None
