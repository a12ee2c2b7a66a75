"""What the run command adds for an agent that asks a language model.

Its replies are paid for. So they always go to a transcript, and a run can be resumed from its very first one.
"""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from experiments.cli.interrupts import on_interrupt_say
from experiments.results.journal import Journal
from experiments.runner.job import Job
from experiments.runner.language_model import uses_language_model, with_one_model
from planners import ModelUnavailable
from planners.llm.exchange import Settings
from planners.llm.model import checked_settings, file_path
from planners.llm.transcript import to_replay


def seed_to_replay(args: argparse.Namespace) -> int | None:
    """Return the seed of the run that --set replay=FILE plays again, or None if nothing is replayed."""
    options = {name.removeprefix("lba."): value for name, value in args.options}
    if not (options.get("replay") and "lba" in args.agent.lower()):
        return None
    given = checked_settings(*(options.get(name) for name in Settings._fields))
    return to_replay(file_path(options["replay"]), given).last_label.get("seed")


def with_transcript(jobs: list[Job], args: argparse.Namespace, out: Path) -> list[Job]:
    """Return the jobs with their models, whose transcript lies beside `out` unless one is named."""
    options = next((job.options for job in jobs if uses_language_model(job)), None)
    if options is None:
        return jobs
    transcript = file_path(options["transcript"] or out.with_name(f"{out.stem}.transcript.jsonl"))
    if transcript.resolve() in [path.resolve() for path in (out, args.scores, args.theseus_file) if path]:
        raise ValueError(f"the transcript needs a file of its own, not {transcript}")
    jobs = with_one_model(jobs, transcript, args.resume)
    if options["transcript"] or not options["replay"]:
        print(f"Prompts and replies go to {transcript}", file=sys.stderr)
    return jobs


@contextmanager
def resumable_from_the_start(jobs: Sequence[Job], journal: Journal) -> Iterator[None]:
    """Make the journal before the first reply, long before a trial ends, so that it keeps the run's seed.

    It is removed again if a wrong setting stops the run before any reply has come.
    """
    advice = f"The run so far is in {journal.path}; add --resume to go on."
    is_made_early = any(map(uses_language_model, jobs)) and not journal.path.exists()
    if is_made_early:
        journal.create()
        on_interrupt_say(advice)
    try:
        yield
    except ModelUnavailable as error:
        journal.create()
        raise ModelUnavailable(f"{error}. {advice}") from None
    except ValueError:
        has_replies = any(job.model and job.model.tokens for job in jobs)
        if is_made_early and journal.is_empty() and not has_replies:
            journal.discard()
        raise
