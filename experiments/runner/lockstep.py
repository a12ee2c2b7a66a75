"""Playing a chunk of trials all at once, for a built-in agent that can.

All the games take their first step together, then their second, and so on. Each step is then one call into
compiled code for the agent and one for the simulator, and games with the same percepts so far share a
decision. The results are those that `sequential` gives.
"""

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
from wumpus.support.progress import Progress
from wumpus.terms import OUTCOMES, Indices
from wumpus.trial_rules import as_told

_MAX_CELLS = 20_000_000  # bytes of actions, or of pits, in one batch

_LETTER_CODES = np.frombuffer(LETTERS.encode(), np.uint8)

BatchAgents = dict[Rules, PlaysBatches]  # the agent for each of a job's boards


def batch_agents(job: Job) -> BatchAgents:
    """The agents that play a job in lockstep; empty if it must be played one game at a time."""
    if job.timing:  # games in a batch share their decisions, which would then have no time of their own
        return {}
    return _agents_with_batches(job)


def prepare_agents(job: Job, workers: int, progress: Progress) -> None:
    """Build the tables of a job's agent, so that it finds them in the cache when it plays game by game."""
    _prepare(_agents_with_batches(job), workers, progress)


def batch_size(agents: BatchAgents) -> int:
    """The most games that one batch may hold."""
    return min(
        min(agent.batch_size, _MAX_CELLS // max(rules.max_steps, rules.board.n_squares))
        for rules, agent in agents.items()
    )


def _agents_with_batches(job: Job) -> BatchAgents:
    if not job.built_in:  # a user's subclass may have a `process` of its own, which batches would bypass
        return {}
    by_told_rules = {told: job.new_agent(told) for told in job.told_rules}
    agents = {rules: by_told_rules[as_told(rules)] for rules in job.all_rules}
    return {rules: agent for rules, agent in agents.items() if isinstance(agent, PlaysBatches)}


def _prepare(agents: BatchAgents, workers: int, progress: Progress) -> None:
    for agent in dict.fromkeys(agents.values()):
        agent.prepare(workers, progress)


class LockstepExecutor:
    """Plays each chunk as one batch, on the thread that calls it."""

    def __init__(self, job: Job, agents: BatchAgents, workers: int, progress: Progress) -> None:
        self._job = job
        self._agents = agents
        self._batches: dict[int, _Batch] = {}  # those in play, by their first trial
        _prepare(agents, workers, progress)

    def play(self, trials: range) -> Results:
        """Play these trials and return their results."""
        batch = _Batch(self._job, self._agents, trials)
        self._batches[trials.start] = batch
        try:
            return batch.play()
        finally:
            self._batches.pop(trials.start, None)

    def n_ended(self) -> int:
        """How many trials have ended in the chunks that are still in play."""
        return sum(batch.n_ended for batch in list(self._batches.values()))

    def close(self) -> None:
        """Stop the batches that are in play at their next step."""
        for batch in list(self._batches.values()):
            batch.is_abandoned = True


class _Batch:
    """One chunk, played on one thread and watched from another."""

    def __init__(self, job: Job, agents: BatchAgents, trials: range) -> None:
        self._job = job
        self._agents = agents
        self._trials = trials
        self.n_ended = 0
        self.is_abandoned = False

    def play(self) -> Results:
        job = self._job
        first = self._trials.start
        seeds = trial_seeds(job.seed, self._trials)
        if len(self._agents) == 1:
            return Results(first, self._play_board(job.all_rules[0], np.arange(len(self._trials)), seeds))

        # Only games on one board can step together, so each board's are played apart and then put in order.
        rows_by_board: dict[Rules, list[int]] = {}
        for row, trial in enumerate(self._trials):
            rows_by_board.setdefault(job.rules_of(trial), []).append(row)
        played: dict[int, Trial] = {}
        for rules, rows in rows_by_board.items():
            columns = self._play_board(rules, np.array(rows), seeds.take(rows, axis=1))
            played.update(zip(rows, Results(first, columns).rows(), strict=True))
        return Results.of(first, [played[row] for row in range(len(played))])

    def _play_board(self, rules: Rules, rows: Indices, seeds: TrialSeeds) -> dict[str, list[Any]]:
        """Play these rows of the chunk, which share their rules, and return their result columns."""
        job = self._job
        n_games = len(rows)
        worlds: Any = seeds[WORLD]
        if job.records_worlds or job.reference_seed is not None:
            worlds = [job.chosen_world(self._trials[row]) for row in rows]
        batch = GameBatch(rules, worlds, seeds[SLIPS])
        agents = self._agents[rules].new_batch(seeds[AGENT])

        ended_before = self.n_ended
        letters = np.full((n_games, rules.max_steps), ord(NO_OP_LETTER), np.uint8)  # [game, step]
        for step in range(rules.max_steps):
            running = batch.running()
            self.n_ended = ended_before + n_games - len(running)
            if self.is_abandoned or len(running) == 0:
                break
            actions = agents.process(running, batch.percepts(running))
            letters[running, step] = _LETTER_CODES[actions]
            batch.step(running, actions)

        histories = letters.view(f"S{rules.max_steps}").ravel().tolist()
        return {
            "score": batch.games["score"].tolist(),
            "steps": batch.games["steps"].tolist(),
            "outcome": [OUTCOMES[outcome] for outcome in batch.games["outcome"].tolist()],
            "actions": [history.decode().rstrip(NO_OP_LETTER) for history in histories],
            "error": [""] * n_games,
            "notes": [""] * n_games,
            "ms_per_decision": [math.nan] * n_games,
            "fp_estimate": _remembered(agents, "fp_estimate", n_games),
            "estimate_step": _remembered(agents, "estimate_step", n_games),
            "belief_exact": np.broadcast_to(getattr(agents, "belief_exact", None), n_games).tolist(),
        }


def _remembered(agents: Any, name: str, n_games: int) -> list[float]:
    """A field of each game's memory in a batch of agents, or NaNs if they keep no such field."""
    memories = getattr(agents, "memories", None)
    if memories is None or name not in (memories.dtype.names or ()):
        return [math.nan] * n_games
    return memories[name].tolist()
