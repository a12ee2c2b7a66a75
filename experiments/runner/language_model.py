"""Playing an agent that asks a language model.

Its trials mostly wait, so they run on threads. All the trials of a command share one set of limits and one
transcript, and those with the same settings share one `LanguageModel`.
"""

from __future__ import annotations

import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from experiments.runner.job import Job
from experiments.runner.results import Results, Trial
from experiments.runner.sequential import SequentialRunner
from planners import LanguageModel
from planners.agents.language.agent import MODEL_OPTIONS, model_from
from planners.llm.exchange import DEFAULT_MODEL


def uses_language_model(job: Job) -> bool:
    """Whether the job's agent is a built-in one that asks a language model."""
    return job.built_in is not None and job.built_in.uses_language_model


def with_one_model(jobs: Sequence[Job], transcript: Path | None = None, resume: bool = False) -> list[Job]:
    """Return the jobs, with `model` filled in for those whose agent asks a language model.

    Args:
        jobs: All the jobs of a command.
        transcript: Where replies go, unless the options name a file or replay one.
        resume: Take the replies that the transcript already has.
    """
    all_options = [job.options for job in jobs if uses_language_model(job)]
    swept = [name for name in MODEL_OPTIONS if len({repr(options[name]) for options in all_options}) > 1]
    models: dict[str, LanguageModel] = {}

    def with_model(job: Job) -> Job:
        variant = {name: job.options[name] for name in swept}
        if repr(variant) not in models:
            model = _new_model(job, transcript, resume)
            if swept:
                model = model.as_variant(variant, first=next(iter(models.values()), model))
            models[repr(variant)] = model
        return _played_by(job, models[repr(variant)])

    return [with_model(job) if uses_language_model(job) else job for job in jobs]


def _new_model(job: Job, transcript: Path | None, resume: bool) -> LanguageModel:
    options = dict(job.options)
    if not (options["transcript"] or options["replay"]):
        options["transcript"] = transcript
    if resume:
        options["reuse"] = True
    return model_from(options)


def _played_by(job: Job, model: LanguageModel) -> Job:
    """Return the job with this model. A replay's results are filed under the model that was recorded."""
    options = dict(job.options)
    if options["replay"]:
        for name, value in model.settings._asdict().items():
            if options[name] is None and value != DEFAULT_MODEL:
                options[name] = value
    return replace(job, options=options, model=model)


class LanguageModelExecutor:
    """Plays a job's trials on the threads that call `play`."""

    def __init__(self, job: Job) -> None:
        self._model = (job.model or model_from(job.options)).cancellable_copy()
        self._job = replace(job, model=self._model)
        self._fault: Trial | None = None
        self._under_way: set[range] = set()
        self._game_ended = threading.Condition()

    def play(self, trials: range) -> Results:
        """Return the result of the one trial in the range. Once the model has failed, no game is begun."""
        self._under_way.add(trials)
        try:
            trial = self._fault or SequentialRunner(self._job, owns_process=False).play(trials.start)
        finally:
            with self._game_ended:
                self._under_way.remove(trials)
                self._game_ended.notify()
        if trial.is_model_fault:
            self._fault = trial
        return Results.of(trials.start, [trial])

    def close(self) -> None:
        """Stop the trials that are under way.

        After the model's fault, the replies that are still due are awaited and recorded, since they are paid
        for. Ctrl-C does not wait for them.
        """
        self._model.cancel()
        try:
            if self._fault:
                with self._game_ended:
                    self._game_ended.wait_for(lambda: not self._under_way)
        finally:
            self._model.stop_recording()  # or a late reply could replace one that a later run has played
