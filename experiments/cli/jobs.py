"""From the flags to the jobs of a sweep."""

from __future__ import annotations

import argparse
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from experiments.runner.agent_loading import UserAgent
from experiments.runner.job import DEFAULT_TRIALS, AgentSource, Job, sources_of
from experiments.runner.worlds import GivenWorld, given_worlds
from planners.registry import AGENTS, complete_options
from wumpus import Rules
from wumpus.board import Board
from wumpus.presets import DEFAULT_GAME, GAMES
from wumpus.rules import SETTINGS


def agent_specs(text: str) -> list[str]:
    """Split at commas, but for those inside the path of a file or folder."""
    pieces, specs = text.split(","), []
    while pieces:
        n = next((n for n in range(len(pieces), 1, -1) if _is_path(",".join(pieces[:n]).strip())), 1)
        specs.append(",".join(pieces[:n]).strip())
        pieces = pieces[n:]
    return list(dict.fromkeys(filter(None, specs))) or [text]


def _is_path(spec: str) -> bool:
    """A file, a folder, or FILE:Name."""
    location, _, attribute = spec.rpartition(":")
    paths = [spec] + [location] * bool(location and attribute.isidentifier())
    return any(os.path.exists(Path(each).expanduser()) for each in paths)  # noqa: PTH110  (a long name is no error)


def jobs_from(args: argparse.Namespace, seed: int) -> list[Job]:
    """Every agent at every fp, in the order given."""
    sources = list(dict.fromkeys(source for spec in agent_specs(args.agent) for source in sources_of(spec)))
    names = [each.name if isinstance(each, UserAgent) else each for each in sources]
    if twice := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"two agents are called {twice[0]}; rename one of the files")
    worlds = worlds_from(args)
    all_rules = [rules_from(args, fp, worlds) for fp in args.fp or [None]]
    trials = (len(worlds) or DEFAULT_TRIALS) if args.trials is None else args.trials
    in_common = "hide_fp", "reference_seed", "keep_going", "time_limit", "memory_limit"
    shared = {name: getattr(args, name) for name in in_common}
    return [
        Job(source, rules, trials, seed, options, worlds=worlds, **shared)
        for source, options in zip(sources, _options_by_agent(args.options, sources), strict=True)
        for rules in all_rules
    ]


def worlds_from(args: argparse.Namespace) -> tuple[GivenWorld, ...]:
    if args.orientation and not args.world:
        raise ValueError("--orientation says how to read a map, so it needs --world")
    return given_worlds(args.world, args.orientation) if args.world else ()


def rules_from(args: argparse.Namespace, fp: float | None, worlds: Sequence[GivenWorld] = ()) -> Rules:
    """The game that --rules names, with the changes that the other flags make."""
    if args.pits is not None and args.pit_probability is not None:
        raise ValueError("give --pits or --pit-probability, not both")
    flagged = {name: getattr(args, name) for name in SETTINGS if name != "game"} | {"fp": fp}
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


def _options_by_agent(
    options: Sequence[tuple[str, Any]], sources: Sequence[AgentSource]
) -> list[dict[str, Any]]:
    """An option goes to the built-in agents that have it, or else to users' agents. AGENT.KEY is for one."""
    by_agent: list[dict[str, Any]] = [{} for _ in sources]
    given: dict[tuple[int, bool, str], Any] = {}
    for key, value in sorted(options, key=lambda option: "." in option[0]):  # AGENT.KEY overrides KEY
        scope, _, name = key.rpartition(".")
        in_scope = [i for i, source in enumerate(sources) if not scope or scope in _aliases(source)]
        if not in_scope:
            raise ValueError(f"--set {key} is for an agent {scope!r}, and --agent names no such agent")
        receivers = (
            [i for i in in_scope if sources[i] in AGENTS and name in complete_options(str(sources[i]), {})]
            or [i for i in in_scope if isinstance(sources[i], UserAgent)]
            or in_scope  # which will say that they have no such option
        )
        for i in receivers:
            if (earlier := given.setdefault((i, bool(scope), name), value)) is not value and earlier != value:
                raise ValueError(
                    f"--set gives {key} twice; a run takes one value of each option, "
                    "so make a run for each value and compare them"
                )
            by_agent[i][name] = value
    return by_agent


def _aliases(source: AgentSource) -> tuple[object, ...]:
    if isinstance(source, UserAgent):
        return source.name, source.attribute, Path(source.location).name, Path(source.location).stem
    return (source,)
