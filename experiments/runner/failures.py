"""What the run does about an agent that fails."""

from __future__ import annotations

import json
import shlex
from collections.abc import Iterator

from experiments.results.settings import rules_flags
from experiments.runner.job import Job
from experiments.runner.results import (
    LOST_PROCESS,
    MISCONFIGURED,
    MODEL_FAULTS,
    NO_START,
    OUTAGE,
    Results,
    Trial,
    failure,
)
from experiments.submissions.agent_loading import UserAgent
from planners.llm.exchange import ModelMisconfigured, ModelUnavailable

# Each hang costs the time limit and a new process, so an agent that always hangs is not played on.
MAX_LOSSES_IN_A_ROW = 5

_FORFEIT = (
    f"not played: the agent passed a limit or ended its process in {MAX_LOSSES_IN_A_ROW} trials in a row"
)
_FORFEITS_AT_A_TIME = 20_000


class AgentError(RuntimeError):
    """An agent raised, returned no action, ran out of time or memory, or ended its process."""


class FailurePolicy:
    """Reviews a job's trials in order, so its verdicts depend on neither the workers nor a resume."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._losses_in_a_row = 0
        self.next_trial = 0
        self.forfeit = ""  # the error of every trial from now on, once there is no point in playing them
        self._forfeit_notes = ""

    def review(self, results: Results) -> None:
        self.next_trial = results.trials.stop
        errors = results.columns["error"]
        for error, notes in zip(errors, results.columns["notes"], strict=True) if any(errors) else [("", "")]:
            self._losses_in_a_row = self._losses_in_a_row + 1 if error.startswith(LOST_PROCESS) else 0
            if error.startswith(NO_START):
                self.forfeit, self._forfeit_notes = error, notes
            elif self._losses_in_a_row == MAX_LOSSES_IN_A_ROW:
                self.forfeit = _FORFEIT

    def forfeits(self) -> Iterator[Results]:
        for first in range(self.next_trial, self._job.trials, _FORFEITS_AT_A_TIME):
            yield Results.of(
                first,
                [failure(self.forfeit, notes=self._forfeit_notes)]
                * min(_FORFEITS_AT_A_TIME, self._job.trials - first),
            )


def ends_the_run(job: Job, error: str) -> bool:
    return bool(error) and (not job.keep_going or error.startswith(MODEL_FAULTS))


def error_for(job: Job, number: int, trial: Trial) -> Exception:
    """The exception that ends a run at a failed trial."""
    if trial.error.startswith(NO_START):
        return ValueError(f"{job.name} {trial.error}")
    if trial.error.startswith(MISCONFIGURED):
        return ModelMisconfigured(trial.error.removeprefix(MISCONFIGURED))
    if trial.error.startswith(OUTAGE):
        return ModelUnavailable(f"{trial.error.removeprefix(OUTAGE)}. Trial {number} is not scored")
    step = "" if trial.error.startswith(LOST_PROCESS) else f", step {trial.steps}"
    return AgentError(
        f"in trial {number}{step}, {job.name} {trial.error}\nTo replay it: {_how_to_replay(job, number)}"
    )


def _how_to_replay(job: Job, number: int) -> str:
    rules, given = job.rules_of(number), job.given_world(number) if job.worlds else None
    if callable(job.source) or (given and not given.path):
        reference = "" if job.reference_seed is None else f", reference_seed={job.reference_seed}"
        reference += f", world={given.world!r}" if given else ""
        return (
            f"play the agent in experiments.trial_game({rules}, seed={job.seed}, trial={number}{reference})"
        )
    words = ["python", "-m", "experiments.run"]
    words += ["--agent", job.source.spec if isinstance(job.source, UserAgent) else job.source]
    for key, value in job.options.items():
        words += ["--set", f"{key}={json.dumps(value, default=str)}"]
    words += [*rules_flags(rules), "--seed", str(job.seed), *["--hide-fp"] * job.hide_fp]
    words += ["--world", given.path] if given else []
    words += ["--orientation", given.orientation] if given and given.orientation else []
    words += ["-r", str(job.reference_seed)] * (job.reference_seed is not None)
    words += ["--tries", str(job.tries)] * (job.tries > 1)
    return shlex.join([*words, "--show", str(number)])
