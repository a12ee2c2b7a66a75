"""From the flags to the jobs of a sweep."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from experiments._run.job import AgentSource, Job, sources_of
from experiments._run.user_agents import UserAgent
from planners._registry import AGENTS, complete_options
from wumpus import Rules


def agent_specs(text: str) -> list[str]:
    """Split at commas, unless the whole is a path that has one in it."""
    is_path = Path(text).exists() or Path(text.rpartition(":")[0]).is_file()
    return [text] if is_path else list(dict.fromkeys(spec.strip() for spec in text.strip(" ,").split(",")))


def jobs_from(args: argparse.Namespace, seed: int) -> list[Job]:
    """Every agent at every fp, in the order given."""
    sources = list(dict.fromkeys(source for spec in agent_specs(args.agent) for source in sources_of(spec)))
    names = [each.name if isinstance(each, UserAgent) else each for each in sources]
    if twice := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"two agents are called {twice[0]}; rename one of the files")
    all_rules = [
        Rules(fp, args.size, max_steps=args.max_steps, random_start=args.random_start) for fp in args.fp
    ]
    shared = args.hide_fp, args.reference_seed, args.keep_going, args.time_limit
    return [
        Job(source, rules, args.trials, seed, options, *shared)
        for source, options in zip(sources, _share_out(args.options, sources), strict=True)
        for rules in all_rules
    ]


def _share_out(options: Sequence[tuple[str, Any]], sources: Sequence[AgentSource]) -> list[dict[str, Any]]:
    """An option goes to the built-in agents that have it, or else to users' agents. AGENT.KEY is for one."""
    shares: list[dict[str, Any]] = [{} for _ in sources]
    for key, value in options:
        scope, _, name = key.rpartition(".")
        in_scope = [i for i, source in enumerate(sources) if not scope or scope in _aliases(source)]
        if not in_scope:
            raise ValueError(f"--set {key} is for an agent {scope!r}, and --agent names no such agent")
        takers = (
            [i for i in in_scope if sources[i] in AGENTS and name in complete_options(str(sources[i]), {})]
            or [i for i in in_scope if isinstance(sources[i], UserAgent)]
            or in_scope  # which will say that they have no such option
        )
        for i in takers:
            shares[i][name] = value
    return shares


def _aliases(source: AgentSource) -> tuple[object, ...]:
    if isinstance(source, UserAgent):
        return source.name, source.attribute, Path(source.location).name, Path(source.location).stem
    return (source,)
