"""A job: one agent, under one set of rules, for a number of trials."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from planners._registry import canonical_name, complete_options, make_agent
from wumpus import Agent, Rules
from wumpus._checks import true_or_false, whole_number
from wumpus._rules import checked_rules

MAX_TRIALS = 50_000_000

AgentSource = str | Callable[..., Agent]


@dataclass(frozen=True)
class Job:
    source: AgentSource
    name: str
    options: Mapping[str, Any]
    rules: Rules
    hide_fp: bool
    trials: int
    seed: int

    def new_agent(self) -> Agent:
        told = replace(self.rules, fp=None) if self.hide_fp else self.rules
        if isinstance(self.source, str):
            return make_agent(self.source, told, **self.options)
        agent = (
            self.source(told, **self.options) if _takes_rules(self.source) else self.source(**self.options)
        )
        if not isinstance(agent, Agent):
            raise TypeError(f"{self.name} gave {agent!r}, but an agent needs reset() and process(percept)")
        return agent


def new_job(
    source: AgentSource,
    options: Mapping[str, Any],
    rules: Rules | None,
    hide_fp: bool,
    trials: int,
    seed: int,
) -> Job:
    """Check a job's settings. A built-in agent's defaults are filled in, so that results record them."""
    rules = checked_rules(rules)
    if rules.fp is None:
        raise ValueError(
            "trials need the true fp in their rules; to keep it from the agent, use hide_fp=True"
        )
    if isinstance(source, str):
        source = name = canonical_name(source)
        options = complete_options(name, options)
    elif callable(source):
        name = getattr(source, "__name__", type(source).__name__)
    else:
        raise TypeError(f"the agent must be a name, a class, or a function of the rules, not {source!r}")
    trials = whole_number("trials", trials, 1, MAX_TRIALS)
    job = Job(source, name, options, rules, true_or_false("hide_fp", hide_fp), trials, seed)
    if isinstance(source, str):
        job.new_agent()  # quick, and it checks the options
    return job


def _takes_rules(source: Callable[..., Agent]) -> bool:
    parameters = inspect.signature(source).parameters.values()
    return any(each.kind not in (each.KEYWORD_ONLY, each.VAR_KEYWORD) for each in parameters)
