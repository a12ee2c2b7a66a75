"""Trials as a pandas table."""

from __future__ import annotations

from typing import Any

import pandas as pd

from experiments._columns import COLUMNS, job_columns, trial_columns
from experiments._job import AgentSource, new_job
from experiments._play import play
from experiments._seeds import checked_seed
from wumpus import Rules
from wumpus._work import Progress, no_progress, worker_count


def run_trials(
    agent: AgentSource,
    rules: Rules | None = None,
    trials: int = 1000,
    seed: int | None = None,
    *,
    workers: int | None = None,
    hide_fp: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Play trials and return a table with a row for each.

    Args:
        agent: A name such as "uba", or a class or function that takes the rules and returns an Agent.
        rules: The standard game at fp 1 if not given.
        trials: How many to play.
        seed: Decides every world and slip, so runs with the same seed can be compared row by row.
            If not given, a fresh one is drawn and recorded in the table.
        workers: How many cores to use; all by default. The results do not depend on it.
        hide_fp: Give the agent the rules with fp=None.
        progress: Called now and then with (task, done, total).
        **options: Passed on to the agent.
    """
    job = new_job(agent, options, rules, hide_fp, trials, checked_seed(seed))
    stretches = play(job, worker_count(workers), progress or no_progress)
    table = pd.concat([pd.DataFrame(trial_columns(results)) for results in stretches], ignore_index=True)
    return table.assign(**job_columns(job))[list(COLUMNS)]
