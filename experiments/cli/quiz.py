"""The quiz command."""

from __future__ import annotations

import argparse
import json
import math
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from experiments.cli.display import grid
from experiments.cli.interrupts import on_interrupt_say
from experiments.cli.jobs import rules_from
from experiments.cli.progress import progress_on_stderr
from experiments.quiz.answers import Answer, read_answers
from experiments.quiz.asking import QuizRun
from experiments.quiz.making import make_quiz
from experiments.quiz.questions import read_quiz
from experiments.results.journal import sole_writer
from experiments.results.json_lines import write_json_lines
from experiments.results.outputs import PICTURE_SUFFIXES, check_output
from planners import ModelUnavailable
from wumpus.support.files import atomic_write


def quiz(args: argparse.Namespace) -> None:
    {"make": _make, "run": _run, "score": _score}[args.step](args)


def _make(args: argparse.Namespace) -> None:
    check_output(args.out, ".jsonl")
    kinds = args.kinds and [each.strip().lower() for each in args.kinds.split(",")]
    with progress_on_stderr() as progress:
        questions = make_quiz(args.count, args.seed, rules_from(args, None), kinds, progress=progress)
    write_json_lines(args.out, questions)
    print(f"{len(questions):,} questions of seed {questions[0]['seed']} are in {args.out}")


def _run(args: argparse.Namespace) -> None:
    questions, out = read_quiz(args.quiz), args.out
    check_output(out, ".jsonl")
    with progress_on_stderr() as progress, sole_writer(out):
        run = QuizRun(dict(args.options), out.with_name(f"{out.stem}.transcript.jsonl"), args.resume)
        if len({path.resolve() for path in (args.quiz, out, run.transcript)}) < 3:
            raise ValueError("the quiz, --out and the transcript must be different files")
        on_interrupt_say(advice := f"The replies so far are in {run.transcript}; add --resume to go on.")
        answers = run.answers(questions, progress)
        n_faults = sum("error" in each for each in answers)
        if n_faults < len(answers) or not (run.fault and (out.exists() or isinstance(run.fault, ValueError))):
            write_json_lines(out, answers)
    if run.fault:
        raise run.fault if isinstance(run.fault, ValueError) else ModelUnavailable(f"{run.fault}. {advice}")
    print(f"{len(answers) - n_faults:,} answers are in {out}, and the replies in {run.transcript}")
    if n_faults:
        print(
            f"{n_faults:,} replies were cut off, and are not scored; raise reply_tokens to get them",
            file=sys.stderr,
        )


def _score(args: argparse.Namespace) -> None:
    from experiments.quiz.scoring import compare_models, mark_answers, score_quiz  # pandas is slow to import

    if args.plot:
        check_output(args.plot, *PICTURE_SUFFIXES)
    marks = mark_answers(read_quiz(args.quiz), _answers_in(args.answers))
    tables = {"scores": score_quiz(marks), "comparisons": compare_models(marks)}
    if args.json:
        print(
            json.dumps(
                {name: json.loads(each.to_json(orient="records")) for name, each in tables.items()}, indent=2
            )
        )
    else:
        print(grid(list(map(_score_cells, tables["scores"].to_dict("records")))))
        if comparisons := list(map(_comparison_cells, tables["comparisons"].to_dict("records"))):
            print(f"\n{grid(comparisons)}")
        print(
            "\nIn brackets are 95% intervals. Faults of the service and missing answers count in no figure."
        )
    if args.plot:
        _plot(marks, args.plot)


def _answers_in(paths: Sequence[Path]) -> Iterator[Answer]:
    """A model that is in several files has each file's name added to its own."""
    files = {path: read_answers(path) for path in {path.resolve(): path for path in paths}.values()}
    n_files = Counter(
        model for answers in files.values() for model in {str(each["model"]) for each in answers}
    )
    for path, answers in files.items():
        yield from (
            each | {"model": f"{each['model']} ({path})"} if n_files[str(each["model"])] > 1 else each
            for each in answers
        )


def _plot(marks: Any, path: Path) -> None:
    from experiments.analysis.plots.figures import drawn
    from experiments.quiz.plots import draw_all

    with atomic_write(path) as file:
        file.write(drawn(lambda figure: draw_all(marks, figure), (8.5, 11), path.suffix.lower()[1:]))
    print(f"The plots are in {path}", file=sys.stderr)


def _score_cells(row: dict[str, Any]) -> dict[str, str]:
    def figure(name: str, form: str) -> str:
        value, low, high = (row[name + end] for end in ("", "_low", "_high"))
        return (
            "-"
            if math.isnan(value)
            else f"{value:{form}}" + f" ({low:{form}} to {high:{form}})" * (not math.isnan(low))
        )

    counts = {name: f"{row[name]:,}" for name in ("right", "wrong", "unreadable", "fault", "missing")}
    names = {"questions": row["group"], "model": _printable(row["model"]), "chance": f"{row['chance']:.0%}"}
    figures = {"Brier": figure("brier", ".2f"), "calibration error": figure("calibration_error", ".2f")}
    return (
        names
        | {"accuracy": figure("accuracy", ".0%")}
        | counts
        | figures
        | {"regret": figure("regret", ".0f")}
    )


def _comparison_cells(row: dict[str, Any]) -> dict[str, str]:
    gap = f"{row['difference']:+.1%} ({row['low']:+.1%} to {row['high']:+.1%})"
    cells = {"A": _printable(row["a"]), "B": _printable(row["b"]), "accuracy, A - B": gap}
    return cells | {"p, by Holm": f"{row['p_holm']:.2g}", "questions": f"{row['questions']:,} paired"}


def _printable(name: str) -> str:
    return "".join(char if char.isprintable() else "?" for char in name)
