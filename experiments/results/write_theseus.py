"""Writing results as Theseus does: the layout of wumpus_out.txt, and score lists."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from experiments.results.theseus_boards import narrate
from experiments.decisions.replay import Recording
from experiments.runner.job import Job
from experiments.runner.results import Results, actions_in
from experiments.results.settings import rules_columns
from wumpus import Rules
from wumpus.support.files import atomic_write

# On the first line, this says that the seed below is one of ours and not the reference's.
OWN_WORLDS = "(worlds dealt by wumpus-pomdp)"

# The header's label for each setting that Theseus has.
THESEUS_LABELS = {
    "size": "Dimensions",
    "max_steps": "Maximum number of steps",
    "random_start": "Random Agent Location",
    "fp": "Non-Deterministic Forward Probability",
}

# Any other setting gets a line only where it departs from these values.
USUAL = {column: value for column, value in rules_columns(Rules()).items() if column not in THESEUS_LABELS}
LABELS = THESEUS_LABELS | {column: column.replace("_", " ").capitalize() for column in USUAL}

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
    rules, own, cells = job.rules, job.reference_seed is None, rules_columns(job.rules)
    fp = f"{rules.fp:.2f}"
    lines = {
        LABELS["size"]: " ".join(dict.fromkeys(str(each.board) for each in job.all_rules)),
        LABELS["max_steps"]: rules.max_steps,
        "Number of trials": job.trials,
        LABELS["random_start"]: str(rules.random_start).lower(),
        "Random number seed": job.seed if own else job.reference_seed,
        "Output filename": path,
        LABELS["fp"]: fp if float(fp) == rules.fp else rules.fp,
        **{LABELS[column]: cells[column] for column in USUAL if cells[column] != USUAL[column]},
        "Worlds given": len(job.worlds) or None,
    }
    settings = "".join(f"{label}: {value}\n" for label, value in lines.items() if value is not None)
    return f"Wumpus-Lite v0.18h{f' {OWN_WORLDS}' if own else ''}\n\n{settings}\n"


def _games(job: Job, chunks: Iterable[Results]) -> Iterator[str]:
    for results in chunks:
        for number, trial in zip(results.trials, results.rows(), strict=True):
            yield from narrate(Recording(job.game(number), actions_in(trial.actions, trial.steps)), job.name)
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
