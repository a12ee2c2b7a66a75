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


def test_an_answer_takes_the_place_of_an_error_and_two_answers_are_refused(quiz):
    question = next(question for question in quiz if question["kind"] == "safe")
    right = {"id": question["id"], "answer": question["answer"]}
    error = {"id": question["id"], "error": "503"}
    for answers in [right, error], [error, right], [right, right]:
        assert mark_answers([question], answers)["status"][0] == "right"
    with pytest.raises(ValueError, match="twice"):
        mark_answers([question], [right, right | {"answer": "?"}])


@pytest.mark.parametrize(
    ("answer", "status"), [(0.25, "right"), (0.35, "right"), (0.24, "wrong"), (0.36, "wrong")]
)
def test_a_probability_is_right_within_the_tolerance(quiz, answer, status):
    question = quiz[0] | {"kind": "probability", "answer": 0.3}
    mark = mark_answers([question], [{"id": question["id"], "answer": answer}]).iloc[0]
    assert (mark["status"], mark["brier"]) == (status, pytest.approx((answer - 0.3) ** 2))


@pytest.mark.parametrize("order", [1, -1])
def test_of_two_actions_that_are_right_equally_often_the_constant_takes_the_less_costly(quiz, order):
    first, second = (
        question | {"kind": "action", "choices": ["GO_FORWARD", "TURN_LEFT"]} for question in quiz[:2]
    )
    questions = [
        first | {"answer": "GO_FORWARD", "values": {"GO_FORWARD": 700, "TURN_LEFT": 698}},
        second | {"answer": "TURN_LEFT", "values": {"GO_FORWARD": -1000, "TURN_LEFT": 700}},
    ]
    marks = mark_answers(questions[::order]).query("model == 'constant'")
    assert sorted(marks["regret"]) == [0, 2]


def test_a_model_with_a_baselines_name_is_kept_apart(quiz):
    marks = mark_answers(quiz[:1], [{"id": quiz[0]["id"], "answer": "?", "model": "perfect"}])
    statuses = dict(zip(marks["model"], marks["status"], strict=True))
    assert (statuses["perfect (given)"], statuses["perfect"]) == ("unreadable", "right")


def test_the_calibration_errors_interval_has_the_width_of_a_shares(quiz):
    """With one stated probability, the error is that less the share of right answers."""
    questions = [quiz[0] | {"id": str(i), "kind": "safe", "answer": "yes"} for i in range(400)]
    answers = [{"id": str(i), "answer": "yes" if i % 2 else "no", "confidence": 0.9} for i in range(400)]
    row = score_quiz(mark_answers(questions, answers)).iloc[0]
    margin = 1.96 * math.sqrt(0.5 * 0.5 / 400)
    interval = row[["calibration_error_low", "calibration_error_high"]].tolist()
    assert interval == pytest.approx([0.4 - margin, 0.4 + margin], abs=0.006)
