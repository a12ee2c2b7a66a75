"""Playing a chunk of trials all at once, for a built-in agent that can."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from experiments.runner.job import Job
from experiments.runner.results import LETTERS, NO_OP_LETTER, Results, Trial
from experiments.runner.seeds import AGENT, SLIPS, WORLD, TrialSeeds, trial_seeds
from planners.batch import PlaysBatches
from wumpus import Rules
from wumpus.batch import GameBatch
from wumpus.terms import OUTCOMES, Indices

_MAX_CELLS = 20_000_000  # bytes of actions, or of pits, in one batch

_LETTER_CODES = np.frombuffer(LETTERS.encode(), np.uint8)

Agents = dict[Rules, PlaysBatches]  # one for each of a job's boards


def batch_size(agents: Agents) -> int:
    return min(
        min(agent.batch_size, _MAX_CELLS // max(rules.max_steps, rules.board.n_squares))
        for rules, agent in agents.items()
    )


class Lockstep:
    """One batch, played on one thread and watched from another."""

    def __init__(self, job: Job, agents: Agents, trials: range) -> None:
        self._job, self._agents, self._trials = job, agents, trials
        self.n_ended = 0
        self.abandoned = False

    def play(self) -> Results:
        job, first = self._job, self._trials.start
        seeds = trial_seeds(job.seed, self._trials)
        if len(self._agents) == 1:
            return Results(first, self._play_board(job.all_rules[0], np.arange(len(self._trials)), seeds))
        by_board: dict[Rules, list[int]] = {}
        for trial in self._trials:
            by_board.setdefault(job.rules_of(trial), []).append(trial - first)
        played: dict[int, Trial] = {}
        for rules, rows in by_board.items():
            columns = self._play_board(rules, np.array(rows), seeds.take(rows, axis=1))
            played.update(zip(rows, Results(first, columns).rows(), strict=True))
        return Results.of(first, [played[row] for row in range(len(played))])

    def _play_board(self, rules: Rules, rows: Indices, seeds: TrialSeeds) -> dict[str, list[Any]]:
        job, n, ended_before = self._job, len(rows), self.n_ended
        worlds: Any = seeds[WORLD]
        if job.records_worlds or job.reference_seed is not None:
            worlds = [job.chosen_world(self._trials[row]) for row in rows]
        batch, agents = GameBatch(rules, worlds, seeds[SLIPS]), self._agents[rules].new_batch(seeds[AGENT])

        letters = np.full((n, job.rules.max_steps), ord(NO_OP_LETTER), np.uint8)
        for step in range(job.rules.max_steps):
            games = batch.running()
            self.n_ended = ended_before + n - len(games)
            if self.abandoned or not len(games):
                break
            actions = agents.process(games, batch.percepts(games))
            letters[games, step] = _LETTER_CODES[actions]
            batch.step(games, actions)

        histories = letters.view(f"S{job.rules.max_steps}").ravel().tolist()
        columns = {
            "score": batch.games["score"].tolist(),
            "steps": batch.games["steps"].tolist(),
            "outcome": [OUTCOMES[outcome] for outcome in batch.games["outcome"].tolist()],
            "actions": [history.decode().rstrip(NO_OP_LETTER) for history in histories],
            "error": [""] * n,
            "notes": [""] * n,
            "ms_per_decision": [math.nan] * n,
        }
        memories = getattr(agents, "memories", np.zeros(0, []))
        for name in "fp_estimate", "estimate_step":
            columns[name] = (
                memories[name].tolist() if name in (memories.dtype.names or ()) else [math.nan] * n
            )
        return columns
