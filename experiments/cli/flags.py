"""The flags of each command."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from experiments.cli import readers
from experiments.cli.readers import megabytes, option, path, probabilities, probability, seconds, whole
from experiments.settings import flags_of
from wumpus.rules import SETTINGS

# How the flag of a setting is read: by the setting's name, or else by its type.
_SETTING_READERS: dict[object, dict[str, Any]] = {
    "fp": {"type": probability, "metavar": "P"},
    "size": {"type": readers.size, "metavar": "N|WxH"},
    "game": {"metavar": "NAME|FILE"},
    int: {"type": whole, "metavar": "N"},
    float: {"type": readers.number, "metavar": "X"},
    bool: {"type": readers.true_or_false, "metavar": "true|false"},
    str: {"metavar": "TEXT"},
}


class _Store(argparse.Action):
    """The last of a repeated flag counts, so that make's ARGS can override a target's; but not silently."""

    def __call__(
        self, parser: Any, namespace: argparse.Namespace, value: Any, flag: str | None = None
    ) -> None:
        given = vars(namespace).setdefault("_given", {})
        if given.setdefault(self.dest, value) != value:
            advice = "; for several, list them with commas" * (self.dest in ("agent", "fp"))
            print(f"warning: {flag} is given twice, and only the last counts{advice}", file=sys.stderr)
        setattr(namespace, self.dest, value)


class Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        # An abbreviation that works today would break when a later release adds a flag like it.
        super().__init__(allow_abbrev=False, **settings)
        self.register("action", None, _Store)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message} (see {self.prog} --help)\n")


def add_run_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("what to play").add_argument
    add(
        "--agent",
        default="uba",
        metavar="A,B",
        help="sra, mra, kba, uba (the default), expectimax, pomcp, rla, lba or random; or an agent or planner "
        "of your own, as FILE.py, FILE.py:Name, module:Name, exec:COMMAND, policy.json or a folder",
    )
    add(
        "--sweep",
        type=readers.sweep,
        action="append",
        default=[],
        metavar="KEY=A,B",
        help="play each value of an option or a rule, such as uba.depth=1,2,3 or rule.arrows=0,1; once for each",
    )
    _add_options_flag(add, "an agent's option, such as depth=3, or uba.depth=3 for that agent alone")
    add(
        *flags_of("fp"),
        type=probabilities,
        metavar="P",
        help="the probability that a move goes ahead and does not slip, or a list: 1,0.8,1/3 (default: 1)",
    )
    _add_trial_flags(add)
    _add_tries_flag(add)
    _add_rules_flags(add, but="fp")

    add = parser.add_argument_group("how to play it").add_argument
    add(
        "--exact",
        action="store_true",
        help="score a deterministic agent over its percept tree, for the work of --trials (64000)",
    )
    _add_long_run_flags(add)
    add(
        "--timing",
        action="store_true",
        help="record the processor time of each decision; it plays more slowly",
    )
    add("--keep-going", action="store_true", help="record an agent's failures against it, and go on")
    add("--time-limit", type=seconds, metavar="SECONDS", help="for each trial of a user's agent")
    add("--memory-limit", type=megabytes, metavar="MB", help="for a user's agent (with --keep-going: 4000)")
    add("--show", type=whole, metavar="N", help="play only trial N, from 0, and print it board by board")

    add = parser.add_argument_group("output").add_argument
    add("--out", type=path, metavar="FILE", help="a .csv or .parquet file (default: a new CSV in results/)")
    add("--json", action="store_true", help="print the statistics as JSON")
    add(
        "--plot",
        type=path,
        metavar="FILE",
        help="a .pdf, .svg or .png of score against time, the first sweep or fp",
    )
    add("--scores", type=path, metavar="FILE", help="also write the scores, one a line")

    add = parser.add_argument_group("as in Theseus, with -n, -t, -s and -d above").add_argument
    add("-f", type=path, dest="theseus_file", metavar="FILE", help="also write the layout of wumpus_out.txt")
    add("--transcript", action="store_true", help="put every step's board in it (implies -f wumpus_out.txt)")
    add(
        "-r",
        type=readers.reference_seed,
        dest="reference_seed",
        metavar="SEED",
        help="replay the reference simulator's worlds, which are biased; use --seed to measure",
    )


def add_compare_flags(parser: argparse.ArgumentParser) -> None:
    for side in "AB":
        parser.add_argument(
            side.lower(), metavar=side, help="a result file, or FILE:AGENT for one agent in it"
        )
    parser.add_argument("--json", action="store_true", help="print the comparison as JSON")


def add_replay_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=path, metavar="FILE", help="a result file")
    add("--trial", type=whole, default=0, metavar="N", help="as in the trial column, from 0 (default: 0)")
    add("--agent", metavar="NAME", help="an agent's name or label, if the file has several")
    add("--fp", type=probabilities, metavar="P", help="at which fp, if the file has several")
    add(
        "--gif",
        type=path,
        nargs="?",
        const=Path("replay.gif"),
        metavar="OUT",
        help="write it as an animation, with the belief beside the world (default: replay.gif)",
    )


def add_grade_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=path, metavar="FILE", help="a result file")
    add("--agent", metavar="NAME", help="only this agent's trials")
    add("--fp", type=probabilities, metavar="P", help="only those at this fp, or these")
    add("--trials", type=whole, metavar="N", help="only the first N of each agent and fp")
    add("--worst", type=whole, default=3, metavar="N", help="how many decisions to show of each (default: 3)")
    add("--json", action="store_true", help="print the grades as JSON")


def add_play_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--belief", action="store_true", help="begin with the belief shown; b toggles it")
    add("--hints", "--hint", action="store_true", help="begin with the planner's advice shown; h toggles it")
    add("--seed", type=whole, metavar="N", help="decides the world and the slips (default: a fresh one)")
    _add_world_flags(add, "play this world file, or one from this folder")
    _add_rules_flags(add)


def add_report_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", type=path, nargs="+", metavar="RESULTS", help="result files")
    add("--out", "-o", type=path, default=Path("report.html"), metavar="FILE", help="(default: report.html)")


def add_export_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=path, nargs="?", metavar="FILE", help="where to write (default: wumpus.pomdp)")
    add("--out", "-o", type=path, metavar="FILE", help="the same")
    add("--discount", type=probability, default=1.0, metavar="D", help="(default: 1, as in the game)")
    _add_rules_flags(add)
    parser.epilog = (
        "SARSOP stops on a discount of 1, so give it one below 1. "
        "POMDPFiles.jl ignores the file's start: line, which is the initial belief."
    )


def add_bound_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--seconds", type=seconds, default=60.0, metavar="N", help="how long to work (default: 60)")
    add("--workers", type=whole, metavar="N", help="cores to use (default: all)")
    add("--json", action="store_true", help="print the bound as JSON")
    _add_rules_flags(add)


def add_table_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", type=path, nargs="+", metavar="RESULTS", help="result files")
    add(
        "--format",
        type=str.lower,
        choices=("markdown", "latex", "csv"),
        help="(default: by --out, or markdown)",
    )
    add("--out", "-o", type=path, metavar="FILE", help="a .md, .tex or .csv file (default: standard output)")


def add_plot_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", type=path, nargs="+", metavar="RESULTS", help="result files")
    add("--x", metavar="KEY", help="score against this option or rule, such as uba.depth or rule.arrows")
    add(
        "--kind", choices=("means", "time", "scores", "cdf", "outcomes", "estimates"), help="(default: means)"
    )
    add(
        "--out",
        "-o",
        type=path,
        default=Path("plot.pdf"),
        metavar="FILE",
        help=".pdf, .svg or .png (default: plot.pdf)",
    )


def add_policy_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    _add_one_agent_flags(add)
    add("--hide-fp", action="store_true", help="do not tell the agent fp")
    add(
        "--coverage",
        type=probability,
        metavar="P",
        help="the share of games to cover (default: all, if that is quick)",
    )
    add(
        "--out",
        "-o",
        type=path,
        default=Path("policy.json"),
        metavar="FILE",
        help=".json or .dot (default: policy.json)",
    )
    _add_rules_flags(add)


def _add_one_agent_flags(add: Callable[..., object]) -> None:
    add("--agent", default="uba", metavar="AGENT", help="one agent, as for the run command (default: uba)")
    _add_options_flag(add, "one of its options, such as depth=3")


def add_mark_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "submissions",
        type=path,
        metavar="FOLDER",
        help="with a subfolder, a file or a zip archive for each student",
    )
    add("--out", "-o", type=path, default=Path("marks"), metavar="FOLDER", help="(default: marks)")
    add(
        "--entry",
        default="",
        metavar="WHAT",
        help="the agent in each submission, as FILE.py, FILE.py:Name, Name or exec:COMMAND (default: find it)",
    )
    _add_trial_flags(add)
    _add_tries_flag(add)
    _add_long_run_flags(add)
    add("--time-limit", type=seconds, default=5.0, metavar="SECONDS", help="for each game (default: 5)")
    add("--memory-limit", type=megabytes, metavar="MB", help="for each agent (default: 4000)")
    add(
        "--graded",
        type=whole,
        default=20,
        metavar="N",
        help="a student's games to search for mistakes (default: 20)",
    )
    _add_rules_flags(add)
    parser.epilog = "This is no sandbox: the submissions run with your rights."


def add_worlds_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--count", type=whole, default=100, metavar="N", help="how many (default: 100)")
    add("--seed", type=whole, metavar="N", help="decides them (default: a fresh one)")
    add("--out", "-o", type=path, default=Path("worlds"), metavar="FOLDER", help="(default: worlds)")
    add("--format", choices=("keywords", "numbers", "grid", "dots"), help="(default: the course's own)")
    add("--solvable", action="store_true", help="keep those that can be won with no risk and no shot")
    add("--needs-arrow", "--need-arrow", action="store_true", help="keep those that take a shot, but no risk")
    add(
        "--forces-guess",
        "--force-guess",
        action="store_true",
        help="keep those that can be won only by a risk",
    )
    _add_rules_flags(add)


def _add_options_flag(add: Callable[..., object], what: str) -> None:
    add(
        "--set",
        type=option,
        action="append",
        default=[],
        dest="options",
        metavar="KEY=VALUE",
        help=f"{what}; once for each",
    )


def _add_trial_flags(add: Callable[..., object]) -> None:
    add("--hide-fp", action="store_true", help="do not tell the agents fp")
    add(
        "--trials",
        "-t",
        type=whole,
        metavar="N",
        help="for each agent and fp (default: 1000, or one a world file)",
    )
    add("--seed", type=whole, metavar="N", help="decides all worlds and slips (default: a fresh one)")
    _add_world_flags(add, "play these world files in turn, not random worlds")


def _add_tries_flag(add: Callable[..., object]) -> None:
    add(
        "--tries",
        type=whole,
        default=1,
        metavar="N",
        help="play each world N times with one agent, as Holder does",
    )


def _add_long_run_flags(add: Callable[..., object]) -> None:
    add("--workers", type=whole, metavar="N", help="cores to use (default: all)")
    add("--scheduler", metavar="ADDRESS", help="play on this Dask cluster")
    add("--resume", action="store_true", help="finish the run that was writing --out")


def _add_world_flags(add: Callable[..., object], purpose: str) -> None:
    add("--world", type=path, metavar="FILE|FOLDER", help=purpose)
    add(
        "--orientation",
        metavar="O",
        help="how to read a map that cannot tell which way up it is, such as top-down, bottom-up or xy",
    )


def _add_rules_flags(add: Callable[..., object], but: str = "") -> None:
    for name, setting in SETTINGS.items():
        if name != but:
            reading = _SETTING_READERS.get(name) or _SETTING_READERS[setting.kind]
            add(*flags_of(name), dest=name, help=setting.help.replace("%", "%%"), **reading)
    add(
        "--rule",
        type=readers.rule,
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="change any setting of the rules, such as arrows=2 or rewards.arrow=-100; once for each",
    )
