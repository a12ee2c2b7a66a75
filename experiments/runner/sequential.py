"""Playing trials one at a time, through an agent's `reset` and `process`."""

from __future__ import annotations

import inspect
import json
import math
import random
import reprlib
import time
from contextlib import nullcontext
from numbers import Real
from typing import Any

import numpy as np

from experiments.runner.error_text import describe, describe_failure, traceback_notes
from experiments.runner.job import Job
from experiments.runner.limits import Overran, time_limit
from experiments.runner.results import MAX_NOTES, NO_START, Trial, failure, letters_of, n_decisions
from experiments.runner.seeds import AGENT, trial_seeds
from experiments.runner.timing import Stopwatch
from experiments.runner.worlds import check_possible
from experiments.submissions.modules import forget_users_modules
from experiments.submissions.program import ProgramAgent
from experiments.submissions.protocols import CourseAgent, IllegalAction, numbering_for
from planners import BeliefAgent
from planners.agents.language.agent import LanguageModelAgent
from wumpus import Action, Agent, Game, Percept, Rules
from wumpus.dealing import as_told
from wumpus.rules import MAX_STEPS, legal_action
from wumpus.support.random_streams import generator_for


class SequentialRunner:
    """An agent and its trials. Its faults are recorded.

    One of ours is built once for each board that it is told. A course's is built anew for each world, from
    modules that are imported anew, so that no trial depends on those that the same process played before.

    `owns_process` says that no other user code runs here, so the global generators may be seeded for the
    agent. That makes one that calls `random.choice` reproducible.
    """

    def __init__(self, job: Job, owns_process: bool) -> None:
        self.job, self._owns_process = job, owns_process
        self._agents: dict[Rules, Any] = {}
        self._agent: Any = None  # the latest to play
        self._next_try: int | None = None  # the trial that it may go on to
        self.cause: BaseException | None = None  # of the latest failure
        self.start_failure: Trial | None = None
        try:
            self._seed_globals(job.seed)
            forget_users_modules()
            for rules in dict.fromkeys(map(as_told, job.all_rules)):
                self._agents[rules] = agent = job.new_agent(rules)
            for given in job.worlds if isinstance(agent, BeliefAgent) else ():
                check_possible(given, job.rules)
            self._takes_rng = "rng" in inspect.signature(agent.reset).parameters
        except (Exception, SystemExit) as error:
            self.cause = error
            self.start_failure = failure(f"{NO_START}: {describe(error)}", notes=traceback_notes(error))
            return
        if job.timing and not isinstance(agent, LanguageModelAgent):
            self._play(job.trials, None)  # a trial that is not the job's, which loads any tables

    def play(self, trial: int) -> Trial:
        """A later try needs the earlier ones, so they are played again if another process had them."""
        if self.start_failure:
            return self.start_failure
        first = trial if trial == self._next_try else trial - trial % self.job.tries
        limit = self.job.time_limit if self._owns_process else None
        return [self._play(each, limit) for each in range(first, trial + 1)][-1]

    def _play(self, trial: int, seconds: float | None) -> Trial:
        job, game, actions = self.job, self.job.game(trial), list[Action]()
        agent_seed = trial_seeds(job.seed, range(trial, trial + 1))[AGENT].item()
        is_retry, self._next_try = trial == self._next_try, trial + 1 if (trial + 1) % job.tries else None
        try:
            with time_limit(seconds):
                agent = self.fresh_agent(game.rules, agent_seed, is_retry)
                if isinstance(agent, LanguageModelAgent):
                    agent.transcript_label = {"seed": job.seed, "fp": job.rules.fp, "trial": trial}
                played = self._play_game(agent, game, actions)
                if isinstance(agent, CourseAgent) and self._next_try is None:
                    agent.close()
                return played
        except (Exception, SystemExit, Overran) as error:
            self.cause = error
            self._end_program()
            return failure(describe_failure(error), actions, traceback_notes(error))

    def _play_game(self, agent: Any, game: Game, actions: list[Action]) -> Trial:
        percept, watch = game.percept, Stopwatch(self._clock_for(agent)) if self.job.timing else None
        while (outcome := game.outcome) is None:
            with watch.lap() if watch else nullcontext():
                action = action_of(agent, percept, self.job.rules)
            actions.append(action)
            percept = game.step(action)
        if hasattr(agent, "finish"):
            agent.finish(outcome, game.score)
        letters = letters_of(actions)
        ms = (
            round(1000 * float(np.mean(watch.laps[: n_decisions(letters, game.steps)])), 6)
            if watch
            else math.nan
        )
        return Trial(game.score, game.steps, outcome, letters, **_reported_by(agent), ms_per_decision=ms)

    def fresh_agent(self, rules: Rules, agent_seed: int, is_retry: bool = False) -> Any:
        self._seed_globals(agent_seed)
        agent = self._agents[as_told(rules)]
        if is_retry and self._agent:
            agent = self._agent
        elif isinstance(agent, CourseAgent) or self.job.tries > 1:
            self._end_program()
            self._agent = None
            forget_users_modules()
            self._agent = agent = self.job.new_agent(rules)
        agent.reset(**{"rng": generator_for(agent_seed)} if self._takes_rng else {})
        return agent

    def _end_program(self) -> None:
        if isinstance(self._agent, ProgramAgent):
            self._agent.kill()

    def _clock_for(self, agent: Any) -> Any:
        if isinstance(agent, ProgramAgent):
            return time.perf_counter  # another process's processor time is not known finely enough
        return time.process_time if self._owns_process else time.thread_time

    def _seed_globals(self, seed: int) -> None:
        if self._owns_process:
            random.seed(seed)
            np.random.seed(seed % 2**32)  # noqa: NPY002


def action_of(agent: Agent, percept: Percept, rules: Rules) -> Action:
    choice = agent.process(percept)
    if type(choice) is int:  # as the agent's own module numbers them: Holder's CLIMB is our NO_OP's number
        choice = numbering_for(agent.process).get(choice, choice)
    try:
        return legal_action(rules, choice)
    except ValueError:
        allowed = ", ".join(each.name for each in rules.actions)
        if choice is Action.CLIMB:
            raise IllegalAction(
                f"returned CLIMB, which is none of {allowed}; name its game with --rules"
            ) from None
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
