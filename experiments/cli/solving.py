"""The commands that solve a game, or hand it to another solver: policy, bound and export."""

from __future__ import annotations

import json
import math
import time

from experiments.cli import options, values
from experiments.cli.interrupts import on_interrupt_say
from experiments.cli.options import Args, Commands, Flags, add_command, output_path, rule_file, rules_from
from experiments.cli.progress import progress_on_stderr
from experiments.results.outputs import POLICY, POMDP
from wumpus.support.checks import positive_number
from wumpus.support.files import atomic_write
from wumpus.support.runtime import worker_count


def add_commands(commands: Commands) -> None:
    add_policy_flags(add_command(commands, "policy", policy))
    add_bound_flags(add_command(commands, "bound", bound))
    add_export_flags(add_command(commands, "export", export, epilog=_SOLVER_NOTES))


def add_policy_flags(flags: Flags) -> None:
    options.add_one_agent_flags(flags)
    flags.add_argument("--hide-fp", action="store_true", help="do not tell the agent fp")
    flags.add_argument(
        "--coverage",
        type=values.probability,
        metavar="P",
        help="the share of games to cover (default: all, if that is quick)",
    )
    options.add_out_flag(flags, "a .json or .dot file", "policy.json")
    options.add_rules_flags(flags)


def policy(args: Args) -> None:
    """Export a deterministic agent's policy as a graph."""
    from experiments.exact.policy import policy_of
    from experiments.study import Study
    from planners.agents.policy_graph import OFF_THE_GRAPH

    if args.coverage is not None:
        positive_number("--coverage", args.coverage)
    rules = rules_from(args, args.fp)
    study = Study(values.agents(args.agent), rules, 1, seed=0, options=args.options, hide_fp=args.hide_fp)
    out = output_path(args, POLICY, [rule_file(args), *study.input_files()])
    with progress_on_stderr() as progress:
        graph = policy_of(study.only_job(), args.coverage, study.workers, progress)
    text = graph.to_json() if out.suffix.lower() == ".json" else graph.to_dot()
    with atomic_write(out) as file:
        file.write(text.encode())
    print(f"The policy is in {out}, with {len(graph.nodes):,} nodes.")
    if graph.coverage == 1:
        print("It covers every game: 100% of the probability.")
    else:
        print(f"It covers {int(10_000 * graph.coverage) / 100}% of the probability. Other games leave it.")
        print(OFF_THE_GRAPH)


def add_bound_flags(flags: Flags) -> None:
    flags.add_argument(
        "--seconds", type=values.seconds, default=60.0, metavar="N", help="how long to work (default: 60)"
    )
    options.add_workers_flag(flags)
    options.add_json_flag(flags, "the bound")
    options.add_rules_flags(flags)


def bound(args: Args) -> None:
    """Prove an upper bound on any agent's expected score."""
    from planners.bounds.prove import falling_bounds

    rules = rules_from(args, args.fp)
    began = time.perf_counter()
    first = None
    with progress_on_stderr() as progress:
        for proved in falling_bounds(rules, args.seconds, worker_count(args.workers), progress):
            latest = math.ceil(proved * 1000) / 1000  # rounded down, it would be no bound
            if first is None:
                first = latest
            verdict = f"No agent's expected score at fp {rules.fp:.4g} is above {latest:.3f}."
            on_interrupt_say(verdict)
    seconds = round(time.perf_counter() - began, 3)
    if args.json:
        figures = {"fp": rules.fp, "bound": latest, "told_position": first, "seconds": seconds}
        print(json.dumps(figures, indent=2))
    else:
        print(verdict)
        if rules.sensor_noise:
            print("That is the bound for true senses, which sensor_noise can only lower.")


_SOLVER_NOTES = (
    "SARSOP stops on a discount of 1, so give it one below 1. "
    "POMDPFiles.jl ignores the file's start: line, which is the initial belief."
)


def add_export_flags(flags: Flags) -> None:
    flags.add_argument("file", type=values.path, nargs="?", metavar="FILE", help="the same as --out")
    options.add_out_flag(flags, "a .pomdp file", "wumpus.pomdp")
    flags.add_argument(
        "--discount", type=values.probability, default=1.0, metavar="D", help="(default: 1, as in the game)"
    )
    options.add_rules_flags(flags)


def export(args: Args) -> None:
    """Write a small game in Cassandra's .pomdp format."""
    from experiments.exact.pomdp_format import solver_notes, write_pomdp

    if args.file and args.out:
        raise ValueError("name the file once: as FILE or with --out")
    args.out = args.out or args.file
    rules = rules_from(args, args.fp)
    out = output_path(args, POMDP, [rule_file(args)])
    n_states = write_pomdp(rules, out, args.discount)
    print(f"{out} has {n_states:,} states. Solve it for a horizon of {rules.max_steps + 1}.")
    print(*solver_notes(args.discount), sep="\n")
