"""The configurations of a study: each agent, with each combination of its options, under each of the rules.

A sweep lists the values of some keys. A key is an option ("depth"), one agent's option ("uba.depth"), or a
setting of the rules ("rule.fp"). An agent is not played again for the values of an option that it lacks.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

from experiments.runner.job import AgentSource, name_of
from experiments.submissions.user_agent import UserAgent
from planners.registry import AGENTS
from wumpus import Rules
from wumpus.rules import MECHANICS, SETTINGS

MAX_CONFIGURATIONS = 400
RULE_PREFIX = "rule."

_MAX_LISTED_VALUES = 1000 * MAX_CONFIGURATIONS  # of one key, repeats included

Options = Sequence[tuple[str, Any]]  # keys and values; a key may repeat
Sweep = Mapping[str, Sequence[Any]]  # the values of each key
RulesWith = Callable[[dict[str, Any]], Rules]  # from one value of each swept setting to the rules


class _SweptValues(list[Any]):
    """The values of a swept option, as against one value that is a list."""


def grid(
    sources: Sequence[AgentSource], options: Options, sweep: Sweep, rules_with: RulesWith
) -> Iterator[tuple[AgentSource, dict[str, Any], Rules]]:
    """Yield the agent, the options and the rules of each configuration. The rules vary fastest."""
    swept_settings: dict[str, list[Any]] = {}
    all_options = list(options)
    for key, values in sweep.items():
        if key.startswith(RULE_PREFIX):
            swept_settings[key.removeprefix(RULE_PREFIX)] = _distinct(key, values)
        else:
            all_options.append((key, _SweptValues(_distinct(key, values))))
    values_by_agent = [_values_to_try(own) for own in _options_by_agent(all_options, sources)]

    size = _n_combinations(swept_settings) * sum(map(_n_combinations, values_by_agent))
    sweeps_only_fp = sweep.keys() <= {f"{RULE_PREFIX}fp"}  # so a large class may play at several
    if size > MAX_CONFIGURATIONS and not sweeps_only_fp:
        raise ValueError(f"this sweep has {size:,} configurations, and the limit is {MAX_CONFIGURATIONS}")

    all_rules = dict.fromkeys(rules_with(settings) for settings in _combinations(swept_settings))
    for source, option_values in zip(sources, values_by_agent, strict=True):
        for chosen, rules in product(_combinations(option_values), all_rules):
            yield source, chosen, rules


def _distinct(key: str, values: Sequence[Any]) -> list[Any]:
    """A key's values without repeats, each at the place where it is last listed. 1 repeats 1.0."""
    is_list = hasattr(values, "__len__") and not isinstance(values, str)
    if not (is_list and 0 < len(values) <= _MAX_LISTED_VALUES):
        raise ValueError(
            f"the sweep of {key} needs a list of up to {MAX_CONFIGURATIONS} values, not {values!r:.60}"
        )
    distinct: dict[str, Any] = {}
    for listed in values:
        value = listed.item() if hasattr(listed, "item") else listed  # from a numpy array
        text = repr(float(value) if type(value) is int else value)
        distinct[text] = distinct.pop(text, value)
    return list(distinct.values())


def _values_to_try(options: Mapping[str, Any]) -> dict[str, list[Any]]:
    """A list of values for each of an agent's options, whether it is swept or not."""
    return {name: value if isinstance(value, _SweptValues) else [value] for name, value in options.items()}


def _n_combinations(values: Sweep) -> int:
    return math.prod(map(len, values.values()))


def _combinations(values: Sweep) -> list[dict[str, Any]]:
    return [dict(zip(values, chosen, strict=True)) for chosen in product(*values.values())]


def _options_by_agent(options: Options, sources: Sequence[AgentSource]) -> list[dict[str, Any]]:
    """Each agent's own options. AGENT.KEY overrides a plain KEY."""
    plain: list[dict[str, Any]] = [{} for _ in sources]
    scoped: list[dict[str, Any]] = [{} for _ in sources]
    for key, value in options:
        scope, _, name = key.rpartition(".")
        for index in _receivers(key, sources):
            own = scoped[index] if scope else plain[index]
            earlier = own.get(name, value)
            if earlier is not value and earlier != value:
                raise ValueError(f"this gives {key} twice; to try several values, use only --sweep {key}=A,B")
            own[name] = value
    return [general | special for general, special in zip(plain, scoped, strict=True)]


def _receivers(key: str, sources: Sequence[AgentSource]) -> list[int]:
    """The indices of the agents that get an option: the built-in ones that have it, or else the users'."""
    scope, _, name = key.rpartition(".")
    in_scope = {i: source for i, source in enumerate(sources) if not scope or scope in _aliases(source)}
    if not in_scope:
        raise ValueError(f"{key} is for an agent {scope!r}, and --agent names no such agent")
    built_in = {i: AGENTS[source] for i, source in in_scope.items() if isinstance(source, str)}
    if having_it := [i for i, agent in built_in.items() if name in agent.defaults]:
        return having_it
    if users := [i for i in in_scope if i not in built_in]:
        return users
    if key in SETTINGS or key in MECHANICS:
        raise ValueError(f"{key} is a rule, not an option: set it with --rule, or sweep {RULE_PREFIX}{key}")
    return list(in_scope)  # they will say that they have no such option


def _aliases(source: AgentSource) -> list[str]:
    """What AGENT may be in a key AGENT.KEY for this agent."""
    if isinstance(source, UserAgent):
        location = Path(source.location)
        return [source.name, source.attribute, location.name, location.stem]
    return [name_of(source)]
