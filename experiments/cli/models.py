"""What the run command does for lba: its transcript, and resuming after the model fails."""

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
from planners.llm.transcript import Recording


def seed_to_replay(args: argparse.Namespace) -> int | None:
    files = [value for key, value in args.options if key in ("replay", "lba.replay")]
    if not (files and "lba" in args.agent.lower()):
        return None
    return Recording(Path(str(files[-1])).expanduser()).last_label.get("seed")


def with_transcript(jobs: list[Job], args: argparse.Namespace, out: Path) -> list[Job]:
    options = next((job.options for job in jobs if uses_language_model(job)), None)
    if options is None:
        return jobs
    transcript = Path(
        str(options["transcript"] or out.with_name(f"{out.stem}.transcript.jsonl"))
    ).expanduser()
    if transcript.resolve() in [path.resolve() for path in (out, args.scores, args.theseus_file) if path]:
        raise ValueError(f"the transcript needs a file of its own, not {transcript}")
    jobs = with_one_model(jobs, transcript, args.resume)
    if options["transcript"] or not options["replay"]:
        print(f"Prompts and replies go to {transcript}", file=sys.stderr)
    return jobs


@contextmanager
def resumable_from_the_start(jobs: Sequence[Job], journal: Journal) -> Iterator[None]:
    """Replies are paid for long before a trial ends, so the journal keeps the seed from the first of them."""
    advice = f"The run so far is in {journal.path}; add --resume to go on."
    if early := any(map(uses_language_model, jobs)) and not journal.path.exists():
        journal.create()
        on_interrupt_say(advice)
    try:
        yield
    except ModelUnavailable as error:
        journal.create()
        raise ModelUnavailable(f"{error}. {advice}") from None
    except ValueError:
        if early and journal.is_empty() and not any(job.model and job.model.tokens for job in jobs):
            journal.discard()
        raise
