"""Playing lba. Its trials mostly wait, so they run on threads, and share one model with its limits."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from experiments.runner.job import Job
from experiments.runner.results import MODEL_FAULTS, Results, Trial
from experiments.runner.sequential import SequentialRunner
from planners.agents.language.agent import model_from


def uses_language_model(job: Job) -> bool:
    return job.source == "lba"


def with_one_model(jobs: Sequence[Job], transcript: Path | None = None, resume: bool = False) -> list[Job]:
    """Give a sweep's lba jobs, which differ only in fp, one model, so that its caps hold for them all."""
    options = next((dict(job.options) for job in jobs if uses_language_model(job)), None)
    if options is None:
        return list(jobs)
    options["transcript"] = options["transcript"] or (None if options["replay"] else transcript)
    model = model_from(options | {"reuse": options["reuse"] or resume})
    return [replace(job, model=model) if uses_language_model(job) else job for job in jobs]


class LanguageModelExecutor:
    def __init__(self, job: Job) -> None:
        self._model = (job.model or model_from(job.options)).cancellable_copy()
        self._job = replace(job, model=self._model)
        self._fault: Trial | None = None

    def play(self, trials: range) -> Results:
        """One trial. Once the model has failed, no further game is begun."""
        trial = self._fault or SequentialRunner(self._job, owns_process=False).play(trials.start)
        if trial.error.startswith(MODEL_FAULTS):
            self._fault = trial
        return Results.of(trials.start, [trial])

    def close(self) -> None:
        self._model.cancel()
