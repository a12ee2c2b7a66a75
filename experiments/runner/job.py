"""A job: one agent, under one set of rules, for a number of trials.

A job holds all that decides its results, and nothing about where it plays. So it can be sent to another
process or machine, and any of its trials can be played there alone: `game(trial)` builds the game, and
`new_agent(rules)` the agent.
"""

from __future__ import annotations

import copy
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sized
from dataclasses import InitVar, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from experiments.runner.flags import rules_flags
from experiments.runner.known_worlds import WorldList
from experiments.runner.seeds import reference_world, trial_game, trial_rules
from experiments.runner.worlds import GivenWorld, check_possible, check_told_size, rules_on
from experiments.submissions.folders import agents_in_folder
from experiments.submissions.protocols import build_agent
from experiments.submissions.source import paths_in
from experiments.submissions.user_agent import UserAgent, user_agent
from planners import LanguageModel
from planners.agents.policy_graph import is_made_for, read_policy
from planners.registry import AGENTS, BuiltInAgent, make_agent
from wumpus import Agent, Game, Rules, World
from wumpus.batch import compile_steps_ahead
from wumpus.rules import checked_rules
from wumpus.support.checks import positive_number, true_or_false, whole_number
from wumpus.support.text import command_line
from wumpus.trial_rules import all_settled, as_told, world_settings

DEFAULT_TRIALS = 1000
MAX_TRIALS = 50_000_000
MAX_TRIES = 1000

# A built-in agent's name, a user's agent from a file or a command, or a class or function that builds one.
AgentSource = str | UserAgent | Callable[..., Any]


@dataclass(frozen=True)
class Job:
    """What to play. Creating a job checks it, and fills in a built-in agent's default options.

    Attributes:
        source: The agent.
        rules: The true rules, with the true fp.
        trials: How many games to play, all tries included.
        seed: Decides every world, every slip, and the agent's random choices.
        options: Passed on to the agent.
        hide_fp: Give the agent the rules with fp=None.
        reference_seed: Play the reference simulator's worlds, from this seed on.
        keep_going: Record a failure as the trial's outcome, and go on.
        time_limit: The seconds for each trial of an agent in a worker process.
        worlds: Play these in turn, each on its own board, in place of random ones.
        memory_limit: The megabytes for an agent in a worker process.
        model: The language model that the agent shares with other jobs.
        tries: This many trials in a row are on one world, with one agent.
        timing: Measure the processor time of each decision.
        option_files: The files that the options named when the job was first created.
        known_worlds: Tell the agent the list of `worlds`, though not which of them it is in.
        may_use_cores: Let other processes begin on the kernels that the job will need.
    """

    source: AgentSource
    rules: Rules
    trials: int
    seed: int
    options: Mapping[str, Any] = field(default_factory=dict)
    hide_fp: bool = False
    reference_seed: int | None = None
    keep_going: bool = False
    time_limit: float | None = None
    worlds: tuple[GivenWorld, ...] = ()
    memory_limit: float | None = None
    model: LanguageModel | None = None
    tries: int = 1
    timing: bool = False
    option_files: tuple[Path, ...] = ()
    known_worlds: bool = False
    may_use_cores: InitVar[bool] = False

    def __post_init__(self, may_use_cores: bool) -> None:
        vars(self).update(self._checked_fields())
        if self.rules.fp is None:
            raise ValueError(
                "trials need the true fp in their rules; to keep it from the agent, use hide_fp=True"
            )
        if self.known_worlds and not self.worlds:
            raise ValueError("known worlds are those that are given, so --known-worlds needs --world")
        self._check_tries()
        self._check_reference_seed()
        self._check_worlds()
        if may_use_cores:
            self._compile_ahead()  # now, because checking the agent compiles the Bayes filter
        self._check_agent()

    # The agent

    @property
    def name(self) -> str:
        """What the results call the agent."""
        return name_of(self.source)

    @property
    def built_in(self) -> BuiltInAgent | None:
        """The agent's record in the registry, or None for a user's agent."""
        return AGENTS[self.source] if isinstance(self.source, str) else None

    @property
    def agent_digest(self) -> str:
        """The digest of the code of a user's agent; empty for a built-in agent, a class or a function."""
        return self.source.digest if isinstance(self.source, UserAgent) else ""

    def new_agent(self, rules: Rules) -> Agent:
        """Build the agent for a game under these rules, of which it is told only what it may know."""
        told = as_told(rules, self.hide_fp)
        known = self.worlds_told(rules)
        if isinstance(self.source, UserAgent):
            return self.source.build(told, self.options, known)
        if not isinstance(self.source, str):
            return build_agent(self.source, told, self.options, known)
        options = dict(self.options)
        if self.model:
            options["model"] = self.model
        if known:
            options["known_worlds"] = known
        return make_agent(self.source, told, **options)

    @cached_property
    def known(self) -> WorldList | None:
        """The list of worlds that the agent is told, if any."""
        if not self.known_worlds:
            return None
        return WorldList.of([given.world for given in self.worlds])

    @cached_property
    def more_known_worlds(self) -> list[str]:
        """What its results must add to the worlds that they play, to hold the whole of the `known` list."""
        played = [given.world for given in self.worlds[: self.trials // self.tries]]
        return self.known.entries_beyond(played) if self.known else []

    def worlds_told(self, rules: Rules) -> tuple[World, ...] | None:
        """The worlds of which the agent is told that a game under these rules has one; or None."""
        return self.known.told(self.rules, rules) if self.known else None

    def input_files(self) -> list[Path]:
        """The files that the job is known to read: the agent's code, its worlds, and what options name."""
        files = [Path(given.path) for given in self.worlds if given.path]
        if isinstance(self.source, UserAgent):
            files += self.source.code_files
        return [*files, *self.option_files]

    # The games

    @cached_property
    def all_rules(self) -> list[Rules]:
        """The rules of its trials: one for each size of board, and for each start that an agent is told."""
        if self.worlds:
            return list(dict.fromkeys(rules_on(given.world, self.rules) for given in self.worlds))
        return all_settled(self.rules)

    @cached_property
    def told_rules(self) -> list[Rules]:
        """The rules of its trials as far as an agent can tell them apart. Each needs an agent of its own."""
        return list(dict.fromkeys(as_told(rules) for rules in self.all_rules))

    @property
    def records_worlds(self) -> bool:
        """Whether its results must spell out each world, since the seed and the trial would not tell it."""
        return bool(self.worlds) or self.tries > 1

    def given_world(self, trial: int) -> GivenWorld:
        """A trial's world and its file, in a job that records its worlds."""
        number = trial // self.tries
        if self.worlds:
            return self.worlds[number % len(self.worlds)]
        return GivenWorld(trial_game(self.rules, self.seed, number).world, "")

    def chosen_world(self, trial: int) -> World | None:
        """A trial's world, or None if that is sampled from the seed and the trial's number."""
        if self.reference_seed is not None:
            return reference_world(self.rules, self.reference_seed + trial)
        if self.records_worlds:
            return self.given_world(trial).world
        return None

    def rules_of(self, trial: int) -> Rules:
        """The rules with a trial's own size and start."""
        if self.records_worlds:
            return rules_on(self.given_world(trial).world, self.rules)
        return trial_rules(self.rules, self.seed, trial)

    def game(self, trial: int) -> Game:
        """A trial's game, not yet played."""
        return trial_game(self.rules_of(trial), self.seed, trial, world=self.chosen_world(trial))

    # Variants. Unlike `dataclasses.replace`, these do not check every world again.

    def with_seed(self, seed: int) -> Job:
        """This job with another seed."""
        job = copy.copy(self)
        vars(job).update(seed=seed)
        return job

    def with_user_agent(self, agent: UserAgent) -> Job:
        """Return this job's trials for another agent, which gets no options."""
        job = copy.copy(self)
        vars(job).update(source=agent, options={}, option_files=())
        return job

    # Checks

    def _checked_fields(self) -> dict[str, Any]:
        """The fields that the user gave, each checked and in the form in which results record it."""
        checked: dict[str, Any] = {
            "rules": checked_rules(self.rules),
            "trials": whole_number("trials", self.trials, 1, MAX_TRIALS),
            "hide_fp": true_or_false("hide_fp", self.hide_fp),
            "keep_going": true_or_false("keep_going", self.keep_going),
            "tries": whole_number("tries", self.tries, 1, MAX_TRIES),
            "timing": true_or_false("timing", self.timing),
            "known_worlds": true_or_false("known_worlds", self.known_worlds),
            "option_files": self.option_files or self._files_in_options(),
        }
        if self.worlds and self.rules.size is None:
            checked["rules"] = self.rules.replace(size=self.worlds[0].world.size)
        if self.time_limit is not None:
            checked["time_limit"] = positive_number("time_limit", self.time_limit)
        if self.memory_limit is not None:
            checked["memory_limit"] = positive_number("memory_limit", self.memory_limit)
        if self.built_in:
            checked["options"] = self.built_in.complete_options(self.options)
            if self.built_in.learns_fp:
                checked["hide_fp"] = True
        return checked

    def _files_in_options(self) -> tuple[Path, ...]:
        options = dict(self.options)
        if self.built_in:
            options.pop("transcript", None)  # an output
        return tuple(path for path in paths_in(options) if path.is_file())

    def _check_tries(self) -> None:
        if self.tries == 1:
            return
        if self.reference_seed is not None:
            raise ValueError("several tries at a world do not go with -r")
        if self.built_in and self.built_in.uses_language_model:
            raise ValueError(f"several tries at a world do not go with {self.name}")

    def _check_reference_seed(self) -> None:
        if self.reference_seed is None:
            return
        standard = Rules(size=self.rules.size or 4, random_start=self.rules.random_start)
        if self.worlds or world_settings(self.rules) != world_settings(standard):
            raise ValueError(
                "-r plays the reference's worlds, so it goes only with the standard game and its two pits"
            )
        reference_world(self.rules, self.reference_seed)  # which refuses a board that the reference lacks

    def _check_worlds(self) -> None:
        """Refuse worlds that would mislead a belief. A user's agent may keep none, and gets a warning."""
        if self.built_in and not self.built_in.keeps_belief(self.options):
            return
        try:
            for given in self.worlds:
                if self.known_worlds:  # the prior is the list, whatever the rules would deal on its boards
                    check_told_size(rules_on(given.world, self.rules))
                else:
                    check_possible(given, self.rules)
            check_told_size(self.rules)
        except ValueError as error:
            if self.built_in:
                raise
            warnings.warn(f"an agent that trusts its rules will be misled, since {error}", stacklevel=5)

    def _compile_ahead(self) -> None:
        if self.built_in and self.built_in.uses_search and not self.known_worlds:
            from planners.agents.utility import compile_search_ahead  # which other agents need not load

            compile_steps_ahead()
            for rules in self.told_rules:
                compile_search_ahead(as_told(rules, self.hide_fp or self.built_in.learns_fp))

    def _check_agent(self) -> None:
        if self.built_in:
            for rules in self.told_rules:
                self.new_agent(rules)  # quick, and it checks the options
        elif isinstance(self.source, UserAgent) and self.source.is_policy:
            graph = read_policy(self.source.source)
            if not is_made_for(graph, self.rules):
                flags = command_line(rules_flags(graph.rules)) or "the default rules"
                warnings.warn(
                    f"{self.name} was made for other rules ({flags}), and may leave its graph", stacklevel=5
                )


def n_trials(asked: int | None, worlds: Sized, tries: int = 1) -> int:
    """The number of games in a job. As in Holder's simulator, what the user asks for counts worlds."""
    if asked is None:
        n_worlds = len(worlds) or DEFAULT_TRIALS
    else:
        n_worlds = whole_number("trials", asked, 1, MAX_TRIALS)
    return n_worlds * whole_number("tries", tries, 1, MAX_TRIES)


def name_of(source: AgentSource) -> str:
    """What the results call an agent."""
    if isinstance(source, str):
        return source
    if isinstance(source, UserAgent):
        return source.name
    return getattr(source, "__name__", type(source).__name__)


def sources_of(agent: object) -> list[AgentSource]:
    """The agents that a user means by a name, a file, a command or a class: one, or for a folder several."""
    if callable(agent):
        return [agent]
    if not isinstance(agent, str):
        raise TypeError(f"the agent must be a name, a class, or a function of the rules, not {agent!r}")
    spec = agent.strip()
    if spec.lower() in AGENTS:
        return [spec.lower()]
    if found := user_agent(spec):
        return [found]
    if spec and Path(spec).expanduser().is_dir():
        return list(agents_in_folder(Path(spec).expanduser()))
    choices = f"{', '.join(AGENTS)}, FILE.py:Name, module:Name, exec:COMMAND, policy.json or a folder"
    raise ValueError(f"unknown agent {agent!r}; choose from {choices}")


def all_sources(agents: Iterable[object]) -> list[AgentSource]:
    """The agents that a list stands for, without repeats. Two of one name are refused."""
    distinct: dict[object, AgentSource] = {}
    for agent in agents:
        for source in sources_of(agent):
            key = id(source) if callable(source) else source  # not every callable can be hashed
            distinct.setdefault(key, source)
    for name, count in Counter(map(name_of, distinct.values())).items():
        if count > 1:
            raise ValueError(f"two agents are called {name}; rename one of them")
    return list(distinct.values())
