"""Playing trials one at a time, through an agent's `reset` and `process`.

This is the textbook's loop: the game gives a percept, the agent an action, until the game ends. It stands in
`SequentialRunner._play_game`. The rest makes a trial's result independent of the trials that the same process
played before, and turns whatever the agent raises into a result.
"""

from __future__ import annotations

import gc
import inspect
import json
import math
import os
import random
import reprlib
import sys
import time
from collections.abc import Callable
from contextlib import nullcontext
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from experiments.isolation.working_copy import MachineFault, Snapshot
from experiments.runner.failures import OutOfTime, interruptible, not_started, trial_ended_by
from experiments.runner.job import Job
from experiments.runner.results import MAX_NOTES, Trial, letters_of, n_decisions
from experiments.runner.seeds import AGENT, trial_seeds
from experiments.runner.worlds import check_possible
from experiments.submissions.actions import IllegalAction, numbering_for
from experiments.submissions.adapters import CourseAgent
from experiments.submissions.modules import forget_users_modules
from experiments.submissions.program import ProgramAgent
from planners import BeliefAgent
from planners.agents.language.agent import LanguageModelAgent
from wumpus import Action, Agent, Game, Percept, Rules
from wumpus.jit.events import Stopwatch
from wumpus.rules import MAX_STEPS, legal_action
from wumpus.support.random_streams import generator_for
from wumpus.trial_rules import as_told


class SequentialRunner:
    """A job's agent, which plays any of the job's trials on request.

    An agent with our own protocol is built once for each board that it is told. A course's agent is built
    anew for each world, from modules that are imported anew, as its own simulator would start it.

    Args:
        job: What to play.
        owns_process: Whether no other user code runs in this process. If so, the agent can be interrupted,
            and the global generators are seeded for each trial, so that `random.choice` is reproducible.
        copy: The folder of a submission's files. Each world finds them as they were handed in; or for an
            agent that is built only once, as its constructor left them.

    Attributes:
        start_failure: The result of every trial, if the agent cannot be built.
        cause: The exception behind the latest failure.
    """

    def __init__(self, job: Job, owns_process: bool, copy: Path | None = None) -> None:
        self.job = job
        self.start_failure: Trial | None = None
        self.cause: BaseException | None = None
        self._owns_process = owns_process
        self._agents: dict[Rules, Any] = {}  # by the rules that they are told
        self._world_agent: Any = None  # the latest that was built for a single world
        self._next_try: int | None = None  # the trial that this agent may go on to
        self._snapshot: Snapshot | None = None
        if copy:
            self._snapshot = Snapshot(copy)
            _reopen_output()
        try:
            self._seed_global_generators(job.seed)
            forget_users_modules()
            for rules in job.told_rules:
                agent = job.new_agent(rules)
                self._agents[rules] = agent
            if isinstance(agent, BeliefAgent) and not job.known_worlds:
                for given in job.worlds:
                    check_possible(given, job.rules)
            self._reset_takes_rng = "rng" in inspect.signature(agent.reset).parameters
        except MachineFault:
            raise
        except (Exception, SystemExit) as error:
            self.cause = error
            self.start_failure = not_started(error)
            return
        self._builds_for_each_world = isinstance(agent, CourseAgent) or job.tries > 1
        if copy and not self._builds_for_each_world:
            self._snapshot = Snapshot(copy)
        if job.timing and not isinstance(agent, LanguageModelAgent):
            self.play_next(job.trials)  # a trial beyond the job's, which loads any tables

    def play(self, trial: int) -> Trial:
        """Play a trial and return its result, which records any failure of the agent."""
        if self.start_failure:
            return self.start_failure
        if trial != self._next_try:
            # The agent learns from its earlier tries at this world.
            for earlier in range(trial - trial % self.job.tries, trial):
                self.play_next(earlier)
        return self.play_next(trial)

    def play_next(self, trial: int) -> Trial:
        """Play one trial alone: with the agent of the try before if that was just played, else a new one."""
        job = self.job
        game = job.game(trial)
        agent_seed = trial_seeds(job.seed, range(trial, trial + 1))[AGENT].item()
        if trial != self._next_try:
            self._leave_world()
        is_last_try = (trial + 1) % job.tries == 0
        self._next_try = None if is_last_try else trial + 1
        actions: list[Action] = []
        try:
            with interruptible() if self._owns_process and job.time_limit else nullcontext():
                agent = self._ready_agent(game.rules, agent_seed)
                if isinstance(agent, LanguageModelAgent):
                    agent.transcript_label = {"seed": job.seed, "fp": job.rules.fp, "trial": trial}
                result = self._play_game(agent, game, actions)
                if isinstance(agent, CourseAgent) and is_last_try:
                    agent.close()
                return result
        except MachineFault:
            raise
        except (Exception, SystemExit, OutOfTime) as error:
            self.cause = error
            self._kill_program()
            failed = trial_ended_by(error, actions)
            if failed.lost_process:  # so the next try begins anew, as it must if the worker itself is lost
                self._next_try = None
            return failed

    def fresh_agent(self, rules: Rules, agent_seed: int) -> Any:
        """The agent for a new world under these rules, reset and ready for its first percept."""
        self._leave_world()
        return self._ready_agent(rules, agent_seed)

    def _leave_world(self) -> None:
        """Drop all that the last world has left: its agent, that agent's modules, and what it wrote."""
        if self._builds_for_each_world:
            self._kill_program()
            self._world_agent = None
            self.cause = None  # whose traceback holds the agent
            forget_users_modules()
            if self._snapshot:
                gc.collect()  # a file that the agent never closed is written now, and not in a later world
                gc.freeze()  # what survives is the libraries', which the next collection need not search
                _reopen_output()
        if self._snapshot:
            self._snapshot.restore()

    def _ready_agent(self, rules: Rules, agent_seed: int) -> Any:
        """The world's agent, built if it has none yet, and reset for a try."""
        self._seed_global_generators(agent_seed)
        if not self._builds_for_each_world:
            agent = self._agents[as_told(rules)]
        elif self._world_agent is None:
            agent = self.job.new_agent(rules)
            self._world_agent = agent
        else:
            agent = self._world_agent
        if self._reset_takes_rng:
            agent.reset(rng=generator_for(agent_seed))
        else:
            agent.reset()
        return agent

    def _play_game(self, agent: Any, game: Game, actions: list[Action]) -> Trial:
        """Play a game to its end. Each action joins the caller's list, where a failure cannot lose it."""
        stopwatch = Stopwatch(self._clock_for(agent)) if self.job.timing else None
        percept = game.percept
        while (outcome := game.outcome) is None:
            with stopwatch.lap() if stopwatch else nullcontext():
                action = action_of(agent, percept, self.job.rules)
            actions.append(action)
            percept = game.step(action)
        if hasattr(agent, "finish"):
            agent.finish(outcome, game.score)

        letters = letters_of(actions)
        milliseconds = math.nan
        if stopwatch:
            laps = stopwatch.laps[: n_decisions(letters, game.steps)]
            milliseconds = round(1000 * float(np.mean(laps)), 6)
        return Trial(
            game.score,
            game.steps,
            outcome,
            letters,
            fp_estimate=_reported_number(agent, "fp_estimate"),
            estimate_step=_reported_step(agent),
            notes=_reported_notes(agent),
            ms_per_decision=milliseconds,
            belief_exact=_reported_flag(agent, "belief_exact"),
        )

    def _kill_program(self) -> None:
        if isinstance(self._world_agent, ProgramAgent):
            self._world_agent.kill()

    def _clock_for(self, agent: Any) -> Callable[[], float]:
        if isinstance(agent, ProgramAgent):
            return time.perf_counter  # another process's processor time is not known finely enough
        return time.process_time if self._owns_process else time.thread_time

    def _seed_global_generators(self, seed: int) -> None:
        if self._owns_process:
            random.seed(seed)
            np.random.seed(seed % 2**32)  # noqa: NPY002


def action_of(agent: Agent, percept: Percept, rules: Rules) -> Action:
    """The agent's answer to a percept. Raises IllegalAction if that is no action of this game."""
    choice = agent.process(percept)
    if type(choice) is int:  # as the agent's own module numbers them: Holder's CLIMB is our NO_OP's number
        choice = numbering_for(agent.process).get(choice, choice)
    try:
        return legal_action(rules, choice)
    except ValueError:
        allowed = ", ".join(action.name for action in rules.actions)
        if choice is Action.CLIMB:
            message = f"returned CLIMB, which is none of {allowed}; name its game with --rules"
        else:
            message = f"returned {reprlib.repr(choice)}, which is none of {allowed}"
        raise IllegalAction(message) from None


def _reopen_output() -> None:
    """Give a submission new output streams, as a new process has.

    An agent that wraps them, to choose their encoding, closes them when it is dropped. And on Windows those
    that were opened on a console fail once their output is sent nowhere.
    """
    for name, descriptor in ("stdout", 1), ("stderr", 2):
        stream = os.fdopen(descriptor, "w", errors="backslashreplace", closefd=False)
        setattr(sys, name, stream)
        setattr(sys, f"__{name}__", stream)


def _reported_number(agent: Agent, attribute: str) -> float:
    """An optional attribute of the agent, or NaN if it is missing or no number."""
    value = getattr(agent, attribute, None)
    return float(value) if isinstance(value, Real) else math.nan


def _reported_flag(agent: Agent, attribute: str) -> bool | None:
    """An optional attribute of the agent, or None if it is missing or neither true nor false."""
    value = getattr(agent, attribute, None)
    return bool(value) if isinstance(value, bool | np.bool_) else None


def _reported_step(agent: Agent) -> float:
    """The agent's `estimate_step`, or NaN if that is no step of a game."""
    step = _reported_number(agent, "estimate_step")
    return step if 0 <= step <= MAX_STEPS and step.is_integer() else math.nan


def _reported_notes(agent: Agent) -> str:
    """The agent's `trial_notes` as JSON; empty if it has none."""
    notes = getattr(agent, "trial_notes", None)
    if notes is None:
        return ""
    text = json.dumps(notes, default=str, separators=(",", ":"))
    if len(text) > MAX_NOTES:
        raise ValueError(f"trial_notes may come to {MAX_NOTES:,} characters, not {len(text):,}")
    return text
