"""From the flags to the jobs of a sweep."""

from __future__ import annotations

import argparse
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from experiments.runner.job import Job, all_sources, n_trials
from experiments.runner.worlds import GivenWorld, given_worlds
from experiments.submissions.agent_loading import PROGRAM_PREFIX
from experiments.sweeps import RULE_PREFIX, grid
from wumpus import Rules
from wumpus.board import Board
from wumpus.presets import DEFAULT_GAME, GAMES
from wumpus.rules import SETTINGS


def agent_specs(text: str) -> list[str]:
    """Split at commas, but for those inside the path of a file or folder, or quoted in a command."""
    pieces, specs = text.split(","), []
    while pieces:
        n = next((n for n in range(len(pieces), 1, -1) if _is_path(",".join(pieces[:n]).strip())), 1)
        while (
            pieces[0].strip().startswith(PROGRAM_PREFIX)
            and n < len(pieces)
            and _has_open_quote(",".join(pieces[:n]))
        ):
            n += 1
        specs.append(",".join(pieces[:n]).strip())
        pieces = pieces[n:]
    return list(dict.fromkeys(filter(None, specs))) or [text]


def _has_open_quote(text: str) -> bool:
    return any(text.count(quote) % 2 for quote in "'\"")


def _is_path(spec: str) -> bool:
    """A file, a folder, or FILE:Name."""
    location, _, attribute = spec.rpartition(":")
    paths = [spec.removeprefix(PROGRAM_PREFIX)] + [location] * bool(location and attribute.isidentifier())
    return any(os.path.exists(Path(each).expanduser()) for each in paths)  # noqa: PTH110  (a long name is no error)


def jobs_from(args: argparse.Namespace, seed: int) -> list[Job]:
    """Every agent with each of its swept options, under each of the swept rules, at every fp."""
    sources, worlds, sweep = all_sources(agent_specs(args.agent)), worlds_from(args), dict[str, Any]()
    for key, values in [*args.sweep, *[(f"{RULE_PREFIX}fp", args.fp)] * bool(args.fp)]:
        if sweep.setdefault(key, values) is not values:
            raise ValueError(
                f"{key.removeprefix(RULE_PREFIX)} is swept twice; list all its values in one place"
            )

    def rules_with(swept: dict[str, Any]) -> Rules:
        game, fp = swept.pop("game", args.game), swept.pop("fp", None)
        return rules_from(
            argparse.Namespace(**vars(args) | {"game": game, "rule": [*args.rule, *swept.items()]}),
            fp,
            worlds,
        )

    trials = n_trials(args.trials, worlds, args.tries)
    in_common = "hide_fp", "reference_seed", "keep_going", "time_limit", "memory_limit", "tries", "timing"
    shared = {name: getattr(args, name) for name in in_common}
    return [
        Job(source, rules, trials, seed, options, worlds=worlds, **shared)
        for source, options, rules in grid(sources, args.options, sweep, rules_with)
    ]


def single_job(args: argparse.Namespace, trials: int, seed: int, worlds: tuple[GivenWorld, ...] = ()) -> Job:
    """For a command that takes one agent."""
    sources = all_sources(agent_specs(args.agent))
    if len(sources) > 1:
        raise ValueError(f"this takes one agent, and {args.agent} stands for {len(sources)}")
    ((source, options, rules),) = grid(sources, args.options, {}, lambda _: rules_from(args, args.fp, worlds))
    return Job(source, rules, trials, seed, options, args.hide_fp, worlds=worlds)


def worlds_from(args: argparse.Namespace) -> tuple[GivenWorld, ...]:
    if args.orientation and not args.world:
        raise ValueError("--orientation says how to read a map, so it needs --world")
    return given_worlds(args.world, args.orientation) if args.world else ()


def rules_from(args: argparse.Namespace, fp: float | None, worlds: Sequence[GivenWorld] = ()) -> Rules:
    """The game that --rules names, with the changes that the other flags make."""
    if args.pits is not None and args.pit_probability is not None:
        raise ValueError("give --pits or --pit-probability, not both")
    flagged = {name: getattr(args, name) for name in SETTINGS if name not in ("game", "fp")} | {"fp": fp}
    settings: dict[str, Any] = {name: value for name, value in flagged.items() if value is not None}
    for name, value in args.rule:
        if name == "game":
            raise ValueError("name the game with --rules")
        if settings.setdefault(name, value) != value:
            raise ValueError(f"the rule {name} is given twice, with different values")
    for world, path, _ in worlds if settings.get("size") else ():
        if (board := Board.of(world.size)) != (size := Board.of(settings["size"])):
            raise ValueError(f"the world in {path} is {board}, not {size}; leave out --size")
    return _game(args.game).replace(**settings | ({"size": worlds[0].world.size} if worlds else {}))


def _game(name: str | None) -> Rules:
    if name is None or name.strip().lower() in GAMES:
        return Rules.named((name or DEFAULT_GAME).strip().lower())
    if not os.path.exists(Path(name).expanduser()):  # noqa: PTH110
        raise ValueError(f"--rules takes one of {', '.join(GAMES)} or a file, and there is no file {name}")
    return Rules.read(name)
