"""The commands that read result files: compare, table, plot, report, replay and grade.

They play only the recorded actions, so they never run code that a file names.
"""

from __future__ import annotations

import json
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from experiments.cli import options, values
from experiments.cli.options import Args, Commands, Flags, add_command, output_path
from experiments.cli.progress import progress_on_stderr
from experiments.results.outputs import ANIMATION, PLOT, REPORT, TABLE, check_output
from wumpus.support.checks import MAX_SEED, whole_number
from wumpus.support.files import atomic_write
from wumpus.support.progress import waiting

if TYPE_CHECKING:
    import pandas as pd

    from experiments.analysis.groups import Group

_TABLE_SUFFIXES = {"markdown": ".md", "latex": ".tex", "csv": ".csv"}


def add_commands(commands: Commands) -> None:
    add_compare_flags(add_command(commands, "compare", compare))
    add_table_flags(add_command(commands, "table", table))
    add_plot_flags(add_command(commands, "plot", plot))
    add_report_flags(add_command(commands, "report", report))
    add_replay_flags(add_command(commands, "replay", replay))
    add_grade_flags(add_command(commands, "grade", grade))


def _add_result_files(flags: Flags) -> None:
    flags.add_argument("files", type=values.path, nargs="+", metavar="RESULTS", help="result files")


def _groups_in(file: Path) -> list[Group]:
    """Return a result file's trials, by configuration."""
    from experiments import load
    from experiments.analysis.groups import by_configuration

    return by_configuration(load(file))


def add_compare_flags(flags: Flags) -> None:
    for side in "AB":
        flags.add_argument(
            side.lower(), metavar=side, help="a result file, or FILE:AGENT for one agent in it"
        )
    options.add_json_flag(flags, "the comparison")


def compare(args: Args) -> None:
    """Give the difference in mean score between two results, with its interval."""
    from experiments.analysis.comparison import compare_groups, comparison_cells
    from experiments.analysis.formats import grid
    from experiments.analysis.groups import chosen_groups

    sides = [_file_and_agent(args.a), _file_and_agent(args.b)]
    groups = {file: _groups_in(values.path(file)) for file in dict(sides)}
    chosen = []
    for file, agent in sides:
        chosen.append(chosen_groups(groups[file], agent or None))
        if not chosen[-1]:
            labels = ", ".join(dict.fromkeys(group.label for group in groups[file]))
            raise ValueError(f"{file} has no agent {agent!r}; it has {labels}")
    comparisons = compare_groups(*chosen)
    if args.json:
        print(comparisons.to_json(orient="records", indent=2, double_precision=15))
    else:
        print(grid([comparison_cells(row) for row in comparisons.to_dict("records")]))


def _file_and_agent(text: str) -> tuple[str, str]:
    """Split FILE or FILE:AGENT, either of which may have colons of its own."""
    colons = [i for i, char in enumerate(text) if char == ":"]
    for end in len(text), *colons:
        if values.path(text[:end]).is_file():
            return text[:end], text[end + 1 :]
    raise ValueError(f"there is no result file {text}")


def add_table_flags(flags: Flags) -> None:
    _add_result_files(flags)
    flags.add_argument(
        "--format", type=str.lower, choices=list(_TABLE_SUFFIXES), help="(default: by --out, or markdown)"
    )
    options.add_out_flag(flags, "a .md, .tex or .csv file", "standard output")


def table(args: Args) -> None:
    """Write the mean scores of some results as Markdown, LaTeX or CSV."""
    from experiments.analysis.groups import groups_in_files
    from experiments.analysis.tables import FORMATS, summary_of
    from experiments.results.load import load_each

    table_format = args.format or "markdown"
    if args.out:
        formats_by_suffix = {suffix: name for name, suffix in _TABLE_SUFFIXES.items()}
        table_format = args.format or formats_by_suffix.get(args.out.suffix.lower(), "markdown")
        check_output(args.out, TABLE._replace(suffixes=(_TABLE_SUFFIXES[table_format], ".txt")), args.files)
    text = FORMATS[table_format](summary_of(groups_in_files(load_each(args.files))))
    if not args.out:
        print(text, end="")
        return
    with atomic_write(args.out) as file:
        file.write(text.encode(errors="replace"))
    print(f"The table is in {args.out}")


def add_plot_flags(flags: Flags) -> None:
    _add_result_files(flags)
    flags.add_argument(
        "--x", metavar="KEY", help="score against this option or rule, such as uba.depth or rule.arrows"
    )
    flags.add_argument(
        "--kind", choices=("means", "time", "scores", "cdf", "outcomes", "estimates"), help="(default: means)"
    )
    options.add_out_flag(flags, "a .pdf, .svg or .png file", "plot.pdf")


def plot(args: Args) -> None:
    """Draw some results as PDF, SVG or PNG."""
    import pandas as pd

    from experiments import load

    if args.x and args.kind:
        raise ValueError("give --x or --kind, not both")
    out = output_path(args, PLOT, args.files)
    write_plot(pd.concat(map(load, args.files), ignore_index=True), out, args.kind or "means", args.x)
    print(f"The plot is in {out}")


def write_plot(trials: pd.DataFrame, path: Path, kind: str = "means", x: str | None = None) -> None:
    """Write a plot of this kind, or with `x` one of the score against that option or rule."""
    from experiments import plot_sweep
    from experiments.analysis.plots.figures import PLOTS, Plot, figure_bytes

    chosen = Plot(x, partial(plot_sweep, x=x), "score") if x else PLOTS[kind]
    image = figure_bytes(chosen, trials, path.suffix.lower().removeprefix("."))
    with atomic_write(path) as file:
        file.write(image)


def add_report_flags(flags: Flags) -> None:
    _add_result_files(flags)
    options.add_out_flag(flags, "an .html file", "report.html")


def report(args: Args) -> None:
    """Write one HTML page with the statistics, plots and trials of some results."""
    from experiments.report.page import write_report
    from experiments.results.load import load_each

    out = output_path(args, REPORT, args.files)
    with progress_on_stderr() as progress:
        write_report(out, load_each(args.files), progress)
    print(f"The report is in {out}")


def add_replay_flags(flags: Flags) -> None:
    add = flags.add_argument
    add("file", type=values.path, metavar="FILE", help="a result file")
    add("--trial", type=values.whole, default=0, metavar="N", help="as in the trial column (default: 0)")
    add("--agent", metavar="NAME", help="an agent's name or label, if the file has several")
    add("--fp", type=values.probabilities, metavar="P", help="at which fp, if the file has several")
    add(
        "--gif",
        type=values.path,
        nargs="?",
        const=True,
        metavar="OUT",
        help="write it as an animation, with the belief beside the world (default: replay.gif)",
    )


def replay(args: Args) -> None:
    """Show a saved trial step by step."""
    from experiments.decisions.frames import write_gif
    from experiments.decisions.replay import recording_in
    from experiments.results.theseus import narrate
    from experiments.runner.results import FAILED

    gif = options.fresh_default("replay.gif") if args.gif is True else args.gif
    if gif:
        check_output(gif, ANIMATION, [args.file])
    group = _group_to_replay(args)
    row = _row_to_replay(group.rows, args)
    if gif:
        with waiting(f"Drawing {gif}"):
            write_gif(row, gif)
        print(f"The picture is in {gif}")
        return
    paragraphs = narrate(*recording_in(row), row["agent"])
    print(f"Trial {args.trial} of {group.label} at fp {row['fp']:.4g}")
    print(*paragraphs, sep="")
    if row["outcome"] == FAILED:
        print(f"The agent failed here, which scores {row['score']}: {row.get('error')}")


def _group_to_replay(args: Args) -> Group:
    """Return the one configuration that --agent and --fp leave, or say what there is to choose from."""
    from experiments.analysis.groups import chosen_groups

    if args.fp and len(args.fp) > 1:
        raise ValueError("replay takes one --fp")
    groups = _groups_in(args.file)
    of_agent = chosen_groups(groups, args.agent)
    chosen = chosen_groups(of_agent, None, args.fp)
    if not of_agent or len({group.label for group in chosen}) > 1:
        labels = ", ".join(dict.fromkeys(group.label for group in chosen or groups))
        raise ValueError(f"choose with --agent from what {args.file} has: {labels}")
    if len(chosen) != 1:
        fps = ", ".join(dict.fromkeys(f"{group.fp:.4g}" for group in of_agent))
        raise ValueError(f"choose with --fp from what {args.file} has: {fps}")
    return chosen[0]


def _row_to_replay(trials: pd.DataFrame, args: Args) -> dict[str, Any]:
    numbers = trials["trial"]
    rows = trials[numbers == args.trial]
    if rows.empty:
        raise ValueError(f"there is no trial {args.trial}; they run from {numbers.min()} to {numbers.max()}")
    if len(rows) > 1:
        raise ValueError(
            f"{args.file} joins several runs that each have a trial {args.trial}; replay from one of them"
        )
    return rows.to_dict("records")[0]


def add_grade_flags(flags: Flags) -> None:
    add = flags.add_argument
    add("file", type=values.path, metavar="FILE", help="a result file")
    add("--agent", metavar="NAME", help="only this agent's trials")
    add("--fp", type=values.probabilities, metavar="P", help="only those at this fp, or these")
    add("--trials", type=values.whole, metavar="N", help="only the first N of each agent and fp")
    add("--worst", type=values.whole, default=3, metavar="N", help="decisions to show of each (default: 3)")
    options.add_paths_flag(flags)
    options.add_json_flag(flags, "the grades")


def grade(args: Args) -> None:
    """Grade saved trials, decision by decision, against the planner."""
    from experiments.analysis.groups import chosen_groups
    from experiments.decisions.grading import grade_report, grade_reports_text

    n_worst = whole_number("--worst", args.worst, 0, 1000)
    if args.trials is not None:
        whole_number("--trials", args.trials, 1, MAX_SEED)
    groups = _groups_in(args.file)
    chosen = chosen_groups(groups, args.agent, args.fp)
    if not chosen:
        held = ", ".join(f"{group.label} at fp {group.fp:.4g}" for group in groups)
        raise ValueError(f"no trials match; {args.file} has {held}")
    chosen = [group._replace(rows=group.rows.iloc[: args.trials]) for group in chosen]
    with progress_on_stderr() as progress:
        reports = [grade_report(group, n_worst, args.paths, progress) for group in chosen]
    print(json.dumps(reports, indent=2) if args.json else grade_reports_text(reports))
