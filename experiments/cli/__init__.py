"""The command line. Only this package prints, and it imports nothing slow until the flags are read.

Start with `flags` and `run`. Each command has a module of its name, and the other modules serve those.
"""

from __future__ import annotations

import argparse
import gc
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from experiments.cli.flags import courses, playing, reasoning, results
from experiments.cli.flags.common import Parser
from experiments.cli.interrupts import prompt_exit
from wumpus.support.collector import collector_paused

# Each command is the function of that name in the module of that name.
_COMMANDS = {
    "run": ("Play trials of the wumpus world, save them, and print their statistics.", playing.add_run_flags),
    "compare": (
        "Give the difference in mean score between two results, with its interval.",
        results.add_compare_flags,
    ),
    "table": ("Write the mean scores of some results as Markdown, LaTeX or CSV.", results.add_table_flags),
    "plot": ("Draw some results as PDF, SVG or PNG.", results.add_plot_flags),
    "policy": ("Export a deterministic agent's policy as a graph.", playing.add_policy_flags),
    "replay": ("Show a saved trial step by step.", results.add_replay_flags),
    "grade": ("Grade saved trials, decision by decision, against the planner.", results.add_grade_flags),
    "mark": ("Mark a class's submissions: a gradebook, and a page for each student.", courses.add_mark_flags),
    "worlds": ("Write a set of world files.", courses.add_worlds_flags),
    "report": (
        "Write one HTML page with the statistics, plots and trials of some results.",
        results.add_report_flags,
    ),
    "dataset": (
        "Write a row for each decision of an agent, with the belief and the action values.",
        reasoning.add_dataset_flags,
    ),
    "quiz": (
        "Make a reasoning quiz with exact answers, put it to a model, or score it.",
        reasoning.add_quiz_flags,
    ),
    "play": ("Play a game yourself, and see your regret move by move.", playing.add_play_flags),
    "bound": ("Prove an upper bound on any agent's expected score.", playing.add_bound_flags),
    "export": ("Write a small game in Cassandra's .pomdp format.", playing.add_export_flags),
}


def main(argv: Sequence[str] | None = None) -> int:
    """The `wumpus` command."""
    parser = Parser(prog="wumpus", description="Belief-state planning in the wumpus world.")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, (description, add_flags) in _COMMANDS.items():
        add_flags(commands.add_parser(name, help=description, description=description))
    args = parser.parse_args(argv)
    return _execute(args.command, args)


def run_main(argv: Sequence[str] | None = None) -> int:
    """`python -m experiments.run`."""
    description, add_flags = _COMMANDS["run"]
    parser = Parser(prog="python -m experiments.run", description=description)
    add_flags(parser)
    return _execute("run", parser.parse_args(argv))


def _execute(command: str, args: argparse.Namespace) -> int:
    with prompt_exit():
        with collector_paused():
            from experiments import AgentError
            from planners import ModelUnavailable

            module = import_module(f"{__name__}.{command}")
            gc.freeze()  # so that no later collection, or the one at exit, goes through the modules either

        warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"  # type: ignore[assignment]
        try:
            getattr(module, command)(args)
            sys.stdout.flush()
        except BrokenPipeError:  # the reader of the output, such as `head`, has closed it
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 1
        except (ValueError, ImportError, OSError, AgentError, ModelUnavailable) as error:
            print(f"error: {error}", file=sys.stderr)
            return 1 if isinstance(error, AgentError | ModelUnavailable) else 2
    return 0
