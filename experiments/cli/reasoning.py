"""The commands for studies of reasoning: dataset, and quiz make, quiz run and quiz score."""

from __future__ import annotations

import json
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from experiments.cli import options, values
from experiments.cli.interrupts import on_interrupt_say
from experiments.cli.options import Args, Commands, Flags, add_command, output_path, rule_file, rules_from
from experiments.cli.progress import progress_on_stderr
from experiments.results.outputs import ANSWERS, DATASET, PLOT, QUIZ, check_output, latest_name
from wumpus.support.checks import whole_number
from wumpus.support.files import atomic_write
from wumpus.support.progress import no_progress
from wumpus.support.text import printable

if TYPE_CHECKING:
    import pandas as pd

    from experiments.quiz.answers import Answer
    from experiments.quiz.questions import Question


def add_commands(commands: Commands) -> None:
    add_dataset_flags(add_command(commands, "dataset", dataset))
    summary = "Make a reasoning quiz with exact answers, put it to a model, or score it."
    steps = commands.add_parser("quiz", help=summary, description=summary).add_subparsers(
        dest="step", required=True
    )
    add_quiz_make_flags(add_command(steps, "make", quiz_make))
    add_quiz_run_flags(add_command(steps, "run", quiz_run))
    add_quiz_score_flags(add_command(steps, "score", quiz_score))


def add_dataset_flags(flags: Flags) -> None:
    options.add_one_agent_flags(flags)
    options.add_trial_flags(flags)
    options.add_known_worlds_flag(flags)
    options.add_workers_flag(flags)
    options.add_paths_flag(flags)
    options.add_out_flag(flags, "a .parquet or .jsonl file", "steps.jsonl")
    options.add_rules_flags(flags)


def dataset(args: Args) -> None:
    """Write a row for each decision of an agent, with the belief and the action values."""
    from experiments.decisions.datasets import decision_rows, write_dataset
    from experiments.runner.worlds import check_possible
    from experiments.study import Study
    from planners.assumptions import check_searchable
    from planners.values import MAX_PATHS, MIN_PATHS

    paths = whole_number("--paths", args.paths, MIN_PATHS, MAX_PATHS)
    worlds = options.worlds_from(args)
    with Study(
        values.agents(args.agent),
        rules_from(args, args.fp, worlds),
        args.trials,
        args.seed,
        options=args.options,
        worlds=worlds,
        known_worlds=args.known_worlds,
        workers=args.workers,
        progress=no_progress,  # the rows take far longer than the games
        hide_fp=args.hide_fp,
    ) as study:
        job = study.only_job()
        out = output_path(args, DATASET, [rule_file(args), *study.input_files()])
        transcript = job.options.get("transcript")
        if transcript and values.path(str(transcript)).resolve() == out.resolve():
            raise ValueError(f"the transcript needs a file of its own, not {out}")
        check_searchable(job.rules)
        if not job.known_worlds:
            for given in worlds:
                check_possible(given, job.rules)
        with progress_on_stderr() as progress:
            write_dataset(out, decision_rows(job, study.play(0), paths, progress), job.rules)
    print(f"The decisions of {job.trials:,} trials with seed {job.seed} are in {out}")


def add_quiz_make_flags(flags: Flags) -> None:
    flags.add_argument("--count", type=values.whole, default=200, metavar="N", help="how many (default: 200)")
    options.add_seed_flag(flags, "them")
    flags.add_argument(
        "--kinds",
        metavar="A,B",
        help="some of safe, probability, location, fp, possible and action (default: all)",
    )
    options.add_out_flag(flags, "a .jsonl file", "quiz.jsonl")
    options.add_rules_flags(flags, but="fp")


def quiz_make(args: Args) -> None:
    """Write questions with exact answers."""
    from experiments.quiz import make_quiz, read_quiz
    from experiments.results.json_lines import write_json_lines

    out = output_path(args, QUIZ, [rule_file(args)])
    kinds = None
    if args.kinds:
        kinds = [kind.strip().lower() for kind in args.kinds.split(",")]
    with progress_on_stderr() as progress:
        questions = make_quiz(args.count, args.seed, rules_from(args, None), kinds, progress=progress)
    if _has_content(out) and not _ids(read_quiz(out)) <= _ids(questions):
        raise ValueError(
            f"cannot write {out}: it holds another quiz, without which its answers cannot be scored; "
            "name another file, or delete it first"
        )
    write_json_lines(out, questions)
    print(f"{len(questions):,} questions of seed {questions[0]['seed']} are in {out}")


def _has_content(path: Path) -> bool:
    return path.exists() and path.stat().st_size > 0


def _ids(records: Sequence[Question | Answer]) -> set[str]:
    return {record["id"] for record in records}


def add_quiz_run_flags(flags: Flags) -> None:
    flags.add_argument("quiz", type=values.path, metavar="QUIZ", help="a file from quiz make")
    options.add_options_flag(flags, "an option, such as model=NAME, base_url=URL or template=FILE")
    options.add_out_flag(flags, "a .jsonl file", "answers.jsonl")
    flags.add_argument(
        "--resume",
        action="store_true",
        help="keep the replies in the transcript beside --out, and ask the rest",
    )


def quiz_run(args: Args) -> None:
    """Put the questions to a language model."""
    from experiments.quiz import read_quiz
    from experiments.quiz.asking import QuizRun
    from experiments.results.journal import sole_writer
    from experiments.results.json_lines import write_json_lines
    from planners import ModelUnavailable

    questions = read_quiz(args.quiz)
    out = _answers_path(args, questions)
    with progress_on_stderr() as progress, sole_writer(out):
        run = QuizRun(dict(args.options), _transcript_beside(out), args.resume)
        if len({path.resolve() for path in (args.quiz, out, run.transcript)}) < 3:
            raise ValueError("the quiz, --out and the transcript must be different files")
        if args.resume and not args.out:
            _refuse_other_settings(out, run.settings)
        advice = f"The replies so far are in {run.transcript}; add --resume to go on."
        on_interrupt_say(advice)
        answers = run.answers(questions, progress)
        n_faults = sum("error" in answer for answer in answers)
        is_bad_input = isinstance(run.fault, ValueError)
        # A run that fails leaves what it has, to be scored, only where that replaces nothing.
        has_something_to_leave = n_faults < len(answers) or not is_bad_input
        if run.fault is None or (has_something_to_leave and not out.exists()):
            write_json_lines(out, answers)
    if run.fault is not None:
        raise run.fault if is_bad_input else ModelUnavailable(f"{run.fault}. {advice}")
    print(f"{len(answers) - n_faults:,} answers are in {out}, and the replies in {run.transcript}")
    if n_faults:
        note = f"{n_faults:,} replies were cut off, and are not scored; raise reply_tokens to get them"
        print(note, file=sys.stderr)


def _answers_path(args: Args, questions: Sequence[Question]) -> Path:
    """Return where `quiz run` may write. With --resume and no --out, that is where it worked last."""
    from experiments.quiz.answers import read_answers

    if args.resume and not args.out:
        out = latest_name(Path(args.default_out), _transcript_beside)
        check_output(out, ANSWERS, [args.quiz])
    else:
        out = output_path(args, ANSWERS, [args.quiz])
    if args.resume and _has_content(out) and not _ids(read_answers(out)) <= _ids(questions):
        raise ValueError(f"cannot resume {out}: it has the answers to another quiz; name a file with --out")
    return out


def _refuse_other_settings(out: Path, settings: dict[str, Any]) -> None:
    """Refuse to replace the answers of a run with other settings, in a file that the user has not named."""
    from experiments.quiz.answers import read_answers

    if _has_content(out) and any(answer.get("settings") != settings for answer in read_answers(out)):
        raise ValueError(
            f"cannot resume {out}: it has the answers of a run with other settings; name a file with --out"
        )


def _transcript_beside(answers: Path) -> Path:
    return answers.with_name(f"{answers.stem}.transcript.jsonl")


def add_quiz_score_flags(flags: Flags) -> None:
    add = flags.add_argument
    add("quiz", type=values.path, metavar="QUIZ", help="a file from quiz make")
    add(
        "answers",
        type=values.path,
        nargs="*",
        metavar="ANSWERS",
        help="files from quiz run, or JSON or CSV with id and answer",
    )
    add("--plot", type=values.path, metavar="FILE", help="also draw the scores, as .pdf, .svg or .png")
    options.add_json_flag(flags, "the figures")


def quiz_score(args: Args) -> None:
    """Score answers, beside three baselines."""
    from experiments.quiz import compare_models, mark_answers, read_quiz, score_quiz

    if args.plot:
        check_output(args.plot, PLOT, [args.quiz, *args.answers])
    marks = mark_answers(read_quiz(args.quiz), _answers_in(args.answers))
    scores = score_quiz(marks)
    comparisons = compare_models(marks)
    if args.json:
        figures = {
            "scores": json.loads(scores.to_json(orient="records")),
            "comparisons": json.loads(comparisons.to_json(orient="records")),
        }
        print(json.dumps(figures, indent=2))
    else:
        _print_scores(scores, comparisons)
    if args.plot:
        _plot_marks(marks, args.plot)


def _print_scores(scores: pd.DataFrame, comparisons: pd.DataFrame) -> None:
    from experiments.analysis.formats import cells, grid

    counts = ("right", "wrong", "unreadable", "fault", "missing")
    headings = ("questions", "model", "chance", "accuracy", *counts, "Brier", "calibration error", "regret")
    rows = [cells(row | {"model": printable(row["model"])}, headings) for row in scores.to_dict("records")]
    print(grid(rows), end="\n\n")
    rows = []
    for row in comparisons.to_dict("records"):
        names = {"a": printable(row["a"]), "b": printable(row["b"])}
        line = cells(row | names, ("A", "B", "accuracy, A - B", "p, by Holm"))
        rows.append(line | {"questions": f"{row['questions']:,} paired"})
    if rows:
        print(grid(rows), end="\n\n")
    print("In brackets are 95% intervals. Faults of the service and missing answers count in no figure.")


def _answers_in(paths: Sequence[Path]) -> Iterator[Answer]:
    """Yield the answers in some files. A model that is in several has each file's name added to its own."""
    from experiments.quiz.answers import read_answers

    distinct_paths = {path.resolve(): path for path in paths}.values()
    files = {path: read_answers(path) for path in distinct_paths}
    n_files: Counter[str] = Counter()
    for answers in files.values():
        n_files.update({str(answer["model"]) for answer in answers})
    for path, answers in files.items():
        for answer in answers:
            if n_files[str(answer["model"])] > 1:
                answer = answer | {"model": f"{answer['model']} ({path})"}
            yield answer


def _plot_marks(marks: pd.DataFrame, path: Path) -> None:
    from experiments.analysis.plots.figures import drawn
    from experiments.quiz.plots import draw_all

    image = drawn(lambda figure: draw_all(marks, figure), (8.5, 11), path.suffix.lower().removeprefix("."))
    with atomic_write(path) as file:
        file.write(image)
    print(f"The plots are in {path}", file=sys.stderr)
