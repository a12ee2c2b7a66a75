"""No command destroys a file: one rule, tried through each of them."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from experiments import load
from experiments.cli import main

pytestmark = pytest.mark.usefixtures("empty_folder")

RUN = "run --agent sra --size 3 --trials 3 --max-steps 5"
AGENT = "class Mine:\n    def reset(self): pass\n    def process(self, percept): return 'grab'\n"

# Each command up to the name of its output, and that name.
OUTPUTS = [
    (f"{RUN} --out", "out.csv"),
    (f"{RUN} --out", "out.parquet"),
    (f"{RUN} --scores", "out.txt"),
    (f"{RUN} -f", "out.txt"),
    (f"{RUN} --plot", "out.svg"),
    ("table r.csv --out", "out.csv"),
    ("table r.csv --out", "out.md"),
    ("table r.csv --out", "out.tex"),
    ("plot r.csv --out", "out.pdf"),
    ("plot r.csv --out", "out.png"),
    ("report r.csv --out", "out.html"),
    ("replay r.csv --gif", "out.gif"),
    ("policy --agent mra --size 2 --out", "out.json"),
    ("policy --agent mra --size 2 --out", "out.dot"),
    ("export --size 2", "out.pomdp"),
    ("dataset --agent sra --size 3 --trials 1 --max-steps 5 --out", "out.jsonl"),
    ("dataset --agent sra --size 3 --trials 1 --max-steps 5 --out", "out.parquet"),
    ("quiz make --count 2 --size 3 --seed 1 --out", "out.jsonl"),
]

DEFAULTS = [
    (f"{RUN} --transcript", "wumpus_out.txt", "wumpus_out-2.txt"),
    ("plot r.csv", "plot.pdf", "plot-2.pdf"),
    ("report r.csv", "report.html", "report-2.html"),
    ("replay r.csv --gif", "replay.gif", "replay-2.gif"),
    ("policy --agent mra --size 2", "policy.json", "policy-2.json"),
    ("export --size 2", "wumpus.pomdp", "wumpus-2.pomdp"),
    ("dataset --agent sra --size 3 --trials 1 --max-steps 5", "steps.jsonl", "steps-2.jsonl"),
    ("quiz make --count 2 --size 3", "quiz.jsonl", "quiz-2.jsonl"),
    ("worlds --count 2", "worlds", "worlds-2"),
]


def wumpus(command):
    return main(command.split())


@pytest.fixture
def results(empty_folder):
    assert wumpus(f"{RUN} --seed 1 --out r.csv") == 0


def refused(command, file, cause, capsys):
    before = Path(file).read_bytes()
    capsys.readouterr()
    assert wumpus(command) == 2
    assert cause in capsys.readouterr().err
    assert Path(file).read_bytes() == before


@pytest.mark.parametrize(("command", "name"), OUTPUTS)
def test_a_named_output_replaces_only_its_own_kind(command, name, results, capsys):
    Path(name).write_text("My only copy.\n")
    refused(f"{command} {name}", name, f"cannot write {name}: that would replace", capsys)
    Path(name).write_bytes(b"")  # as mktemp leaves it
    assert wumpus(f"{command} {name}") == 0
    os.utime(name, (0, 0))
    assert wumpus(f"{command} {name}") == 0
    assert Path(name).stat().st_mtime > 0


@pytest.mark.parametrize(("command", "first", "second"), DEFAULTS)
def test_a_default_name_replaces_nothing(command, first, second, results, capsys):
    assert wumpus(command) == 0
    os.utime(first, (0, 0))
    assert wumpus(command) == 0
    assert f"so this one is {second}" in capsys.readouterr().err
    assert Path(first).stat().st_mtime == 0
    assert Path(second).stat().st_size > 0


def test_no_command_replaces_its_own_input(capsys):
    Path("cave.csv").write_text("-,-,P\nW,G,P\nA,-,-\n")
    refused(f"{RUN} --world cave.csv --out cave.csv", "cave.csv", "this command reads", capsys)
    Path("me.py").write_text(AGENT)
    refused("run --agent me.py -t 1 -f me.py", "me.py", "this command reads", capsys)
    assert wumpus("policy --agent mra --size 2 --out p.json") == 0
    os.link("p.json", "link.json")
    refused("policy --agent p.json --size 2 --out link.json", "p.json", "this command reads", capsys)


def test_files_that_only_look_alike_are_kept(results, capsys):
    shutil.copy("r.csv", "other.csv")
    refused("table r.csv --out other.csv", "other.csv", "not a table", capsys)
    assert wumpus("table r.csv --out paper.md") == 0
    Path("paper.md").write_text(Path("paper.md").read_text("utf-8") + "\nWhat follows from it.\n", "utf-8")
    refused("table r.csv --out paper.md", "paper.md", "not a table", capsys)
    Path("paper.pdf").write_bytes(b"%PDF-1.5\n%\xd0\xd4\xc5\xd8\n3 0 obj\n<< /Creator (Matplotlib v3) >>")
    refused("plot r.csv --out paper.pdf", "paper.pdf", "not a plot", capsys)
    assert wumpus(f"{RUN} --out r.parquet") == 0
    refused("dataset -t 1 --out r.parquet", "r.parquet", "not a data set", capsys)


def test_a_run_that_fails_leaves_the_old_results(results):
    Path("bad.py").write_text(AGENT.replace("return 'grab'", "raise KeyError"))
    before = Path("r.csv").read_bytes()
    assert wumpus("run --agent bad.py -t 1 --out r.csv") == 1
    assert Path("r.csv").read_bytes() == before


def test_a_data_set_does_not_replace_its_own_transcript(server, capsys):
    model = f"--agent lba --set base_url={server.url} --set model=tiny --set transcript=x.jsonl"
    assert wumpus(f"dataset {model} --size 3 --trials 1 --max-steps 2 --out x.jsonl") == 2
    assert "the transcript needs a file of its own" in capsys.readouterr().err


def test_a_quiz_is_not_replaced_by_another(capsys):
    assert wumpus("quiz make --count 2 --size 3 --seed 1 --out q.jsonl") == 0
    refused("quiz make --count 2 --size 3 --seed 2 --out q.jsonl", "q.jsonl", "another quiz", capsys)


def test_a_quiz_run_that_fails_leaves_the_old_answers(server, capsys):
    assert wumpus("quiz make --count 3 --size 3 --seed 1") == 0
    ask = f"quiz run quiz.jsonl --set base_url={server.url} --set backoff=0"
    assert wumpus(f"{ask} --set model=first") == 0
    before = Path("answers.jsonl").read_bytes()
    assert wumpus(f"{ask} --set model=second --set max_requests=1 --out answers.jsonl") == 1
    assert wumpus(f"{ask} --set model=third --set max_requests=1") == 1
    assert wumpus(f"{ask} --set model=third --resume") == 0
    assert Path("answers.jsonl").read_bytes() == before
    answers = [json.loads(line) for line in Path("answers-2.jsonl").read_text().splitlines()]
    assert [(answer["model"], "error" in answer) for answer in answers] == [("third", False)] * 3

    assert wumpus("quiz make --count 3 --size 3 --seed 2") == 0
    other_quiz = f"{ask.replace('quiz.jsonl', 'quiz-2.jsonl')} --set model=third --resume"
    refused(other_quiz, "answers-2.jsonl", "another quiz", capsys)


@pytest.fixture
def ask(empty_folder, server):
    """The command that puts three questions to the server."""
    question = {"kind": "safe", "answer": "no", "history": [], "difficulty": "easy", "chance": 0.5}
    Path("quiz.jsonl").write_text(json.dumps([question | {"id": name, "prompt": name} for name in "abc"]))
    return f"quiz run quiz.jsonl --set base_url={server.url} --set backoff=0"


def models_in(name):
    return {json.loads(line)["model"] for line in Path(name).read_text().splitlines()}


def test_a_quiz_run_is_resumed_even_if_it_left_only_its_transcript(ask):
    assert wumpus(f"{ask} --set model=first") == 0
    assert wumpus(f"{ask} --set model=second --set max_requests=1") == 1
    Path("answers-2.jsonl").unlink()  # Ctrl-C would have left none
    assert wumpus(f"{ask} --set model=second --set max_requests=2 --resume") == 0
    assert (models_in("answers.jsonl"), models_in("answers-2.jsonl")) == ({"first"}, {"second"})


def test_a_resume_replaces_another_models_answers_only_if_they_are_named(ask, capsys):
    assert wumpus(f"{ask} --set model=first --set max_requests=1") == 1
    Path("answers.jsonl").unlink()  # Ctrl-C would have left none
    assert wumpus(f"{ask} --set model=second") == 0
    refused(f"{ask} --set model=first --resume", "answers.jsonl", "other settings", capsys)
    assert wumpus(f"{ask} --set model=first --resume --out answers.jsonl") == 0
    assert models_in("answers.jsonl") == {"first"}


def test_marking_replaces_only_a_marking(results, capsys):
    Path("class").mkdir()
    Path("class/ada.py").write_text(AGENT)
    mark = "mark class --size 3 --trials 2 --max-steps 5 --graded 0 --workers 1"
    Path("mine").mkdir()
    shutil.copy("r.csv", "mine/results.csv")
    refused(f"{mark} --out mine", "mine/results.csv", "from no marking", capsys)
    Path("mine/gradebook.csv").write_text("student,essay\nada,9\n")
    refused(f"{mark} --out mine", "mine/gradebook.csv", "not a gradebook", capsys)
    refused(f"{mark} --out class", "class/ada.py", "holds the submissions", capsys)

    assert wumpus(f"{mark} --seed 1") == 0
    assert wumpus(f"{mark} --seed 2") == 0
    assert wumpus(f"{mark} --resume") == 0
    assert [load(f"{folder}/results.csv")["seed"][0] for folder in ("marks", "marks-2")] == [1, 2]

    shutil.rmtree("marks")
    assert wumpus(f"{mark} --seed 3") == 0
    Path("marks/pages/index.html").write_text("The teacher's own page, which is in no student's way.")
    assert wumpus(f"{mark} --seed 3 --resume") == 0  # the latest is now marks, and not marks-2
    Path("marks/pages/index.html").replace("marks/pages/ada.html")
    refused(f"{mark} --resume", "marks/pages/ada.html", "not a student's page", capsys)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no limit on a process's files")
def test_a_write_past_the_size_limit_names_its_file():
    script = (
        "import resource, sys; from experiments.cli import main;"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)); sys.exit(main())"
    )
    command = [sys.executable, "-B", "-c", script, "export", "--size", "2", "big.pomdp"]
    process = subprocess.run(command, capture_output=True, text=True)
    assert (process.returncode, process.stderr) == (2, "error: big.pomdp: File too large\n")
    assert not list(Path().iterdir())
