import json
import math
import re
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from experiments.cli import main
from experiments.quiz import compare_models, make_quiz, mark_answers, read_quiz, score_quiz
from experiments.quiz.answers import interpret, read_answers
from experiments.results.json_lines import read_json_lines, write_json_lines
from tests.fake_models import KEY, Ended, Fault, completion
from tests.naive_belief import NaiveBelief
from tests.optional import needed
from tests.oracle import BruteForce, NaiveFilter
from wumpus import Action, Percept, Rules

pytestmark = pytest.mark.usefixtures("empty_folder")


@pytest.fixture(scope="module")
def quiz():
    return make_quiz(60, 1, Rules(size=3), ["safe", "probability", "location", "fp", "possible"])


@pytest.fixture
def quiz_file(quiz):
    write_json_lines(Path("quiz.jsonl"), quiz)
    return "quiz.jsonl"


def solved_from_its_prompt(prompt):
    """By reading the text as a person would, and listing every world."""
    width, height, pits, steps = (
        int(re.search(pattern, prompt)[1])
        for pattern in (
            r"(\d+) squares wide",
            r"(\d+) high",
            r"Exactly (\d+) squares",
            r"after (\d+) actions",
        )
    )
    slip, (_, history, question) = re.search(r"ahead with probability ([\d.]+)", prompt), prompt.split("\n\n")
    fps = [1, 0.8, 1 / 3] if "each of 1, 0.8, 1/3" in question else [float(slip[1]) if slip else 1]
    naive = NaiveFilter(rules := Rules(fps[0], (width, height), pits, steps), fps)
    lines, listed = history.splitlines()[1:], NaiveBelief(rules) if "Could this" in question else None
    for line in lines:
        percept, action = (
            Percept(*(sense in line for sense in Percept._fields)),
            re.match(r"\d+\. (\w+)", line),
        )
        if listed and percept not in listed.after(Action[action[1] if action else "NO_OP"]):
            return "no"
        for each in filter(None, [naive, listed]):
            each.update(Action[action[1]], percept) if action else each.observe(percept)
    states, x, y = naive.states, *map(int, (re.findall(r"\((\d),(\d)\) holds", question) or ["00"])[0])
    has_pit = (naive.pits[states.world] == (x, y)).all(axis=2).any(axis=1)
    has_wumpus = (naive.wumpus[states.world] == (x, y)).all(axis=1) & states.alive
    if "Is it certain" in question:
        return "no" if (has_pit | has_wumpus).any() else "yes"
    if "What is the probability" in question:
        return pytest.approx(states.weight @ (has_pit if "a pit" in question else has_wumpus), abs=1e-9)
    if "On which square" in question:
        return "({},{})".format(*divmod(np.bincount(10 * states.x + states.y, states.weight).argmax(), 10))
    if len(fps) > 1:
        return ["1", "0.8", "1/3"][np.bincount(states.candidate, states.weight).argmax()]
    if "Could this history" in question:
        return "yes"
    values = BruteForce(rules).action_values(naive, int(re.search(r"(\d+) actions left", question)[1]))
    assert f"{steps - len(lines) + 1} actions left" in question
    values = {action.name: value for action, value in values.items() if action != Action.NO_OP} | {"STOP": 0}
    return max(values, key=values.get)


def test_a_prompt_alone_gives_the_naive_oracle_its_answer(quiz):
    actions = make_quiz(8, 1, Rules(size=(3, 2), pits=1, max_steps=10), "action")
    for question in quiz + actions:
        assert question["answer"] == solved_from_its_prompt(question["prompt"]), question["prompt"]
        assert (
            question["choices"] is None or f"one of: {', '.join(question['choices'])}." in question["prompt"]
        )
    assert len({each["id"] for each in quiz}) == 60 and len({each["difficulty"] for each in quiz}) == 3


def test_a_seed_decides_the_quiz(quiz):
    safe = [
        sorted(each["id"] for each in questions if each["kind"] == "safe")
        for questions in (quiz, *(make_quiz(12, seed, Rules(size=3), "safe") for seed in (1, 2)))
    ]
    assert safe[0] == safe[1] != safe[2]


def test_no_baseline_beats_chance(quiz):
    scores = score_quiz(mark_answers(quiz)).query("by == 'kind'").set_index("model")
    assert (scores.loc["perfect", "accuracy"] == 1).all() and (scores.loc["perfect", "brier"] == 0).all()
    naive = scores.loc[["constant", "last percept"]]
    assert (naive["accuracy"] <= naive["chance"] + 1e-9).all() and (naive["accuracy"] > 0).all()


@pytest.mark.parametrize(
    ("kind", "reply", "read"),
    [
        (
            "safe",
            '<think>{"answer": "no"}</think>```json\n{"Answer": true, "confidence": "80%"}```',
            ("yes", 0.8),
        ),
        ("safe", "Let me see. It could be no.\n**Answer:** Yes.", ("yes", None)),
        ("safe", "yes or no", (None, None)),
        ("probability", '{"answer": 0}', (0, None)),
        ("probability", " 1/4\r\n", (0.25, None)),
        ("probability", '{"answer": 1.5}', (None, None)),
        ("location", '{"answer": [2, 1]}', ("(2,1)", None)),
        ("fp", "0.333", ("1/3", None)),
        ("action", "The answer is turn left", ("TURN_LEFT", None)),
    ],
)
def test_replies_are_read_as_people_and_models_write_them(kind, reply, read):
    assert interpret({"kind": kind}, {"reply": reply}) == read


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


def test_a_run_outlasts_its_services_faults_resumes_and_replays(quiz, server, service):
    write_json_lines(Path("quiz.jsonl"), quiz := quiz[:8])
    Path("mine.txt").write_bytes(
        'Be exact. {system}\r\n---\r\n{question} {"a": 1}\r\n{rules}{history}'.encode("utf-8-sig")
    )
    options = service | {"retries": 0, "template": "mine.txt", "extra": '{"top_k": 3}'}
    command = [
        "quiz",
        "run",
        "quiz.jsonl",
        *(word for pair in options.items() for word in ("--set", "{}={}".format(*pair))),
    ]
    server.policy = lambda seen: json.dumps(
        {
            "answer": next(
                q["answer"] for q in quiz if all(part in seen.turns[0] for part in q["prompt"].split("\n\n"))
            )
        }
    )
    server.script = [
        "I would rather not.",
        *[Ended('{"reason": "So', "length")] * 3,
        '{"answer": "(9,9)"}',
        Fault(503),
    ]

    def statuses():
        return mark_answers(quiz, read_answers(Path("answers.jsonl")))["status"].tolist()[:8]

    assert main(command) == 1
    assert statuses()[:2] + statuses()[3:] == ["unreadable"] + ["fault"] * 6
    assert main([*command, "--resume", "--set", "temperature=1"]) == 2
    assert main([*command, "--resume"]) == 0 and len(server.seen) == 6 + 6
    assert statuses()[:2] + statuses()[3:] == ["unreadable"] + ["right"] * 6
    seen, answers = server.seen[-1], read_json_lines(Path("answers.jsonl"))
    assert (
        seen.body["top_k"] == 3
        and seen.system.startswith("Be exact. Reply")
        and '{"a": 1}\nYou are' in seen.turns[0]
    )
    assert (
        answers[0]["settings"]["extra"] == {"top_k": 3} and "Be exact." in answers[0]["settings"]["template"]
    )

    assert (
        main(
            ["quiz", "run", "quiz.jsonl", "--set", "replay=answers.transcript.jsonl", "--out", "again.jsonl"]
        )
        == 0
    )
    assert read_json_lines(Path("again.jsonl")) == answers and len(server.seen) == 12


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("template={histry}", "unknown placeholder"),
        ("template=no.txt", "no template file"),
        ("extra=3", "JSON object"),
        (f'extra={{"a": "{KEY}"}}', "a key belongs"),
    ],
    ids=range(4),
)
@pytest.mark.parametrize("command", ["quiz run quiz.jsonl", "run --agent lba"])
def test_a_bad_template_or_setting_is_refused_unasked(command, option, cause, quiz_file, server, capsys):
    assert main([*command.split(), "--set", option]) == 2
    assert cause in capsys.readouterr().err and not server.seen


def test_lba_records_its_template_and_a_sweep_keeps_its_models_apart(server):
    Path("mine.txt").write_text("{history}\nPick from {actions}.")
    flags = f"run --agent lba -t 1 -s 2 --set base_url={server.url} --set model=tiny --set template=mine.txt"
    flags = [
        *flags.split(),
        "--sweep",
        'extra={"a": 1, "b": 2},{"a": 3}',
        "--set",
        "reuse=true",
        "--out",
        "r.csv",
    ]
    assert main(flags) == 0
    assert {seen.body["a"] for seen in server.seen} == {1, 3} and server.seen[0].turns[0].endswith(
        "SHOOT, NO_OP."
    )
    assert Path("r.csv").read_text().count("Pick from {actions}") == 2


@pytest.mark.slow  # Inspect is slow to import
def test_inspects_own_runner_gives_the_same_marks(quiz, quiz_file, server, monkeypatch):
    needed(find_spec("inspect_ai"), 'pip install ".[inspect]"')
    import inspect_ai

    for name in "XDG_DATA_HOME", "XDG_CACHE_HOME":
        monkeypatch.setenv(name, str(Path.cwd()))
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
    replies = {
        each["prompt"]: ["no idea", json.dumps({"answer": each["answer"]}), "0.5"][i % 3]
        for i, each in enumerate(quiz[:12])
    }
    server.policy = lambda seen: completion(replies[seen.turns[0]], usage=usage)
    monkeypatch.setenv("TINY_API_KEY", KEY)
    (log,) = inspect_ai.eval(
        str(Path(__file__).parents[2] / "experiments" / "quiz" / "inspect_task.py"),
        model="openai-api/tiny/tiny",
        model_base_url=server.url,
        task_args={"quiz": str(Path(quiz_file).resolve())},
        limit=12,
        display="none",
    )
    marks = mark_answers(
        read_quiz(quiz_file), [{"id": each["id"], "reply": replies[each["prompt"]]} for each in quiz[:12]]
    )[:12]
    assert log.status == "success", log.error
    letters = marks["status"].map({"right": "C", "wrong": "I", "unreadable": "N"})
    assert {each.id: each.scores["exact_answer"].value for each in log.samples} == dict(
        zip(marks["id"], letters, strict=True)
    )
    assert log.results.scores[0].metrics["accuracy"].value == pytest.approx((letters == "C").mean())
