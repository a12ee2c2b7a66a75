"""The commands for a course: mark, and worlds."""

from __future__ import annotations

import sys
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from experiments.cli import options, values
from experiments.cli.interrupts import on_interrupt_say
from experiments.cli.options import Args, Commands, Flags, add_command, rules_from
from experiments.cli.progress import progress_on_stderr
from experiments.results.outputs import (
    CLASS_PAGE,
    GRADEBOOK,
    RESULTS,
    STUDENT_PAGE,
    check_output,
    latest_name,
)
from wumpus.support.checks import MAX_SEED, whole_number
from wumpus.support.files import atomic_write, read_text
from wumpus.support.text import printable

if TYPE_CHECKING:
    import pandas as pd

    from experiments.isolation.access import Access
    from experiments.marking.course import Marking
    from experiments.marking.upload import Roster, Scale
    from experiments.submissions.folders import ClassFolder

_MAX_PROBLEM = 200  # characters of a student's problem that are printed


def add_commands(commands: Commands) -> None:
    add_mark_flags(add_command(commands, "mark", mark))
    add_worlds_flags(add_command(commands, "worlds", worlds))


def add_mark_flags(flags: Flags) -> None:
    add = flags.add_argument
    add(
        "submissions",
        type=values.path,
        metavar="DOWNLOAD",
        help="a course system's download, or any folder or archive with an entry for each student",
    )
    options.add_out_flag(flags, "for the gradebook and the pages", "marks", metavar="FOLDER")
    add(
        "--entry",
        default="",
        metavar="WHAT",
        help="the agent in each, as FILE, FILE.py:Name, Name or exec:COMMAND (default: find it)",
    )
    add("--starter", type=values.path, metavar="FOLDER", help="the files that the students were given")
    add("--roster", type=values.path, metavar="CSV", help="the course system's export of its gradebook")
    add(
        "--points",
        metavar="PAIRS",
        help="for upload.csv, linear between pairs MEAN:POINTS, as in --points=-1000:0,0:5,250:10",
    )
    add("--column", default="", metavar="TITLE", help="the roster's column for the points (default: find it)")
    add(
        "--student",
        action="append",
        default=[],
        metavar="NAME",
        help="mark only this student again, and keep the others' marks; may be repeated",
    )
    add(
        "--readable",
        type=values.path,
        action="append",
        default=[],
        metavar="PATH",
        help="a file or folder that every submission may read; may be repeated",
    )
    options.add_trial_flags(flags)
    options.add_known_worlds_flag(flags)
    options.add_tries_flag(flags)
    options.add_long_run_flags(flags)
    add(
        "--time-limit",
        type=values.seconds,
        default=5.0,
        metavar="SECONDS",
        help="of processor time, for each game (default: 5)",
    )
    add("--memory-limit", type=values.megabytes, metavar="MB", help="for each agent (default: 4000)")
    add(
        "--graded",
        type=values.whole,
        default=20,
        metavar="N",
        help="a student's games to search for mistakes (default: 20)",
    )
    options.add_rules_flags(flags)


def mark(args: Args) -> None:
    """Mark a class's submissions: a gradebook, pages, and the points to upload."""
    from experiments.isolation.access import isolation_notice
    from experiments.marking.course import built_in_for, mark_class
    from experiments.marking.upload import read_roster, read_scale
    from experiments.study import Study
    from experiments.submissions.folders import read_class

    resume = args.resume or bool(args.student)
    if args.out:
        out = args.out
    elif resume:
        out = latest_name(Path(args.default_out), lambda folder: folder / "journals")
    else:
        out = options.fresh_default(args.default_out)
    if args.student and not _is_marking(out):
        raise ValueError(
            f"--student needs the class's marks, and {out} has none; name their folder with --out"
        )
    graded = whole_number("--graded", args.graded, 0, MAX_SEED)
    worlds = options.worlds_from(args)
    markings = [folder for folder in out.parent.glob("*/") if _is_marking(folder)]
    scale = None if args.points is None else read_scale(args.points)
    if args.column and not (args.roster and scale):
        raise ValueError("--column needs --roster and --points")
    no_students = [out, *markings, *filter(None, [args.world, args.starter, args.roster])]
    folder = read_class(args.submissions, no_students, starter=args.starter, entry=args.entry)
    roster = None
    if args.roster:
        if args.roster.resolve() == (out / "upload.csv").resolve():
            raise ValueError(f"cannot replace {args.roster}: this command reads that file; name a copy of it")
        roster = read_roster(args.roster, folder.system, folder.submissions, args.column if scale else None)
    remarks = folder.survey(checks_compilers=not args.scheduler)
    access = _access(args.readable, hidden=[args.submissions, *no_students])
    rules = rules_from(args, args.fp, worlds)
    with (
        progress_on_stderr() as progress,
        Study(
            built_in_for(rules, args.known_worlds),
            rules,
            args.trials,
            args.seed,
            worlds=worlds,
            known_worlds=args.known_worlds,
            workers=args.workers,
            scheduler=args.scheduler,
            progress=progress,
            hide_fp=args.hide_fp,
            keep_going=True,
            time_limit=args.time_limit,
            memory_limit=args.memory_limit,
            tries=args.tries,
        ) as study,
    ):
        pages = [f"{submission.file_name}.html" for submission in folder.submissions]
        _prepare_folder(out, args.submissions, pages)
        if folder.system:
            print(f"{args.submissions} is a download from {folder.system}.", file=sys.stderr)
        if folder.helpers:
            names = ", ".join(folder.helpers)
            print(f"These are the course's modules, and no students: {names}", file=sys.stderr)
        print(isolation_notice(on_cluster=bool(args.scheduler)), file=sys.stderr)
        on_interrupt_say(f"The finished trials are in {out}; add --resume to go on.")
        marking = mark_class(
            study,
            folder,
            out,
            graded=graded,
            resume=resume,
            access=access,
            only=args.student,
            names=roster.names if roster else {},
        )
    _print_gradebook(marking.gradebook, remarks)
    print(f"{study.jobs[0].trials:,} trials each, seed {study.jobs[0].seed}")
    _write_for_the_teacher(out, marking, folder, remarks, roster, scale)


def _write_for_the_teacher(
    out: Path,
    marking: Marking,
    folder: ClassFolder,
    remarks: dict[str, list[str]],
    roster: Roster | None,
    scale: Scale | None,
) -> None:
    """Write the class page and the points, and say where everything is and whom the roster does not fit."""
    from experiments.marking.class_page import write_class_page
    from experiments.marking.upload import write_points

    def say(text: str) -> None:
        print(printable(text), file=sys.stderr)

    points = {}
    if scale:
        points = {row.student: scale.points_for(row.mean) for row in marking.gradebook.itertuples()}
    write_class_page(out / "index.html", marking, remarks, roster, points)
    if roster and roster.without_submission:
        say(f"In the roster, with no submission: {'; '.join(roster.without_submission)}")
    if roster and roster.without_row:
        consequence = ", and so not in upload.csv" if scale else ""
        say(f"Not found in the roster for certain{consequence}: {'; '.join(roster.without_row)}")
    say(f"The gradebook is {out / 'gradebook.csv'}, and the students' pages are in {out / 'pages'}")
    say(f"The class page is {out / 'index.html'}")
    if roster and scale:
        roster.write(out / "upload.csv", points, most=scale.points[-1])
        say(f"The points are in {out / 'upload.csv'}, in the column {roster.column_title!r}")
    elif scale:
        write_points(out / "upload.csv", folder.submissions, points)
        say(f"The points are in {out / 'upload.csv'}")
    elif roster:
        say("For upload.csv, add --resume and --points")


def _access(readable: list[Path], hidden: list[Path]) -> Access:
    """Return what the submissions may read. The working folder is hidden too."""
    from experiments.isolation.access import Access

    for path in readable:
        if not path.exists():
            raise ValueError(f"--readable names {path}, which is not there")
    return Access(
        hidden=(Path.cwd(), *(path.resolve() for path in hidden)),
        readable=tuple(path.resolve() for path in readable),
    )


def _is_marking(folder: Path) -> bool:
    """Return whether the mark command has written in this folder."""
    return (folder / "journals" / "built-in").is_dir()


def _prepare_folder(out: Path, submissions: Path, pages: list[str]) -> None:
    """Make the folder of a marking, unless that would replace something that no marking wrote."""
    if out.exists() and out.samefile(submissions):
        raise ValueError(f"cannot write in {out}: it holds the submissions; name another folder")
    if not _is_marking(out):
        in_the_way = [out / "journals", out / "upload.csv"]
        if not (out / "gradebook.csv").exists():
            in_the_way.append(out / "results.csv")
        for path in in_the_way:
            if path.exists():
                raise ValueError(f"cannot write in {out}: its {path.name} is from no marking; name another")
    options.make_folder(out / "pages")
    check_output(out / "gradebook.csv", GRADEBOOK)
    check_output(out / "results.csv", RESULTS)
    check_output(out / "index.html", CLASS_PAGE)
    for page in pages:
        check_output(out / "pages" / page, STUDENT_PAGE)


def _print_gradebook(gradebook: pd.DataFrame, remarks: dict[str, list[str]]) -> None:
    """Print those who were played, best first, and then any remarks and problems."""
    from experiments.analysis.formats import cells, grid

    headings = ("rank", "student", "mean", "se", "gap to uba", "could be", "errors")
    ranked = gradebook[gradebook["played"]].sort_values("rank", kind="stable")
    lines = [cells(row, headings, decimals=1) for row in ranked.to_dict("records")]
    if lines:
        print(grid(lines), end="\n\n")
    for row in gradebook.itertuples():
        for text in filter(None, [*remarks[row.student], row.problem]):
            print(f"{row.student}: {printable(text[:_MAX_PROBLEM])}")


def add_worlds_flags(flags: Flags) -> None:
    add = flags.add_argument
    add("--count", type=values.whole, default=100, metavar="N", help="how many (default: 100)")
    options.add_seed_flag(flags, "them")
    options.add_out_flag(flags, "a new or empty folder", "worlds", metavar="FOLDER")
    add(
        "--format",
        choices=("keywords", "numbers", "grid", "dots"),
        help="(default: the course's own, if it can hold the worlds)",
    )
    add("--solvable", action="store_true", help="keep those that can be won with no risk and no shot")
    add("--needs-arrow", action="store_true", help="keep those that take a shot, but no risk")
    add("--forces-guess", action="store_true", help="keep those that can be won only by a risk")
    options.add_rules_flags(flags)


def worlds(args: Args) -> None:
    """Write a set of world files."""
    from experiments.marking.world_sets import COURSE_FORMATS, KINDS, worlds_of_kind
    from experiments.runner.seeds import checked_seed
    from experiments.runner.worlds import MAX_WORLDS, world_files_in
    from wumpus.world_files.write import file_text

    count = whole_number("--count", args.count, 1, MAX_WORLDS)
    seed = checked_seed(args.seed)
    rules = rules_from(args, args.fp)
    kinds = [kind for kind in KINDS if getattr(args, kind)]
    file_format = args.format or COURSE_FORMATS.get(rules.game, "keywords")
    chosen = []
    with progress_on_stderr() as progress:
        for world in islice(worlds_of_kind(rules, seed, kinds, file_format in ("grid", "dots")), count):
            chosen.append(world)
            progress("Choosing worlds", len(chosen), count)
    try:
        texts = [file_text(world.scene(), file_format) for world in chosen]
    except ValueError as error:
        if args.format:
            raise ValueError(str(error).replace("format='", "--format ").removesuffix("'")) from None
        file_format = "keywords"  # which holds any world
        texts = [file_text(world.scene(), file_format) for world in chosen]

    out = args.out or options.fresh_default(args.default_out)
    files = {out / f"world_{number}.txt": text for number, text in enumerate(texts)}
    options.make_folder(out)
    for path in world_files_in(out):  # those of another set would be lost, or be played along with these
        if path not in files or read_text(path) != files[path]:
            raise ValueError(
                f"{out} already holds other files, such as {path.name}; name a new or empty folder"
            )
    for path, text in files.items():
        with atomic_write(path, durable=False) as file:
            file.write(text.encode())
    print(f"{count:,} worlds of seed {seed} are in {out}, in the {file_format} format")
