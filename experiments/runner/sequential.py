"""Playing trials one at a time, through an agent's `reset` and `process`."""

from __future__ import annotations

import inspect
import json
import math
import os
import random
import reprlib
import sysconfig
import traceback
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from experiments.runner.job import Job
from experiments.runner.results import MAX_NOTES, MISCONFIGURED, NO_START, OUTAGE, Trial, failure, letters_of
from experiments.runner.seeds import AGENT, trial_seeds
from experiments.runner.worlds import check_possible
from planners import BeliefAgent, ModelError
from planners.agents.language.agent import LanguageModelAgent
from wumpus import Action, Agent, Percept, Rules
from wumpus.dealing import as_told
from wumpus.rules import MAX_STEPS, legal_action
from wumpus.support.kernel_cache import LAYERS
from wumpus.support.random_streams import generator_for

_MAX_ERROR_LENGTH = 500
_NOT_USERS = (
    *(f"{Path(__file__).parents[2] / layer}{os.sep}" for layer in LAYERS),
    *(sysconfig.get_path(libraries) for libraries in ("stdlib", "purelib")),
    "<frozen",
)


class IllegalAction(ValueError):
    """An agent returned something that is no action of this game."""


class SequentialRunner:
    """An agent, built once for each board that it is told, and its trials. Its faults are recorded.

    `owns_process` says that no other user code runs here, so the global generators may be seeded for the
    agent. That makes one that calls `random.choice` reproducible.
    """

    def __init__(self, job: Job, owns_process: bool) -> None:
        self.job, self._owns_process = job, owns_process
        self._agents: dict[Rules, Any] = {}
        self.cause: BaseException | None = None  # of the latest failure
        self.start_error = ""
        try:
            self._seed_globals(job.seed)
            for rules in dict.fromkeys(map(as_told, job.all_rules)):
                self._agents[rules] = agent = job.new_agent(rules)
            for given in job.worlds if isinstance(agent, BeliefAgent) else ():
                check_possible(given, job.rules)
            self._takes_rng = "rng" in inspect.signature(agent.reset).parameters
        except (Exception, SystemExit) as error:
            self.cause, self.start_error = error, f"{NO_START}: {_describe(error)}"

    def play(self, trial: int) -> Trial:
        if self.start_error:
            return failure(self.start_error)
        job, game, actions = self.job, self.job.game(trial), list[Action]()
        agent_seed = trial_seeds(job.seed, range(trial, trial + 1))[AGENT].item()
        try:
            agent = self.fresh_agent(game.rules, agent_seed)
            if isinstance(agent, LanguageModelAgent):
                agent.transcript_label = {"seed": job.seed, "fp": job.rules.fp, "trial": trial}
            percept = game.percept
            while (outcome := game.outcome) is None:
                actions.append(action_of(agent, percept, job.rules))
                percept = game.step(actions[-1])
            if hasattr(agent, "finish"):
                agent.finish(outcome, game.score)
            return Trial(game.score, game.steps, outcome, letters_of(actions), **_reported_by(agent))
        except (Exception, SystemExit) as error:
            self.cause = error
            return failure(describe_failure(error), actions)

    def fresh_agent(self, rules: Rules, agent_seed: int) -> Any:
        self._seed_globals(agent_seed)
        agent = self._agents[as_told(rules)]
        agent.reset(**{"rng": generator_for(agent_seed)} if self._takes_rng else {})
        return agent

    def _seed_globals(self, seed: int) -> None:
        if self._owns_process:
            random.seed(seed)
            np.random.seed(seed % 2**32)  # noqa: NPY002


def action_of(agent: Agent, percept: Percept, rules: Rules) -> Action:
    choice = agent.process(percept)
    try:
        return legal_action(rules, choice)
    except ValueError:
        allowed = ", ".join(each.name for each in rules.actions)
        raise IllegalAction(f"returned {reprlib.repr(choice)}, which is none of {allowed}") from None


def _reported_by(agent: Agent) -> dict[str, Any]:
    """The fields of a Trial that come from an agent's optional attributes."""
    values = (getattr(agent, name, None) for name in ("fp_estimate", "estimate_step"))
    estimate, step = (float(value) if isinstance(value, Real) else math.nan for value in values)
    notes = getattr(agent, "trial_notes", None)
    text = "" if notes is None else json.dumps(notes, default=str, separators=(",", ":"))
    if len(text) > MAX_NOTES:
        raise ValueError(f"trial_notes may come to {MAX_NOTES:,} characters, not {len(text):,}")
    is_step = 0 <= step <= MAX_STEPS and step % 1 == 0
    return {"fp_estimate": estimate, "estimate_step": step if is_step else math.nan, "notes": text}


def describe_failure(error: BaseException) -> str:
    """The rest of a sentence that begins with the agent's name."""
    if isinstance(error, ModelError):
        return f"{MISCONFIGURED if isinstance(error, ValueError) else OUTAGE}{error}"
    return str(error) if isinstance(error, IllegalAction) else f"raised {_describe(error)}"


def _describe(error: BaseException) -> str:
    """The error on one line, with the last place in the user's own code that it passed through."""
    frames = [
        each for each in traceback.extract_tb(error.__traceback__) if not each.filename.startswith(_NOT_USERS)
    ]
    place = f" at {frames[-1].filename}, line {frames[-1].lineno}" if frames else ""
    text = " ".join(f"{type(error).__name__}: {error}".removesuffix(": ").split())[:_MAX_ERROR_LENGTH]
    return "".join(char if char.isprintable() else "?" for char in text + place)
