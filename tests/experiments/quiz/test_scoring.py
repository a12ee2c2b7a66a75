"""Marks, figures and plots."""

import json
import math
from pathlib import Path

import pytest
from scipy import stats

from experiments.cli import main
from experiments.quiz import compare_models, mark_answers, score_quiz

pytestmark = pytest.mark.usefixtures("empty_folder")


def test_the_figures_have_their_known_answers(quiz):
    safe = [each for each in quiz if each["kind"] == "safe"]
    wrong = [{"yes": "no", "no": "yes"}[each["answer"]] for each in safe]
    given = [{"answer": each["answer"], "confidence": 0.9} for each in safe[:6]]
    given += [{"answer": each, "confidence": 0.9} for each in wrong[6:8]] + [
        {"answer": "?"},
        {"error": "503"},
    ]
    answers = [
        each | {"id": question["id"], "model": "a"} for each, question in zip(given, safe, strict=False)
    ]
    answers += [
        {"id": question["id"], "answer": each, "model": "b"}
        for each, question in zip(wrong, safe, strict=True)
    ]
    marks = mark_answers(safe, answers)
    row = score_quiz(marks).iloc[0]
    assert row[["right", "wrong", "unreadable", "fault", "missing"]].tolist() == [6, 2, 1, 1, 2]
    assert row[["accuracy", "brier", "calibration_error"]].tolist() == pytest.approx(
        [6 / 9, (0.06 + 1.62) / 8, 0.15]
    )
    assert row[["accuracy_low", "accuracy_high"]].tolist() == pytest.approx([0.3542, 0.8794], abs=1e-4)
    pair = compare_models(marks).iloc[0]
    assert pair[["questions", "difference", "p_value"]].tolist() == pytest.approx(
        [9, 6 / 9, 2 * stats.binom.pmf(0, 6, 0.5)]
    )

    action = safe[0] | {"kind": "action", "answer": "SHOOT", "values": {"SHOOT": 70.0, "STOP": 0.0}}
    assert mark_answers([action], [{"id": action["id"], "answer": "stop"}])["regret"][0] == 70
    assert math.isnan(row["regret"])


def test_answers_from_a_spreadsheet_are_scored_and_plotted(quiz, quiz_file, capsys):
    lines = [f"{each['id']};{str(each['answer']).replace('.', ',')};" for each in quiz]
    Path("me.csv").write_bytes("\r\n".join(["ID; Answer;confidence", *lines, ";;"]).encode("utf-16"))
    assert main(["quiz", "score", quiz_file, "me.csv", "--json", "--plot", "q.svg"]) == 0
    scores = json.loads(capsys.readouterr().out)["scores"]
    assert [(row["model"], row["right"]) for row in scores[::3][:2]] == [("me", 60), ("perfect", 60)]
    assert "stated probability" in Path("q.svg").read_text()
    Path("other.jsonl").write_text('{"id": "safe-0", "answer": "yes"}')
    assert (
        main(["quiz", "score", quiz_file, "other.jsonl"]) == 2 and "does not have" in capsys.readouterr().err
    )
