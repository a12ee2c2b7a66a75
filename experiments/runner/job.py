"""A job: one agent, under one set of rules, for a number of trials."""

from __future__ import annotations

import copy
import shlex
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sized
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from experiments.results.settings import rules_flags
from experiments.runner.seeds import reference_world, trial_game, trial_rules
from experiments.runner.worlds import GivenWorld, check_possible, check_size, rules_on
from experiments.submissions.agent_building import build_agent
from experiments.submissions.agent_loading import UserAgent, user_agents
from planners import LanguageModel
from planners.agents.policy_graph import is_made_for, read_policy
from planners.llm.scaffold import PLACEHOLDERS
from planners.llm.templates import template_text
from planners.registry import AGENTS, NEVER_TOLD_FP, complete_options, keeps_belief, make_agent
from wumpus import Agent, Game, Rules, World
from wumpus.dealing import all_settled, as_told, settings_that_deal
from wumpus.rules import checked_rules
from wumpus.support.checks import positive_number, true_or_false, whole_number

DEFAULT_TRIALS = 1000
MAX_TRIALS = 50_000_000
MAX_TRIES = 1000

AgentSource = str | UserAgent | Callable[..., Any]  # the text is a built-in agent's name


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
    tries: int = 1  # this many trials in a row are on one world, with one agent
    timing: bool = False

    def __post_init__(self) -> None:
        plain: dict[str, Any] = {
            "rules": checked_rules(self.rules),
            "trials": whole_number("trials", self.trials, 1, MAX_TRIALS),
            "hide_fp": true_or_false("hide_fp", self.hide_fp),
            "keep_going": true_or_false("keep_going", self.keep_going),
            "tries": whole_number("tries", self.tries, 1, MAX_TRIES),
            "timing": true_or_false("timing", self.timing),
        }
        if self.worlds and self.rules.size is None:
            plain["rules"] = self.rules.replace(size=self.worlds[0].world.size)
        for name in "time_limit", "memory_limit":
            if (limit := getattr(self, name)) is not None:
                plain[name] = positive_number(name, limit)
        if isinstance(self.source, str):
            plain["options"] = complete_options(self.source, self.options)
            plain["hide_fp"] |= self.source in NEVER_TOLD_FP
        if self.source == "lba":  # results record the template itself, and not its file's name
            plain["options"]["template"] = template_text(plain["options"]["template"], PLACEHOLDERS)
        for name, value in plain.items():
            object.__setattr__(self, name, value)
        if self.rules.fp is None:
            raise ValueError(
                "trials need the true fp in their rules; to keep it from the agent, use hide_fp=True"
            )
        if self.tries > 1 and (self.reference_seed is not None or self.source == "lba"):
            raise ValueError("several tries at a world go with neither -r nor lba")
        if self.reference_seed is not None:
            usual = Rules(size=self.rules.size or 4, random_start=self.rules.random_start)
            if self.worlds or settings_that_deal(self.rules) != settings_that_deal(usual):
                raise ValueError(
                    "-r plays the reference's worlds, so it goes only with the standard game and its two pits"
                )
            reference_world(self.rules, self.reference_seed)
        self._check_worlds()
        if isinstance(self.source, UserAgent) and self.source.is_policy:
            graph = read_policy(self.source.source)
            if not is_made_for(graph, self.rules):
                flags = shlex.join(rules_flags(graph.rules)) or "the default rules"
                warnings.warn(
                    f"{self.name} was made for other rules ({flags}), and may leave its graph", stacklevel=4
                )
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

    @property
    def records_worlds(self) -> bool:
        """Whether a trial's seed and number would not tell its world."""
        return bool(self.worlds) or self.tries > 1

    def given_world(self, trial: int) -> GivenWorld:
        """For a job that records its worlds."""
        number = trial // self.tries
        if self.worlds:
            return self.worlds[number % len(self.worlds)]
        return GivenWorld(trial_game(self.rules, self.seed, number).world, "")

    def chosen_world(self, trial: int) -> World | None:
        """None if the trial's world is sampled from the seed."""
        if self.reference_seed is not None:
            return reference_world(self.rules, self.reference_seed + trial)
        return self.given_world(trial).world if self.records_worlds else None

    def rules_of(self, trial: int) -> Rules:
        if self.records_worlds:
            return rules_on(self.given_world(trial).world, self.rules)
        return trial_rules(self.rules, self.seed, trial)

    def game(self, trial: int) -> Game:
        return trial_game(self.rules_of(trial), self.seed, trial, world=self.chosen_world(trial))

    @property
    def name(self) -> str:
        return name_of(self.source)

    def with_user_agent(self, agent: UserAgent) -> Job:
        """The same trials. Unlike `replace`, it does not check every world again."""
        job = copy.copy(self)
        vars(job).update(source=agent, options={})
        return job

    def new_agent(self, rules: Rules) -> Agent:
        told = as_told(rules, self.hide_fp)
        if isinstance(self.source, str):
            shared = {"model": self.model} if self.model else {}
            return make_agent(self.source, told, **{**self.options, **shared})
        if isinstance(self.source, UserAgent):
            return self.source.build(told, self.options)
        return build_agent(self.source, told, self.options)


def name_of(source: AgentSource) -> str:
    if isinstance(source, str | UserAgent):
        return source if isinstance(source, str) else source.name
    return getattr(source, "__name__", type(source).__name__)


def n_trials(asked: int | None, worlds: Sized, tries: int = 1) -> int:
    """As in Holder's simulator, what is asked for counts worlds, and each has all its tries."""
    n_worlds = (
        (len(worlds) or DEFAULT_TRIALS) if asked is None else whole_number("trials", asked, 1, MAX_TRIALS)
    )
    return n_worlds * whole_number("tries", tries, 1, MAX_TRIES)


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
    choices = f"{', '.join(AGENTS)}, FILE.py:Name, module:Name, exec:COMMAND, policy.json or a folder"
    raise ValueError(f"unknown agent {agent!r}; choose from {choices}")


def all_sources(agents: Iterable[object]) -> list[AgentSource]:
    sources = list(dict.fromkeys(source for agent in agents for source in sources_of(agent)))
    if twice := [name for name, n in Counter(map(name_of, sources)).items() if n > 1]:
        raise ValueError(f"two agents are called {twice[0]}; rename one of them")
    return sources
