"""The command line. It is the only package that prints.

Each command is a function beside the one that declares its flags, in the module for its audience:

    run          run
    results      compare, table, plot, report, replay, grade
    teaching     mark, worlds
    reasoning    dataset, quiz
    solving      policy, bound, export
    play         play

They share `options` (common flags), `values` (how a flag's text is read), `progress` and `interrupts`.
`models` is what `run` adds for a language model, and `terminal_game` and `keys` are the screen of `play`.
A command imports the library inside its function, so that `--help` waits for neither numba nor pandas.
"""

from __future__ import annotations

import gc
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from experiments.cli import play, reasoning, results, run, solving, teaching
from experiments.cli.interrupts import prompt_exit
from experiments.cli.options import Args, Parser
from wumpus.support.runtime import collector_paused


def main(argv: Sequence[str] | None = None) -> int:
    """Run the `wumpus` command, and return its exit status."""
    parser = Parser(prog="wumpus", description="Belief-state planning in the wumpus world.")
    commands = parser.add_subparsers(dest="command", required=True)
    for audience in run, results, teaching, reasoning, solving, play:
        audience.add_commands(commands)
    return _execute(parser.parse_args(argv))


def run_main(argv: Sequence[str] | None = None) -> int:
    """Run `python -m experiments.run`, and return its exit status."""
    parser = Parser(prog="python -m experiments.run", description=run.run.__doc__)
    run.add_run_flags(parser)
    parser.set_defaults(function=run.run)
    return _execute(parser.parse_args(argv))


def _execute(args: Args) -> int:
    """Call a command. Bad input gives status 2, and an agent's or a model's failure 1, with one message."""
    with prompt_exit():
        with collector_paused():  # imports make many objects, and free none
            # numba comes first: at the end of a long chain of imports, it was measured to load more slowly.
            import_module("wumpus.jit.kernels")
            import_module("experiments.study")  # which brings in most of the library
            from experiments import AgentError
            from planners import ModelUnavailable

            gc.freeze()  # so that no later collection goes through the modules either

        warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"  # type: ignore[assignment]
        try:
            args.function(args)
            sys.stdout.flush()
        except BrokenPipeError:  # the reader of the output, such as `head`, has closed it
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 1
        except (AgentError, ModelUnavailable) as error:
            print(f"error: {error}", file=sys.stderr)
            return 1
        except (ValueError, ImportError, OSError) as error:
            print(f"error: {_cause(error)}", file=sys.stderr)
            return 2
    gc.freeze()  # so that the collection at exit skips what the command imported, such as pandas
    return 0


def _cause(error: Exception) -> str:
    """Return an error's message. For the system's own, that is the file and the cause, with no number."""
    if isinstance(error, OSError) and error.filename and error.strerror:
        return f"{error.filename}: {error.strerror}"
    return str(error)
