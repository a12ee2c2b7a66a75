"""The run command: trials, or with --exact expected scores, or with --show one trial board by board."""

from __future__ import annotations

import json
import math
import os
import sys
import time
import traceback
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from experiments.cli import options, values
from experiments.cli.interrupts import on_interrupt_say
from experiments.cli.options import Args, Commands, Parser, add_command, rules_from
from experiments.cli.progress import progress_on_stderr
from experiments.results.outputs import PLOT, RESULTS, SCORE_LIST, THESEUS_OUTPUT, check_output
from experiments.runner.flags import flags_of
from wumpus.support.checks import whole_number
from wumpus.support.progress import Progress, waiting

if TYPE_CHECKING:
    from experiments.analysis.summary import Summary
    from experiments.runner.job import Job
    from experiments.study import Study
    from wumpus import Rules

RESULTS_FOLDER = Path("results")

# The flags that --show refuses, and the further ones that --exact refuses, by their names in `args`.
_FLAGS_FOR_SAVED_RUNS = {
    "out": "--out",
    "scores": "--scores",
    "theseus_file": "-f",
    "plot": "--plot",
    "resume": "--resume",
    "scheduler": "--scheduler",
}
_FLAGS_FOR_TRIALS = _FLAGS_FOR_SAVED_RUNS | {
    "world": "--world",
    "reference_seed": "-r",
    "show": "--show",
    "keep_going": "--keep-going",
    "time_limit": "--time-limit",
    "memory_limit": "--memory-limit",
    "timing": "--timing",
}


def add_commands(commands: Commands) -> None:
    add_run_flags(add_command(commands, "run", run))


def add_run_flags(parser: Parser) -> None:
    flags = parser.add_argument_group("what to play")
    add = flags.add_argument
    add(
        "--agent",
        default="uba",
        metavar="A,B",
        help="sra, mra, kba, uba (the default), expectimax, pomcp, despot, qmdp, rla, lba or random; or one "
        "of your own, as FILE.py, FILE.py:Name, module:Name, FILE.java, FILE.cpp, exec:COMMAND, "
        "policy.json or a folder",
    )
    add(
        "--sweep",
        type=values.sweep,
        action="append",
        default=[],
        metavar="KEY=A,B",
        help="play each value of an option or a rule, such as uba.depth=1,2,3 or rule.arrows=0,1",
    )
    options.add_options_flag(flags, "an agent's option, such as depth=3, or uba.depth=3 for that agent alone")
    add(
        *flags_of("fp"),
        type=values.probabilities,
        metavar="P",
        help="the probability that a move goes ahead and does not slip, or a list: 1,0.8,1/3 (default: 1)",
    )
    options.add_trial_flags(flags)
    options.add_known_worlds_flag(flags)
    options.add_tries_flag(flags)
    options.add_rules_flags(flags, but="fp")

    flags = parser.add_argument_group("how to play it")
    add = flags.add_argument
    add(
        "--exact",
        action="store_true",
        help="score a deterministic agent over its percept tree, for the work of --trials (64000)",
    )
    options.add_long_run_flags(flags)
    add("--timing", action="store_true", help="record the processor time of each decision; it plays slowly")
    add("--keep-going", action="store_true", help="record an agent's failures against it, and go on")
    add(
        "--time-limit",
        type=values.seconds,
        metavar="SECONDS",
        help="of processor time, for each trial of a user's agent",
    )
    add(
        "--memory-limit",
        type=values.megabytes,
        metavar="MB",
        help="for a user's agent (with --keep-going: 4000)",
    )
    add(
        "--show",
        type=values.whole,
        metavar="N",
        help="play only trial N, from 0, and print it board by board",
    )

    flags = parser.add_argument_group("output")
    add = flags.add_argument
    options.add_out_flag(flags, "a .csv or .parquet file", "a new CSV in results/")
    options.add_json_flag(flags, "the statistics")
    add(
        "--plot",
        type=values.path,
        metavar="FILE",
        help="a .pdf, .svg or .png of score against time, the first sweep or fp",
    )
    add("--scores", type=values.path, metavar="FILE", help="also write the scores, one a line")

    add = parser.add_argument_group("as in Theseus, with -n, -t, -s and -d above").add_argument
    add(
        "-f",
        type=values.path,
        dest="theseus_file",
        metavar="FILE",
        help="also write the layout of wumpus_out.txt",
    )
    add("--transcript", action="store_true", help="put every step's board in it (implies -f wumpus_out.txt)")
    add(
        "-r",
        type=values.reference_seed,
        dest="reference_seed",
        metavar="SEED",
        help="replay the reference simulator's worlds, which are biased; use --seed to measure",
    )


def run(args: Args) -> None:
    """Play trials of the wumpus world, save them, and print their statistics."""
    from planners.cache import cap_in_bytes

    cap_in_bytes()  # a bad WUMPUS_CACHE_MB is bad input too
    if args.transcript and not args.theseus_file:
        args.theseus_file = options.fresh_default("wumpus_out.txt")
    if args.theseus_file and args.known_worlds:
        raise ValueError("the layout of -f and --transcript cannot record --known-worlds; leave one out")
    if args.exact:
        _print_exact_scores(args)
    elif args.show is not None:
        _show_one_trial(args)
    else:
        _play_and_save(args)


def _study_from(args: Args, progress: Progress) -> Study:
    """Return every agent with each of its swept options, under each of the swept rules, at every fp."""
    from experiments.study import Study

    worlds = options.worlds_from(args)

    def rules_with(swept: dict[str, Any]) -> Rules:
        game = swept.pop("game", args.game)
        fp = swept.pop("fp", None)
        changed_args = Args(**vars(args) | {"game": game, "rule": [*args.rule, *swept.items()]})
        return rules_from(changed_args, fp, worlds)

    return Study(
        values.agents(args.agent),
        rules_with,
        args.trials,
        args.seed,
        sweep=_sweep_from(args),
        options=args.options,
        worlds=worlds,
        known_worlds=args.known_worlds,
        workers=args.workers,
        scheduler=args.scheduler,
        progress=progress,
        hide_fp=args.hide_fp,
        reference_seed=args.reference_seed,
        keep_going=args.keep_going,
        time_limit=args.time_limit,
        memory_limit=args.memory_limit,
        tries=args.tries,
        timing=args.timing,
    )


def _sweep_from(args: Args) -> dict[str, list[Any]]:
    """Return the values of each --sweep by its key, and last those of --fp."""
    sweeps = list(args.sweep)
    if args.fp:
        sweeps.append(("rule.fp", args.fp))
    sweep: dict[str, list[Any]] = {}
    for key, swept_values in sweeps:
        if key in sweep:
            raise ValueError(f"{key.removeprefix('rule.')} is swept twice; list all its values in one place")
        sweep[key] = swept_values
    return sweep


def _refuse_flags(args: Args, flags: dict[str, str], reason: str) -> None:
    """Raise a ValueError if any of these flags is given."""
    for name, flag in flags.items():
        value = getattr(args, name)
        if value is not None and value is not False:
            raise ValueError(f"{reason}, so it does not go with {flag}")


def _play_and_save(args: Args) -> None:
    from experiments.cli.models import resumable_from_the_start, seed_to_replay, with_transcript

    with progress_on_stderr() as progress, _study_from(args, progress) as study:
        out = _checked_outputs(args, study)
        study.default_seed(seed_to_replay(args))
        study.save_to(out, args.resume)
        study.jobs = with_transcript(study.jobs, args, out)
        study.check_loading()
        if args.reference_seed is not None:
            warning = "-r replays the reference's worlds, which are biased. Use --seed to measure."
            print(warning, file=sys.stderr)
        with resumable_from_the_start(study.jobs, study.journal):
            summaries = _play(study)
        with waiting("Writing the results"):
            study.write_results()
            _write_theseus_files(args, study)
    _print_summaries(args, study, summaries)
    print(f"Results are in {out}", file=sys.stderr)
    if args.plot:
        _plot(args, out)


def _checked_outputs(args: Args, study: Study) -> Path:
    """Check every file that the run will write, and return the path of its results."""
    from experiments.results.journal import latest_unfinished

    if args.out:
        out = args.out
    elif args.resume:
        out = latest_unfinished(RESULTS_FOLDER)
    else:
        out = RESULTS_FOLDER / f"{time.strftime('%Y-%m-%d-%H%M%S')}-{os.urandom(2).hex()}.csv"
    others = [(args.scores, SCORE_LIST), (args.theseus_file, THESEUS_OUTPUT), (args.plot, PLOT)]
    others = [(path, kind) for path, kind in others if path]
    if len({out.resolve(), *(path.resolve() for path, _ in others)}) <= len(others):
        raise ValueError("--out, --scores, --plot and -f must name different files")
    inputs = [options.rule_file(args), *study.input_files()]
    for path, kind in others:
        check_output(path, kind, inputs)
    if not args.out:
        options.make_folder(RESULTS_FOLDER)
    check_output(out, RESULTS, inputs)
    return out


def _play(study: Study) -> list[Summary]:
    from experiments.analysis.summary import Tally

    summaries = []
    for index, (job, label) in enumerate(zip(study.jobs, _labels(study), strict=True)):
        tally = Tally(job)
        for results in study.play(index):
            on_interrupt_say(f"The finished trials are in {study.journal.path}; add --resume to go on.")
            tally.add(results)
        summaries.append(tally.summary(label, study.journal.seconds[index]))
    return summaries


def _labels(study: Study) -> list[str]:
    """Return the label of each job: its agent, and what sets it apart from the others."""
    from experiments.analysis.configuration import Configuration, labels_of

    return labels_of([Configuration.of_job(job) for job in study.jobs])


def _write_theseus_files(args: Args, study: Study) -> None:
    from experiments.results.theseus import write_output, write_score_list

    if args.scores:
        write_score_list(args.scores, study.jobs, study.journal.chunks)
    if args.theseus_file:
        write_output(args.theseus_file, study.jobs, study.journal.chunks, args.transcript)


def _print_summaries(args: Args, study: Study, summaries: list[Summary]) -> None:
    from experiments.analysis.configuration import Configuration
    from experiments.analysis.summary import leaderboard, summary_table

    game, *other_games = dict.fromkeys(Configuration.of_job(job).describe_game() for job in study.jobs)
    if other_games:
        game += ", and the others of the sweep"
    print(f"The game: {game}", file=sys.stderr)
    if args.json:
        print(json.dumps([summary.as_json() for summary in summaries], indent=2))
    elif any(values.path(agent).is_dir() for agent in values.agents(args.agent)):
        print(leaderboard(summaries))
    else:
        print(summary_table(summaries))
    sys.stdout.flush()


def _plot(args: Args, out: Path) -> None:
    from experiments import load
    from experiments.cli.results import write_plot

    if args.timing:
        write_plot(load(out), args.plot, kind="time")
    elif args.sweep:
        write_plot(load(out), args.plot, x=args.sweep[0][0])
    else:
        write_plot(load(out), args.plot)
    print(f"The plot is in {args.plot}", file=sys.stderr)


def _print_exact_scores(args: Args) -> None:
    from experiments.analysis.formats import grid
    from experiments.analysis.summary import Summary
    from experiments.exact.score import DEFAULT_PATHS, check_deterministic, expectation_of

    if args.tries != 1:
        raise ValueError("--exact plays no trials, so it does not go with --tries")
    _refuse_flags(args, _FLAGS_FOR_TRIALS, "--exact plays no trials and only prints")
    if args.trials is None:
        args.trials = DEFAULT_PATHS
    # The keys of a plain run, of which those about single trials stay empty.
    empty: dict[str, Any] = {name: None for name in Summary._fields if name not in Summary._field_defaults}
    rows = []
    with progress_on_stderr() as progress:
        study = _study_from(args, progress)
        for job in study.jobs:
            check_deterministic(job)
        for job, label in zip(study.jobs, _labels(study), strict=True):
            began = time.perf_counter()
            expectation = expectation_of(job, study.workers, progress)
            row = empty | {"agent": job.name, "label": label, "fp": job.rules.fp, "seed": job.seed}
            rows.append(row | expectation._asdict() | {"seconds": round(time.perf_counter() - began, 3)})
    print(json.dumps(rows, indent=2) if args.json else grid([_exact_cells(row) for row in rows]))


def _exact_cells(row: dict[str, Any]) -> dict[str, str]:
    from experiments.analysis.formats import cells

    headings = ("agent", "fp", "mean", "se", "gold rate", "death rate", "decisions", "time", "seed")
    figures = row | {"decisions": row["nodes"]}
    if row["se"] == 0:
        return cells(figures, headings, decimals=3) | {"se": "0 (exact)"}
    return cells(figures, headings)


def _show_one_trial(args: Args) -> None:
    from experiments.cli.models import seed_to_replay, with_transcript
    from experiments.runner.job import MAX_TRIALS
    from experiments.runner.language_model import uses_language_model
    from experiments.runner.lockstep import prepare_agents

    number = whole_number("--show", args.show, 0, MAX_TRIALS - 1)
    _refuse_flags(args, _FLAGS_FOR_SAVED_RUNS | {"json": "--json"}, "--show only prints")
    with progress_on_stderr() as progress:
        study = _study_from(args, progress)
        study.default_seed(seed_to_replay(args))
        if any(map(uses_language_model, study.jobs)):  # its replies are kept even so
            study.jobs = with_transcript(study.jobs, args, _checked_outputs(args, study))
        for job, label in zip(study.jobs, _labels(study), strict=True):
            prepare_agents(job, study.workers, progress)
            print(f"Trial {number} of {label} at fp {job.rules.fp:.4g}, seed {job.seed}", flush=True)
            _show(job, number)


def _show(job: Job, number: int) -> None:
    """Play a trial in this process, so that a debugger can stop in it, and print it."""
    from experiments.results.theseus import narrate
    from experiments.runner.failures import error_for
    from experiments.runner.results import actions_in
    from experiments.runner.sequential import SequentialRunner

    runner = SequentialRunner(replace(job, time_limit=None), owns_process=True)
    trial = runner.play(number)
    if trial.is_model_fault:
        raise error_for(job, number, trial)
    if not runner.start_failure:
        actions = actions_in(trial.actions, trial.steps)
        print(*narrate(job.game(number), actions, job.name), sep="", flush=True)
    if trial.error:
        traceback.print_exception(runner.cause)
        raise error_for(job, number, trial)
    if trial.notes:
        print(f"Its notes: {json.dumps(json.loads(trial.notes), indent=2)}")
    if not math.isnan(trial.fp_estimate):
        print(f"Its estimate of fp: {trial.fp_estimate:.4g}")
