"""Putting a quiz to a model."""

import json
from pathlib import Path

import pytest

from experiments.cli import main
from experiments.quiz import mark_answers
from experiments.quiz.answers import read_answers
from experiments.results.json_lines import read_json_lines, write_json_lines
from tests.fake_models import KEY, Ended, Fault

pytestmark = pytest.mark.usefixtures("empty_folder")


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


def test_each_model_in_a_transcript_gets_back_its_own_replies(quiz, server, capsys):
    write_json_lines(Path("quiz.jsonl"), quiz[:3])
    server.policy = lambda seen: f"I am {seen.body['model']}."

    def run(flags, out):
        return main(["quiz", "run", "quiz.jsonl", *flags.split(), "--out", out])

    def replies(path):
        return [(answer["model"], answer["reply"]) for answer in read_json_lines(Path(path))]

    live = f"--set base_url={server.url} --set transcript=t.jsonl"
    assert run(f"{live} --set model=A", "a.jsonl") == 0
    first_run = Path("t.jsonl").read_bytes()
    assert run(f"{live} --set model=B --set max_requests=1 --set reuse=true", "b.jsonl") == 1
    assert Path("t.jsonl").read_bytes().startswith(first_run)

    assert run(f"{live} --set model=A --resume", "resumed.jsonl") == 0
    assert run("--set replay=t.jsonl --set model=A", "replayed.jsonl") == 0
    assert replies("resumed.jsonl") == replies("replayed.jsonl") == [("A", "I am A.")] * 3
    assert run(f"{live} --set model=B --resume", "b.jsonl") == 0
    assert (replies("b.jsonl"), len(server.seen)) == ([("B", "I am B.")] * 3, 6)
    assert run("--set replay=t.jsonl --set model=C", "c.jsonl") == 2
    assert "model was 'B', not 'C'" in capsys.readouterr().err


def test_a_quiz_of_transcript_version_3_resumes_but_for_the_services_faults(quiz, server):
    """Its labels have the settings, so unlike a game's they show whose replies they are."""
    write_json_lines(Path("quiz.jsonl"), quiz[:3])
    command = ["quiz", "run", "quiz.jsonl", "--set", "thinking=Low", "--set", "temperature=0"]
    assert main(command) == 0
    lines = read_json_lines(Path("answers.transcript.jsonl"))
    for line in lines:
        line["transcript_version"] = 3
        del line["settings"]
    lines[1]["reply"] |= {"text": "", "ending": "PUP_LIMITED_DISABLED"}
    write_json_lines(Path("answers.transcript.jsonl"), lines)
    assert main([*command, "--resume"]) == 0
    assert [seen.turns[0] for seen in server.seen[3:]] == [quiz[1]["prompt"]]
