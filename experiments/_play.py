"""Playing a job's trials. This is the wall between game and agent: only percepts and actions cross it."""

from __future__ import annotations

import inspect
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, wait
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from experiments._job import Job
from experiments._seeds import AGENT, SLIPS, WORLD, trial_seeds
from planners._batch import PlaysBatches
from wumpus import Game, World
from wumpus._batch import GameBatch
from wumpus._jit import Array
from wumpus._terms import OUTCOMES
from wumpus._work import Progress, thread_pool

# Games in one batch share decisions, so larger batches are faster; this size bounds a worker's memory.
_MAX_BATCH = 20_000
_SOLO_CHUNK = 1000
_REPORT_EVERY_SECONDS = 0.2


class Results(NamedTuple):
    """How a stretch of consecutive trials went."""

    trials: range
    scores: Array
    steps: Array
    outcomes: Array  # indices into OUTCOMES


def play(job: Job, workers: int, progress: Progress) -> Iterator[Results]:
    """The results of all trials, in order, a stretch at a time."""
    agent = job.new_agent()
    task = f"Playing {job.name} at fp {job.rules.fp:.4g}"
    # Only for a name: a user's subclass may have a `process` of its own, which batches would bypass.
    if isinstance(job.source, str) and isinstance(agent, PlaysBatches):
        agent._prepare(workers, progress)
        yield from _play_in_batches(job, agent, workers, task, progress)
    else:
        for trials in _stretches(job.trials, _SOLO_CHUNK):
            progress(task, trials.start, job.trials)
            yield _play_one_by_one(job, agent, trials)
    progress(task, job.trials, job.trials)


def _stretches(n_trials: int, length: int) -> Iterator[range]:
    return (range(first, min(first + length, n_trials)) for first in range(0, n_trials, length))


def _play_one_by_one(job: Job, agent: Any, trials: range) -> Results:
    wants_dice = "rng" in inspect.signature(agent.reset).parameters
    rows = []
    for seeds in trial_seeds(job.seed, trials).T.tolist():
        game = Game(World.random(job.rules, seeds[WORLD]), job.rules, seeds[SLIPS])
        agent.reset(**{"rng": np.random.default_rng(seeds[AGENT])} if wants_dice else {})
        percept = game.percept
        while game.outcome is None:
            percept = game.step(agent.process(percept))
        if hasattr(agent, "finish"):
            agent.finish(game.outcome, game.score)
        rows.append((game.score, game.steps, OUTCOMES.index(game.outcome)))
    return Results(trials, *np.array(rows).T)


class _Batch:
    """A stretch of trials played in lockstep on one thread, and watched from another."""

    def __init__(self, job: Job, agent: PlaysBatches, trials: range) -> None:
        self._job, self._agent, self._trials = job, agent, trials
        self.n_ended = 0
        self.abandoned = False

    def play(self) -> Results:
        seeds = trial_seeds(self._job.seed, self._trials)
        batch = GameBatch(self._job.rules, seeds[WORLD], seeds[SLIPS])
        team = self._agent._team(len(self._trials))
        while len(games := batch.running()) and not self.abandoned:
            self.n_ended = len(self._trials) - len(games)
            batch.step(games, team.process(games, batch.percepts(games)))
        return Results(
            self._trials, *(batch.games[field].astype(np.int64) for field in ("score", "steps", "outcome"))
        )


def _play_in_batches(
    job: Job, agent: PlaysBatches, workers: int, task: str, progress: Progress
) -> Iterator[Results]:
    rounds = -(-job.trials // (workers * _MAX_BATCH))
    waiting = _stretches(job.trials, -(-job.trials // (workers * rounds)))
    started: deque[tuple[_Batch, Future[Results]]] = deque()
    delivered = 0
    with thread_pool(workers) as pool:
        try:
            while delivered < job.trials:
                for trials in islice(waiting, 2 * workers - len(started)):
                    batch = _Batch(job, agent, trials)
                    started.append((batch, pool.submit(batch.play)))
                progress(task, delivered + sum(batch.n_ended for batch, _ in started), job.trials)
                if wait([started[0][1]], _REPORT_EVERY_SECONDS).done:
                    results = started.popleft()[1].result()
                    delivered = results.trials.stop
                    yield results
        finally:
            for batch, _ in started:
                batch.abandoned = True
