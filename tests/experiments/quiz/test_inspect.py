"""The quiz as a task for Inspect."""

import json
import math
from importlib.util import find_spec
from pathlib import Path

import pytest

from experiments.quiz import mark_answers
from tests.fake_models import completion
from tests.optional import needed


@pytest.mark.slow  # Inspect is slow to import
def test_the_manuals_example_gives_our_marks_and_leaves_faults_unscored(quiz, quiz_file, server, monkeypatch):
    needed(find_spec("inspect_ai"), 'pip install ".[inspect]"')
    import inspect_ai

    for name in "XDG_DATA_HOME", "XDG_CACHE_HOME":
        monkeypatch.setenv(name, str(Path.cwd()))
    monkeypatch.setenv("OPENAI_API_KEY", "secret-of-openai")
    for name in "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_CUSTOM_HEADERS":
        monkeypatch.setenv(name, "")  # as the manual does
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
    asked, spoiled = quiz[:12], quiz[12:16]
    replies = [
        ["no idea", json.dumps({"answer": question["answer"]}), "0.5"][i % 3]
        for i, question in enumerate(asked)
    ]
    bodies = [completion(reply, usage=usage) for reply in replies] + [
        completion('{"reason": "There is a bre', "length", usage),
        completion("Answer: 0.5, unless", "length", usage),
        completion("", usage=usage, reasoning_content="Perhaps"),
        completion("", "abort", usage),
    ]
    by_prompt = {question["prompt"]: body for question, body in zip(asked + spoiled, bodies, strict=True)}
    server.policy = lambda seen: by_prompt[seen.turns[0]]
    (log,) = inspect_ai.eval(
        str(Path(__file__).parents[3] / "experiments" / "quiz" / "inspect_task.py"),
        model="ollama/llama3.2",
        model_base_url=f"{server.url}/v1",
        task_args={"quiz": str(Path(quiz_file).resolve())},
        limit=len(bodies),
        display="none",
    )
    assert log.status == "success", log.error
    assert "secret" not in json.dumps(server.headers)

    answers = [{"id": question["id"], "reply": reply} for question, reply in zip(asked, replies, strict=True)]
    letters = mark_answers(asked, answers)["status"][:12].map({"right": "C", "wrong": "I", "unreadable": "N"})
    values = {sample.id: sample.scores["exact_answer"].value for sample in log.samples}
    assert [values[question["id"]] for question in asked] == letters.tolist()
    assert all(math.isnan(values[question["id"]]) for question in spoiled)
    assert log.results.scores[0].metrics["accuracy"].value == pytest.approx((letters == "C").mean())
