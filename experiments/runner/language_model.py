"""Playing lba. Its trials mostly wait, so they run on threads, and share one model with its limits."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from experiments.runner.job import Job
from experiments.runner.results import MODEL_FAULTS, Results, Trial
from experiments.runner.sequential import SequentialRunner
from planners import LanguageModel
from planners.agents.language.agent import MODEL_OPTIONS, model_from


def uses_language_model(job: Job) -> bool:
    return job.source == "lba"


def with_one_model(jobs: Sequence[Job], transcript: Path | None = None, resume: bool = False) -> list[Job]:
    """Give a sweep's lba jobs one set of caps and one transcript, and one model for each setting of it."""
    settings = {i: job.options for i, job in enumerate(jobs) if uses_language_model(job)}
    swept = [name for name in MODEL_OPTIONS if len({repr(each[name]) for each in settings.values()}) > 1]
    shared, models = list(jobs), dict[str, LanguageModel]()
    for i, options in settings.items():
        variant = {name: options[name] for name in swept}
        if repr(variant) not in models:
            file = options["transcript"] or (None if options["replay"] else transcript)
            model = model_from({**options, "transcript": file, "reuse": options["reuse"] or resume})
            models[repr(variant)] = (
                model.as_variant(variant, next(iter(models.values()), model)) if swept else model
            )
        shared[i] = replace(jobs[i], model=models[repr(variant)])
    return shared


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
