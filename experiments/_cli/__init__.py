"""The command line. Only this package prints, and it imports nothing slow until the flags are read."""

from __future__ import annotations

import argparse
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from types import FrameType

from experiments._cli.flags import RUN_DESCRIPTION, Parser, add_run_flags


def main(argv: Sequence[str] | None = None) -> int:
    """The `wumpus` command."""
    parser = Parser(prog="wumpus", description="Belief-state planning in the wumpus world.")
    commands = parser.add_subparsers(dest="command", required=True)
    add_run_flags(commands.add_parser("run", help=RUN_DESCRIPTION, description=RUN_DESCRIPTION))
    return _execute(parser, argv)


def run_main(argv: Sequence[str] | None = None) -> int:
    """`python -m experiments.run`."""
    parser = Parser(prog="python -m experiments.run", description=RUN_DESCRIPTION)
    add_run_flags(parser)
    return _execute(parser, argv)


def _execute(parser: argparse.ArgumentParser, argv: Sequence[str] | None) -> int:
    args = parser.parse_args(argv)
    with _prompt_exit():
        from experiments._cli.run import run

        try:
            run(args)
        except BrokenPipeError:  # the reader, `head` say, has seen enough
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 1
        except (ValueError, ImportError, OSError) as error:
            print(f"error: {error}", file=sys.stderr)
            return 2
    return 0


@contextmanager
def _prompt_exit() -> Iterator[None]:
    """Leave at once on Ctrl-C. An exception would wait for running kernels, or get lost in the compiler."""

    def leave(signal_number: int, _frame: FrameType | None) -> None:
        if discard_drafts := getattr(sys.modules.get("wumpus._files"), "discard_drafts", None):
            discard_drafts()
        os.write(2, b"\nStopped.\n")
        os._exit(128 + signal_number)

    previous = {number: signal.signal(number, leave) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
