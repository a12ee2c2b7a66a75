"""A resumed run never mixes two versions of an agent's data, and nothing else keeps it from resuming."""

import os
import shlex
import sys
from pathlib import Path

import pytest

from experiments import run_sweep
from experiments.runner.worlds import given_worlds
from experiments.study import Study
from tests.submissions import stop_after_first_chunk, write
from wumpus import Rules, World

pytestmark = pytest.mark.usefixtures("empty_folder")


RUN = {"trials": 12, "seed": 1, "workers": 1, "out": "r.csv"}

READER = """
import json, numpy, pathlib, sqlite3, sys
HERE = pathlib.Path(__file__)
sys.path.append("elsewhere"); import distant
numpy.loadtxt(str(HERE.with_suffix(".tsv")))
AT_IMPORT = json.loads(HERE.with_suffix(".json").read_text())
class Mine:
    def __init__(self, rules, table):
        sqlite3.connect(str(HERE.parent / "values.db")).close()  # which Python does not open itself
    def reset(self):
        with HERE.with_name("log.txt").open("a") as log:
            print("reset", file=log)
        HERE.with_name("log.txt").read_text()
        HERE.with_name("draft").write_text("1")
        HERE.with_name("draft").replace(HERE.with_suffix(".state")).read_text()
        self.action = HERE.with_name(f"late{1 + 1}.txt").read_text()
    def process(self, percept):
        HERE.with_name("pause").exists()
        return "shoot" if HERE.with_name("optional.txt").exists() else self.action
"""


def assert_refused(agent, changed, **arguments):
    with pytest.raises(ValueError, match=f"{changed}, which .* reads, has been edited"):
        run_sweep(agent, resume=True, **RUN | arguments)


def test_each_file_that_a_python_agent_reads_is_checked_and_no_other():
    data = {"me/me.json": "1", "me/late2.txt": "turn_left", "me/values.db": "1", "given.npy": "1"}
    data |= {"me/me.tsv": "1", "elsewhere/distant.py": "X = 1"}
    write(".", data | {"me/me.py": READER, "me/unrelated.txt": ""})
    options = {"table": "given.npy"}
    stop_after_first_chunk("me/me.py", options=options, **RUN)
    journal = Path("r.csv.partial").read_bytes()
    assert b"unrelated" not in journal

    for name, content in data.items():
        write(".", {name: f"{content} "})
        assert_refused("me/me.py", name, options=options)
        Path(name).unlink()
        assert_refused("me/me.py", name, options=options)
        write(".", {name: content})
    write("me", {"optional.txt": "1"})
    assert_refused("me/me.py", "optional.txt", options=options)
    Path("me/optional.txt").unlink()
    assert Path("r.csv.partial").read_bytes() == journal

    write("me", {"unrelated.txt": "edited", "new.txt": "1", "log.txt": "longer", "pause": ""})
    assert set(run_sweep("me/me.py", options=options, resume=True, **RUN)["actions"]) == {"L" * 50}

    write("me", {"unrelated.txt": "edited again"})
    assert len(run_sweep("me/me.py", options=options, resume=True, **RUN)) == 12
    write("me", {"me.json": "2"})
    assert_refused("me/me.py", "me.json", options=options)


def test_the_file_that_a_class_reads_is_checked():
    class Reader:
        def reset(self):
            self.action = Path("action.txt").read_text()

        def process(self, percept):
            return self.action

    write(".", {"action.txt": "turn_left"})
    stop_after_first_chunk(Reader, **RUN)
    write(".", {"action.txt": "turn_right"})
    assert_refused(Reader, "action.txt")


def test_a_file_that_is_edited_after_the_agent_read_it_and_before_the_first_chunk_is_noticed():
    source = """
import os, time
ACTION = open("action.txt").read()
os.mkdir("loaded")
while not os.path.exists("edited"): time.sleep(0.01)
class Mine:
    def reset(self): pass
    def process(self, percept): return ACTION
"""

    def edit_once_loaded():
        if Path("loaded").exists() and not Path("edited").exists():
            write(".", {"action.txt": "turn_right"})
            Path("edited").mkdir()

    write(".", {"me.py": source, "action.txt": "turn_left"})
    stop_after_first_chunk("me.py", meanwhile=edit_once_loaded, **RUN)
    assert_refused("me.py", "action.txt")


@pytest.mark.skipif(os.name == "nt", reason="runs a shell script")
def test_the_files_that_a_program_names_are_checked_but_for_those_that_it_writes():
    script = """
# wumpus run --out r.csv
echo started >> log.txt
read action < action.txt
while read kind rest; do [ "$kind" = percept ] && echo $action; done
"""
    data = {"action.txt": "turn_left\n", "given.txt": "1"}
    write(".", data | {"play.sh": script, "unrelated.txt": ""})
    options = {"table": "given.txt"}
    stop_after_first_chunk("exec:sh play.sh", options=options, **RUN)
    for name, content in data.items():
        write(".", {name: "turn_right\n"})
        assert_refused("exec:sh play.sh", name, options=options)
        write(".", {name: content})

    write(".", {"unrelated.txt": "edited", "log.txt": "longer"})
    for _ in "unfinished", "finished":
        assert set(run_sweep("exec:sh play.sh", options=options, resume=True, **RUN)["actions"]) == {"L" * 50}
    write(".", {"action.txt": "turn_right\n"})
    assert_refused("exec:sh play.sh", "action.txt", options=options)


def test_a_study_lists_the_files_that_it_reads():
    write(".", {"me.py": "import helper", "helper.py": "", "unrelated.py": "", "w.npy": "", "arg.txt": ""})
    World([(3, 3), (4, 4)], (1, 3), (2, 3)).write("cave.txt")
    agents = ["me.py", "sra", f"exec:{shlex.quote(sys.executable)} arg.txt"]
    study = Study(
        agents, Rules(), options=[("tables", ["w.npy", "no file"])], worlds=given_worlds("cave.txt")
    )
    expected = ["me.py", "helper.py", "w.npy", "arg.txt", "cave.txt", sys.executable]
    assert {path.resolve() for path in study.input_files()} == {Path(name).resolve() for name in expected}


def test_a_template_is_an_input_and_a_transcript_is_not(server):
    write(".", {"prompt.txt": "{prompt}", "replies.jsonl": ""})
    options = {"template": "prompt.txt", "transcript": "replies.jsonl"}
    study = Study(["lba"], Rules(), options=list(options.items()))
    assert study.input_files() == [Path("prompt.txt")]
