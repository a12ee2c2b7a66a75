"""Writing results as Theseus does: the layout of wumpus_out.txt, and score lists."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from experiments.runner.job import Job
from experiments.runner.results import Results, actions_in
from experiments.theseus_boards import narrate
from wumpus.presets import DEFAULT_PITS
from wumpus.support.files import atomic_write

# On the first line, this says that the seed below is one of ours and not the reference's.
OWN_WORLDS = "(worlds dealt by wumpus-pomdp)"

_DIVIDER = "\n\n" + "_" * 43 + "\n\n"

Chunks = Callable[[int], Iterable[Results]]  # of the job with this index; can be asked for again


def write_score_list(path: Path, jobs: Sequence[Job], chunks: Chunks) -> None:
    with atomic_write(path) as file:
        for index in range(len(jobs)):
            for results in chunks(index):
                file.write("".join(f"{score}\n" for score in results.columns["score"]).encode())


def write_output(path: Path, jobs: Sequence[Job], chunks: Chunks, transcript: bool) -> None:
    """Several jobs are written one after another, as if their files had been joined."""
    with atomic_write(path) as file:
        for index, job in enumerate(jobs):
            paragraphs = [[_header(job, path)], _games(job, chunks(index)) if transcript else []]
            for text in (*paragraphs, _scores(job, chunks(index))):
                file.writelines(each.encode(errors="backslashreplace") for each in text)


def _header(job: Job, path: Path) -> str:
    rules, own = job.rules, job.reference_seed is None
    fp = f"{rules.fp:.2f}"
    return (
        f"Wumpus-Lite v0.18h{f' {OWN_WORLDS}' if own else ''}\n\n"
        f"Dimensions: {' '.join(str(each.board) for each in job.all_rules)}\n"
        f"Maximum number of steps: {rules.max_steps}\n"
        f"Number of trials: {job.trials}\n"
        f"Random Agent Location: {str(rules.random_start).lower()}\n"
        f"Random number seed: {job.seed if own else job.reference_seed}\n"
        f"Output filename: {path}\n"
        f"Non-Deterministic Forward Probability: {fp if float(fp) == rules.fp else rules.fp}\n"
        + "".join(f"{line}\n" for line in _unusual(job))
        + "\n"
    )


def _unusual(job: Job) -> list[str]:
    """Lines for the settings that Theseus does not have."""
    rules = job.rules
    return (
        [f"Rules: {rules.game}"] * rules.mechanics.wins_by_climbing
        + [f"Pits: {rules.pits}"] * (rules.pits not in (None, DEFAULT_PITS))
        + [f"Pit probability: {rules.pit_probability}"] * (rules.pits is None)
        + [f"Worlds given: {len(job.worlds)}"] * bool(job.worlds)
    )


def _games(job: Job, chunks: Iterable[Results]) -> Iterator[str]:
    for results in chunks:
        for number, trial in zip(results.trials, results.rows(), strict=True):
            yield from narrate(job.game(number), actions_in(trial.actions, trial.steps), job.name)
            yield _DIVIDER


def _scores(job: Job, chunks: Iterable[Results]) -> Iterator[str]:
    total = 0
    for results in chunks:
        scores = results.columns["score"]
        total += sum(scores)
        yield "".join(
            f"Trial {number + 1} score: {score}\n"
            for number, score in zip(results.trials, scores, strict=True)
        )
    yield f"\nTotal Score: {total}\nAverage Score: {total / job.trials}\n"
