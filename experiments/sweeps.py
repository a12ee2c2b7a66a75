"""The grid of a study: each agent, with each combination of its options, under each of the rules."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

from experiments.runner.job import AgentSource, name_of
from experiments.submissions.agent_loading import UserAgent
from planners.registry import AGENTS, complete_options
from wumpus import Rules

MAX_CONFIGURATIONS = 400
RULE_PREFIX = "rule."

Options = Sequence[tuple[str, Any]]  # keys may repeat
Sweep = Mapping[str, Sequence[Any]]


def grid(
    sources: Sequence[AgentSource],
    options: Options,
    sweep: Sweep,
    rules_with: Callable[[dict[str, Any]], Rules],
) -> Iterator[tuple[AgentSource, dict[str, Any], Rules]]:
    """`rules_with` takes the swept settings. No agent is played again for an option that it lacks."""
    sweep = {key: _distinct(key, values) for key, values in sweep.items()}
    settings = {key.removeprefix(RULE_PREFIX): sweep[key] for key in sweep if key.startswith(RULE_PREFIX)}
    swept = [(key, _Swept(values)) for key, values in sweep.items() if not key.startswith(RULE_PREFIX)]
    by_agent = [
        {name: value if isinstance(value, _Swept) else [value] for name, value in own.items()}
        for own in _options_by_agent([*options, *swept], sources)
    ]
    n = _size(settings) * sum(map(_size, by_agent))
    if n > MAX_CONFIGURATIONS and sweep.keys() - {f"{RULE_PREFIX}fp"}:
        raise ValueError(f"this sweep has {n:,} configurations, and the limit is {MAX_CONFIGURATIONS}")
    all_rules = dict.fromkeys(map(rules_with, _combinations(settings)))
    for source, own in zip(sources, by_agent, strict=True):
        for chosen, rules in product(_combinations(own), all_rules):
            yield source, chosen, rules


class _Swept(list[Any]):
    """An option's values, as against one value that is a list."""


def _distinct(key: str, values: Sequence[Any]) -> list[Any]:
    if (
        isinstance(values, str)
        or not hasattr(values, "__len__")
        or not 0 < len(values) <= 1000 * MAX_CONFIGURATIONS
    ):
        raise ValueError(
            f"the sweep of {key} needs a list of up to {MAX_CONFIGURATIONS} values, not {values!r:.60}"
        )
    plain = [each.item() if hasattr(each, "item") else each for each in values]  # from a numpy array
    return list(
        {repr(float(each) if type(each) is int else each): each for each in reversed(plain)}.values()
    )[::-1]


def _size(values: Sweep) -> int:
    return math.prod(map(len, values.values()))


def _combinations(values: Sweep) -> list[dict[str, Any]]:
    return [dict(zip(values, chosen, strict=True)) for chosen in product(*values.values())]


def _options_by_agent(options: Options, sources: Sequence[AgentSource]) -> list[dict[str, Any]]:
    """An option goes to the built-in agents that have it, or else to users' agents. AGENT.KEY is for one."""
    by_agent: list[dict[str, Any]] = [{} for _ in sources]
    given: dict[tuple[int, bool, str], Any] = {}
    for key, value in sorted(options, key=lambda option: "." in option[0]):  # AGENT.KEY overrides KEY
        scope, _, name = key.rpartition(".")
        in_scope = [i for i, source in enumerate(sources) if not scope or scope in _aliases(source)]
        if not in_scope:
            raise ValueError(f"{key} is for an agent {scope!r}, and --agent names no such agent")
        receivers = (
            [i for i in in_scope if sources[i] in AGENTS and name in complete_options(str(sources[i]), {})]
            or [i for i in in_scope if not isinstance(sources[i], str)]
            or in_scope  # which will say that they have no such option
        )
        for i in receivers:
            if (earlier := given.setdefault((i, bool(scope), name), value)) is not value and earlier != value:
                raise ValueError(f"this gives {key} twice; to try several values, use only --sweep {key}=A,B")
            by_agent[i][name] = value
    return by_agent


def _aliases(source: AgentSource) -> tuple[object, ...]:
    if isinstance(source, UserAgent):
        return source.name, source.attribute, Path(source.location).name, Path(source.location).stem
    return (name_of(source),)
