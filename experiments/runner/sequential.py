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
from experiments.runner.results import (
    LETTERS,
    MAX_NOTES,
    MISCONFIGURED,
    NO_OP_LETTER,
    NO_START,
    OUTAGE,
    Trial,
    failure,
)
from experiments.runner.seeds import AGENT, trial_seeds
from planners import ModelError
from planners.agents.language.agent import LanguageModelAgent
from wumpus import Rules
from wumpus.rules import MAX_STEPS, legal_action
from wumpus.support.jit import LAYERS
from wumpus.support.random_streams import generator_for

_MAX_ERROR_LENGTH = 500
_NOT_USERS = (
    *(f"{Path(__file__).parents[2] / layer}{os.sep}" for layer in LAYERS),
    *(sysconfig.get_path(libraries) for libraries in ("stdlib", "purelib")),
    "<frozen",
)


class SequentialRunner:
    """An agent, built once for each board, and its trials. What it does wrong is recorded, not raised.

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
            for rules in job.all_rules:
                self._agents[rules] = agent = job.new_agent(rules)
            self._takes_rng = "rng" in inspect.signature(agent.reset).parameters
        except (Exception, SystemExit) as error:
            self.cause, self.start_error = error, f"{NO_START}: {describe_error(error)}"

    def play(self, trial: int) -> Trial:
        if self.start_error:
            return failure(self.start_error)
        job, game = self.job, self.job.game(trial)
        letters: list[str] = []
        agent_seed = trial_seeds(job.seed, range(trial, trial + 1))[AGENT].item()
        try:
            agent = self.fresh_agent(game.rules, agent_seed)
            if isinstance(agent, LanguageModelAgent):
                agent._label = {"seed": job.seed, "fp": job.rules.fp, "trial": trial}
            percept = game.percept
            while (outcome := game.outcome) is None:
                choice = agent.process(percept)
                try:
                    action = legal_action(job.rules, choice)
                except ValueError as error:
                    self.cause = error
                    allowed = ", ".join(each.name for each in job.rules.actions)
                    return failure(
                        f"returned {reprlib.repr(choice)}, which is none of {allowed}", "".join(letters)
                    )
                letters.append(LETTERS[action])
                percept = game.step(action)
            if hasattr(agent, "finish"):
                agent.finish(outcome, game.score)
            estimate, step = (
                _number(getattr(agent, name, None)) for name in ("fp_estimate", "estimate_step")
            )
            step = step if 0 <= step <= MAX_STEPS and step % 1 == 0 else math.nan
            notes = _as_json(getattr(agent, "trial_notes", None))
        except ModelError as error:
            self.cause = error
            return failure(
                f"{MISCONFIGURED if isinstance(error, ValueError) else OUTAGE}{error}", "".join(letters)
            )
        except (Exception, SystemExit) as error:
            self.cause = error
            return failure(f"raised {describe_error(error)}", "".join(letters))
        return Trial(
            game.score, game.steps, outcome, "".join(letters).rstrip(NO_OP_LETTER), estimate, step, "", notes
        )

    def fresh_agent(self, rules: Rules, agent_seed: int) -> Any:
        self._seed_globals(agent_seed)
        self._agents[rules].reset(**{"rng": generator_for(agent_seed)} if self._takes_rng else {})
        return self._agents[rules]

    def _seed_globals(self, seed: int) -> None:
        if self._owns_process:
            random.seed(seed)
            np.random.seed(seed % 2**32)  # noqa: NPY002


def _number(value: object) -> float:
    return float(value) if isinstance(value, Real) else math.nan


def _as_json(notes: object) -> str:
    text = "" if notes is None else json.dumps(notes, default=str, separators=(",", ":"))
    if len(text) > MAX_NOTES:
        raise ValueError(f"trial_notes may come to {MAX_NOTES:,} characters, not {len(text):,}")
    return text


def describe_error(error: BaseException) -> str:
    """The error on one line, with the last place in the user's own code that it passed through."""
    frames = [
        each for each in traceback.extract_tb(error.__traceback__) if not each.filename.startswith(_NOT_USERS)
    ]
    place = f" at {frames[-1].filename}, line {frames[-1].lineno}" if frames else ""
    text = " ".join(f"{type(error).__name__}: {error}".removesuffix(": ").split())[:_MAX_ERROR_LENGTH]
    return "".join(char if char.isprintable() else "?" for char in text + place)
