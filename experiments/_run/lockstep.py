"""Playing a stretch of trials all at once, for a built-in agent that can."""

from __future__ import annotations

import math

import numpy as np

from experiments._run.job import Job
from experiments._run.results import LETTERS, NO_OP_LETTER, Results
from experiments._run.seeds import AGENT, SLIPS, WORLD, reference_world, trial_seeds
from planners._batch import PlaysBatches
from wumpus._batch import GameBatch
from wumpus._rules import board_of
from wumpus._terms import OUTCOMES

_MAX_CELLS = 20_000_000  # bytes of actions, or of pits, in one batch

_LETTER_CODES = np.frombuffer(LETTERS.encode(), np.uint8)


def batch_size(job: Job, agent: PlaysBatches) -> int:
    return min(agent._batch_size, _MAX_CELLS // max(job.rules.max_steps, board_of(job.rules).n_squares))


class Lockstep:
    """One batch, played on one thread and watched from another."""

    def __init__(self, job: Job, agent: PlaysBatches, trials: range) -> None:
        self._job, self._agent, self._trials = job, agent, trials
        self.n_ended = 0
        self.abandoned = False

    def play(self) -> Results:
        job, n = self._job, len(self._trials)
        seeds = trial_seeds(job.seed, self._trials)
        if job.reference_seed is None:
            batch = GameBatch(job.rules, seeds[WORLD], seeds[SLIPS])
        else:
            worlds = [reference_world(job.rules, job.reference_seed + trial) for trial in self._trials]
            batch = GameBatch(job.rules, worlds, seeds[SLIPS])
        team = self._agent._team(seeds[AGENT])

        letters = np.full((n, job.rules.max_steps), ord(NO_OP_LETTER), np.uint8)
        for step in range(job.rules.max_steps):
            games = batch.running()
            self.n_ended = n - len(games)
            if self.abandoned or not len(games):
                break
            actions = team.process(games, batch.percepts(games))
            letters[games, step] = _LETTER_CODES[actions]
            batch.step(games, actions)

        histories = letters.view(f"S{job.rules.max_steps}").ravel().tolist()
        columns = {
            "score": batch.games["score"].tolist(),
            "steps": batch.games["steps"].tolist(),
            "outcome": [OUTCOMES[outcome] for outcome in batch.games["outcome"].tolist()],
            "actions": [history.decode().rstrip(NO_OP_LETTER) for history in histories],
            "error": [""] * n,
        }
        minds = getattr(team, "minds", np.zeros(0, []))
        for note in "fp_estimate", "estimate_step":
            columns[note] = minds[note].tolist() if note in (minds.dtype.names or ()) else [math.nan] * n
        return Results(self._trials.start, columns)
