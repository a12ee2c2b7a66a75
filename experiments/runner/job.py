"""A job: one agent, under one set of rules, for a number of trials."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from experiments.runner.agent_loading import UserAgent, build_agent, user_agents
from experiments.runner.seeds import reference_world, trial_game, trial_rules
from experiments.runner.worlds import GivenWorld, check_possible, check_size, rules_on
from planners import LanguageModel, Planner
from planners.registry import AGENTS, NEVER_TOLD_FP, complete_options, keeps_belief, make_agent
from wumpus import Agent, Game, Rules, World
from wumpus.dealing import all_settled, as_told, settings_that_deal
from wumpus.rules import checked_rules
from wumpus.support.checks import positive_number, true_or_false, whole_number

DEFAULT_TRIALS = 1000
MAX_TRIALS = 50_000_000

AgentSource = str | UserAgent | Callable[..., Agent | Planner]  # the text is a built-in agent's name


@dataclass(frozen=True)
class Job:
    """Creating one checks it, and fills in a built-in agent's default options so that results record them."""

    source: AgentSource
    rules: Rules
    trials: int
    seed: int
    options: Mapping[str, Any] = field(default_factory=dict)
    hide_fp: bool = False
    reference_seed: int | None = None  # play the reference simulator's worlds, from this seed on
    keep_going: bool = False
    time_limit: float | None = None  # seconds for each trial
    worlds: tuple[GivenWorld, ...] = ()  # play these in turn, each on its own board
    memory_limit: float | None = None  # megabytes for a user's agent
    model: LanguageModel | None = None  # lba's, once it is shared

    def __post_init__(self) -> None:
        plain: dict[str, Any] = {
            "rules": checked_rules(self.rules),
            "trials": whole_number("trials", self.trials, 1, MAX_TRIALS),
            "hide_fp": true_or_false("hide_fp", self.hide_fp),
            "keep_going": true_or_false("keep_going", self.keep_going),
        }
        if self.worlds and self.rules.size is None:
            plain["rules"] = self.rules.replace(size=self.worlds[0].world.size)
        for name in "time_limit", "memory_limit":
            if (limit := getattr(self, name)) is not None:
                plain[name] = positive_number(name, limit)
        if isinstance(self.source, str):
            plain["options"] = complete_options(self.source, self.options)
            plain["hide_fp"] |= self.source in NEVER_TOLD_FP
        for name, value in plain.items():
            object.__setattr__(self, name, value)
        if self.rules.fp is None:
            raise ValueError(
                "trials need the true fp in their rules; to keep it from the agent, use hide_fp=True"
            )
        if self.reference_seed is not None:
            usual = Rules(size=self.rules.size or 4, random_start=self.rules.random_start)
            if self.worlds or settings_that_deal(self.rules) != settings_that_deal(usual):
                raise ValueError(
                    "-r plays the reference's worlds, so it goes only with the standard game and its two pits"
                )
            reference_world(self.rules, self.reference_seed)
        self._check_worlds()
        for rules in dict.fromkeys(map(as_told, self.all_rules)) if isinstance(self.source, str) else ():
            self.new_agent(rules)  # quick, and it checks the options

    def _check_worlds(self) -> None:
        """A user's agent may keep a belief of its own, or none, so for it a doubtful world is a warning."""
        if isinstance(self.source, str) and not keeps_belief(self.source, self.options):
            return
        try:
            for given in self.worlds:
                check_possible(given, self.rules)
            check_size(self.rules)
        except ValueError as error:
            if isinstance(self.source, str):
                raise
            warnings.warn(f"an agent that trusts its rules will be misled, since {error}", stacklevel=5)

    @cached_property
    def all_rules(self) -> list[Rules]:
        """One for each size of board, and for each start that an agent may be told."""
        return list(dict.fromkeys(rules_on(given.world, self.rules) for given in self.worlds)) or all_settled(
            self.rules
        )

    def given_world(self, trial: int) -> GivenWorld:
        return self.worlds[trial % len(self.worlds)]

    def chosen_world(self, trial: int) -> World | None:
        """None if the trial's world is sampled from the seed."""
        if self.reference_seed is not None:
            return reference_world(self.rules, self.reference_seed + trial)
        return self.given_world(trial).world if self.worlds else None

    def rules_of(self, trial: int) -> Rules:
        if self.worlds:
            return rules_on(self.given_world(trial).world, self.rules)
        return trial_rules(self.rules, self.seed, trial)

    def game(self, trial: int) -> Game:
        return trial_game(self.rules_of(trial), self.seed, trial, world=self.chosen_world(trial))

    @property
    def name(self) -> str:
        if isinstance(self.source, str | UserAgent):
            return self.source if isinstance(self.source, str) else self.source.name
        return getattr(self.source, "__name__", type(self.source).__name__)

    def new_agent(self, rules: Rules) -> Agent:
        told = as_told(rules, self.hide_fp)
        if isinstance(self.source, str):
            shared = {"model": self.model} if self.model else {}
            return make_agent(self.source, told, **{**self.options, **shared})
        build = self.source.load() if isinstance(self.source, UserAgent) else self.source
        return build_agent(build, told, self.options)


def sources_of(agent: object) -> list[AgentSource]:
    """The agents that a user means: one, or for a folder several."""
    if callable(agent):
        return [agent]
    if not isinstance(agent, str):
        raise TypeError(f"the agent must be a name, a class, or a function of the rules, not {agent!r}")
    if agent.strip().lower() in AGENTS:
        return [agent.strip().lower()]
    if found := user_agents(agent.strip()):
        return list(found)
    choices = f"{', '.join(AGENTS)}, FILE.py:Name, module:Name or a folder"
    raise ValueError(f"unknown agent {agent!r}; choose from {choices}")
