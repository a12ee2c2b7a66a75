"""The statistics of a job, from counts of its scores, so that memory does not grow with the trials."""

from __future__ import annotations

import math
from collections import Counter
from typing import NamedTuple

import numpy as np

from experiments._job import Job
from experiments._play import Results
from wumpus._terms import DEATH, GOLD


class Summary(NamedTuple):
    """The fields of --json. `se` and `sd` are None for a single trial."""

    agent: str
    fp: float | None
    trials: int
    seed: int
    mean: float
    se: float | None
    sd: float | None
    min: int
    q1: float
    median: float
    q3: float
    max: int
    mode: int
    gold_rate: float
    death_rate: float
    seconds: float

    def interval(self) -> tuple[float, float] | None:
        """Student's 95% confidence interval for the mean."""
        from scipy.special import stdtrit  # slow to import, and --json does without it

        if self.se is None:
            return None
        margin = float(stdtrit(self.trials - 1, 0.975)) * self.se
        return self.mean - margin, self.mean + margin


class Tally:
    def __init__(self) -> None:
        self._scores: Counter[int] = Counter()
        self._outcomes: Counter[int] = Counter()

    def add(self, results: Results) -> None:
        self._scores.update(results.scores.tolist())
        self._outcomes.update(results.outcomes.tolist())

    def summary(self, job: Job, seconds: float) -> Summary:
        scores, counts = np.array(sorted(self._scores.items()), np.int64).T
        n = int(counts.sum())
        mean = float(scores @ counts / n)
        sd = math.sqrt(((scores - mean) ** 2 * counts).sum() / (n - 1)) if n > 1 else None

        def quantile(share: float) -> float:
            """Interpolated between neighbouring ranks, as numpy and pandas do."""
            rank = share * (n - 1)
            below, above = scores[
                np.searchsorted(counts.cumsum(), [math.floor(rank), math.ceil(rank)], "right")
            ]
            return float(below + (above - below) * (rank % 1))

        return Summary(
            agent=job.name,
            fp=job.rules.fp,
            trials=n,
            seed=job.seed,
            mean=mean,
            se=None if sd is None else sd / math.sqrt(n),
            sd=sd,
            min=int(scores[0]),
            q1=quantile(0.25),
            median=quantile(0.5),
            q3=quantile(0.75),
            max=int(scores[-1]),
            mode=int(scores[counts.argmax()]),
            gold_rate=self._outcomes[GOLD] / n,
            death_rate=self._outcomes[DEATH] / n,
            seconds=round(seconds, 3),
        )
