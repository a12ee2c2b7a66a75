"""The parser, and the flags that several commands share."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable
from typing import Any, NoReturn

from experiments.cli import readers
from experiments.cli.readers import option, path, probability, whole
from experiments.results.settings import flags_of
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


def add_one_agent_flags(add: Callable[..., object]) -> None:
    add("--agent", default="uba", metavar="AGENT", help="one agent, as for the run command (default: uba)")
    add_options_flag(add, "one of its options, such as depth=3")


def add_options_flag(add: Callable[..., object], what: str) -> None:
    add(
        "--set",
        type=option,
        action="append",
        default=[],
        dest="options",
        metavar="KEY=VALUE",
        help=f"{what}; once for each",
    )


def add_trial_flags(add: Callable[..., object]) -> None:
    add("--hide-fp", action="store_true", help="do not tell the agents fp")
    add(
        "--trials",
        "-t",
        type=whole,
        metavar="N",
        help="for each agent and fp (default: 1000, or one a world file)",
    )
    add("--seed", type=whole, metavar="N", help="decides all worlds and slips (default: a fresh one)")
    add_world_flags(add, "play these world files in turn, not random worlds")


def add_tries_flag(add: Callable[..., object]) -> None:
    add(
        "--tries",
        type=whole,
        default=1,
        metavar="N",
        help="play each world N times with one agent, as Holder does",
    )


def add_long_run_flags(add: Callable[..., object]) -> None:
    add("--workers", type=whole, metavar="N", help="cores to use (default: all)")
    add("--scheduler", metavar="ADDRESS", help="play on this Dask cluster")
    add("--resume", action="store_true", help="finish the run that was writing --out")


def add_world_flags(add: Callable[..., object], purpose: str) -> None:
    add("--world", type=path, metavar="FILE|FOLDER", help=purpose)
    add(
        "--orientation",
        metavar="O",
        help="how to read a map that cannot tell which way up it is, such as top-down, bottom-up or xy",
    )


def add_rules_flags(add: Callable[..., object], but: str = "") -> None:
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
