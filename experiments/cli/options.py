"""The parser, and the flags that several commands share, each beside the function that reads it."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from experiments.cli import values
from experiments.results.outputs import Kind, check_output, unused_name
from experiments.runner.flags import flags_of
from wumpus import Rules
from wumpus.board import Board
from wumpus.presets import DEFAULT_GAME, GAMES
from wumpus.rules import SETTINGS

if TYPE_CHECKING:
    from experiments.runner.worlds import GivenWorld

Args = argparse.Namespace
Flags = argparse._ActionsContainer  # a parser, or a group of its flags
Commands = argparse._SubParsersAction

# How the flag of a setting is read: by the setting's name, or else by its type.
_SETTING_READERS: dict[object, dict[str, Any]] = {
    "fp": {"type": values.probability, "metavar": "P"},
    "size": {"type": values.size, "metavar": "N|WxH"},
    "game": {"metavar": "NAME|FILE"},
    int: {"type": values.whole, "metavar": "N"},
    float: {"type": values.number, "metavar": "X"},
    bool: {"type": values.true_or_false, "metavar": "true|false"},
    str: {"metavar": "TEXT"},
}


class Parser(argparse.ArgumentParser):
    """argparse's parser, with errors of one line and a warning for a flag that is given twice."""

    def __init__(self, **settings: Any) -> None:
        # An abbreviation that works today would break when a later release adds a flag like it.
        super().__init__(allow_abbrev=False, **settings)
        self.register("action", None, _StoreLast)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message} (see {self.prog} --help)\n")


class _StoreLast(argparse.Action):
    """The last of a repeated flag counts, so that make's ARGS can override a target's; but not silently."""

    def __call__(self, parser: Any, namespace: Args, value: Any, flag: str | None = None) -> None:
        first_values = vars(namespace).setdefault("_first_values", {})
        if first_values.setdefault(self.dest, value) != value:
            warning = f"warning: {flag} is given twice, and only the last counts"
            if self.dest in ("agent", "fp"):
                warning += "; for several, list them with commas"
            print(warning, file=sys.stderr)
        setattr(namespace, self.dest, value)


def add_command(
    commands: Commands, name: str, function: Callable[[Args], None], epilog: str | None = None
) -> Parser:
    """Return the parser for a new command. The first line of the function's docstring is its help."""
    summary = (function.__doc__ or "").partition("\n")[0]
    parser = commands.add_parser(name, help=summary, description=summary, epilog=epilog)
    parser.set_defaults(function=function)
    return parser


def add_out_flag(flags: Flags, what: str, default: str, metavar: str = "FILE") -> None:
    """Declare --out, and the name that `output_path` falls back on without it."""
    flags.add_argument("--out", "-o", type=values.path, metavar=metavar, help=f"{what} (default: {default})")
    flags.set_defaults(default_out=default)


def output_path(args: Args, kind: Kind, inputs: Iterable[Path | None] = ()) -> Path:
    """Return where a command may write: at --out, or else at a default name that is not yet taken."""
    path = args.out or fresh_default(args.default_out)
    check_output(path, kind, inputs)
    return path


def fresh_default(default: str) -> Path:
    """Return a default name, or say that it is taken and return the next one that is not."""
    path = unused_name(Path(default))
    if path != Path(default):
        print(f"{default} exists and is left as it is, so this one is {path}", file=sys.stderr)
    return path


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        cause = f"cannot make the folder {path}: {error.strerror}"
        raise ValueError(f"{cause}; name another place with --out") from error


def add_paths_flag(flags: Flags) -> None:
    flags.add_argument(
        "--paths",
        type=values.whole,
        default=2,
        metavar="N",
        help="how often to play uba out for an estimated value; more is slower and less noisy (default: 2)",
    )


def add_json_flag(flags: Flags, what: str) -> None:
    flags.add_argument("--json", action="store_true", help=f"print {what} as JSON")


def add_seed_flag(flags: Flags, decides: str) -> None:
    flags.add_argument(
        "--seed", type=values.whole, metavar="N", help=f"decides {decides} (default: a fresh one)"
    )


def add_workers_flag(flags: Flags) -> None:
    flags.add_argument("--workers", type=values.whole, metavar="N", help="cores to use (default: all)")


def add_long_run_flags(flags: Flags) -> None:
    add_workers_flag(flags)
    flags.add_argument("--scheduler", metavar="ADDRESS", help="play on this Dask cluster")
    flags.add_argument("--resume", action="store_true", help="finish the run that was writing --out")


def add_trial_flags(flags: Flags) -> None:
    flags.add_argument("--hide-fp", action="store_true", help="do not tell the agents fp")
    flags.add_argument(
        "--trials",
        "-t",
        type=values.whole,
        metavar="N",
        help="for each agent and fp (default: 1000, or one a world file)",
    )
    add_seed_flag(flags, "all worlds and slips")
    add_world_flags(flags, "play these world files in turn, not random worlds")


def add_tries_flag(flags: Flags) -> None:
    flags.add_argument(
        "--tries",
        type=values.whole,
        default=1,
        metavar="N",
        help="play each world N times with one agent, as Holder does",
    )


def add_options_flag(flags: Flags, what: str) -> None:
    flags.add_argument(
        "--set",
        type=values.option,
        action="append",
        default=[],
        dest="options",
        metavar="KEY=VALUE",
        help=f"{what}; once for each",
    )


def add_one_agent_flags(flags: Flags) -> None:
    flags.add_argument(
        "--agent", default="uba", metavar="AGENT", help="one agent, as for the run command (default: uba)"
    )
    add_options_flag(flags, "one of its options, such as depth=3")


def add_world_flags(flags: Flags, purpose: str) -> None:
    flags.add_argument("--world", type=values.path, metavar="FILE|FOLDER", help=purpose)
    flags.add_argument(
        "--orientation",
        metavar="O",
        help="how to read a map that cannot tell which way up it is, such as top-down, bottom-up or xy",
    )


def add_known_worlds_flag(flags: Flags) -> None:
    flags.add_argument(
        "--known-worlds", action="store_true", help="tell the set of --world, though not which one is played"
    )


def worlds_from(args: Args) -> tuple[GivenWorld, ...]:
    """Return the worlds that --world names. Without it there are none."""
    from experiments.runner.worlds import given_worlds

    if args.world:
        return given_worlds(args.world, args.orientation)
    if args.orientation:
        raise ValueError("--orientation says how to read a map, so it needs --world")
    return ()


def add_rules_flags(flags: Flags, but: str = "") -> None:
    """Declare --rule, and a flag for each of the common settings except the one named by `but`."""
    for name, setting in SETTINGS.items():
        if name != but:
            reading = _SETTING_READERS.get(name) or _SETTING_READERS[setting.kind]
            flags.add_argument(*flags_of(name), dest=name, help=setting.help.replace("%", "%%"), **reading)
    flags.add_argument(
        "--rule",
        type=values.rule,
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="change any setting of the rules, such as arrows=2, rewards.arrow=-100, sensor_noise=0.05, "
        "walls=1,1-2,1 or wumpus_moves=0.2; once for each",
    )


def rules_from(args: Args, fp: float | None, worlds: Sequence[GivenWorld] = ()) -> Rules:
    """Return the game that --rules names, with the changes of the other flags, on the first world's board."""
    if args.pits is not None and args.pit_probability is not None:
        raise ValueError("give --pits or --pit-probability, not both")
    flagged = {name: getattr(args, name) for name in SETTINGS if name not in ("game", "fp")} | {"fp": fp}
    changes: dict[str, Any] = {name: value for name, value in flagged.items() if value is not None}
    for name, value in args.rule:
        if name == "game":
            raise ValueError("name the game with --rules")
        if name in changes and changes[name] != value:
            raise ValueError(f"the rule {name} is given twice, with different values")
        changes[name] = value
    if worlds:
        if changes.get("size"):
            _check_boards(worlds, Board.of(changes["size"]))
        changes["size"] = worlds[0].world.size
    return _game(args).replace(**changes)


def rule_file(args: Args) -> Path | None:
    """Return the file that --rules names, or None if it names a preset."""
    if args.game is None or args.game.strip().lower() in GAMES:
        return None
    return values.path(args.game)


def _check_boards(worlds: Sequence[GivenWorld], asked: Board) -> None:
    for given in worlds:
        board = Board.of(given.world.size)
        if board != asked:
            raise ValueError(f"the world in {given.path} is {board}, not {asked}; leave out --size")


def _game(args: Args) -> Rules:
    """Return the rules that --rules names: a preset, or else a file."""
    file = rule_file(args)
    if file is None:
        return Rules.named((args.game or DEFAULT_GAME).strip().lower())
    if not os.path.exists(file):  # noqa: PTH110  (Path.exists raises for a name that is too long)
        raise ValueError(
            f"--rules takes one of {', '.join(GAMES)} or a file, and there is no file {args.game}"
        )
    return Rules.read(file)
