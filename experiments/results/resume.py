"""Playing a job through its journal, and finding what --resume should go on from."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from experiments.results.columns import digest_of, job_columns
from experiments.results.journal import SUFFIX, Journal, journal_path, saved_seed
from experiments.results.same_run import WORLDS, refuse_other_settings
from experiments.runner.cluster import Cluster
from experiments.runner.failures import FailurePolicy
from experiments.runner.job import Job
from experiments.runner.results import Results, Trial
from experiments.runner.schedule import play
from wumpus.support.progress import Progress


def play_with_journal(
    index: int,
    job: Job,
    journal: Journal,
    workers: int,
    cluster: Cluster | None,
    progress: Progress,
    forfeit: str = "",
) -> Iterator[Results]:
    """A job's results: those in the journal, and then the rest. With `forfeit`, those fail unplayed."""
    policy = FailurePolicy(job)
    for results in journal.chunks(index):
        policy.review(results)
        yield results
    policy.forfeit, saved_at = policy.forfeit or forfeit, time.perf_counter()
    for results in play(job, workers, progress, cluster, policy):
        previous, saved_at = saved_at, time.perf_counter()
        try:
            journal.append(index, results, saved_at - previous)
        except OSError as error:
            raise OSError(f"cannot write {journal.path}: {error.strerror}") from error
        yield results


def latest_unfinished(folder: Path) -> Path:
    journals = sorted(folder.glob(f"*{SUFFIX}"), key=lambda path: path.stat().st_mtime)
    if not journals:
        raise ValueError(f"there is no unfinished run in {folder}/; name the run's file with --out")
    return journals[-1].with_suffix("")


def seed_to_resume(out: Path) -> int | None:
    if journal_path(out).exists():
        return saved_seed(journal_path(out))
    return int(_load(out)["seed"].iloc[0]) if out.exists() else None


def journal_finished_run(out: Path, jobs: Sequence[Job], journal: Journal) -> None:
    """Resuming a run that did finish plays nothing again, provided that it is the same run."""
    from experiments.analysis.groups import by_configuration  # it needs pandas

    groups = [group.rows for group in by_configuration(_load(out))]
    saved = [
        rows.head(1).astype(object).where(rows.head(1).notna(), None).to_dict("records")[0] for rows in groups
    ]
    by_trial = ("world", "world_file", *["size"] * any(job.worlds or not job.rules.size for job in jobs))
    settings = [
        {name: first.get(name) for name in job_columns(jobs[0]) if name not in by_trial}
        | {"trials": len(rows), "timing": bool(rows["ms_per_decision"].notna().any())}
        | {
            WORLDS: digest_of(rows.sort_values("trial").get("world", []))
            if jobs[0].worlds or jobs[0].tries == 1
            else None
        }
        for first, rows in zip(saved, groups, strict=True)
    ]
    refuse_other_settings(out, settings, jobs)
    for index, rows in enumerate(groups):
        rows = rows.sort_values("trial").astype({"estimate_step": float})
        journal.append(index, Results(0, {name: rows[name].tolist() for name in Trial._fields}), seconds=0.0)


def _load(path: Path) -> Any:
    from experiments import load  # pandas is slow to import, and other runs do without it

    table = load(path)
    if missing := [name for name in ("seed", *Trial._fields) if name not in table]:
        raise ValueError(f"cannot resume from {path}: it has no column {', '.join(missing)}")
    return table
