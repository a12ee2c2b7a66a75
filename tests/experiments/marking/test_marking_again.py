"""Marking a class again loses nothing, and charges nobody for what has been mended."""

from pathlib import Path

import pandas as pd
import pytest

from experiments.cli import main
from experiments.marking.earlier import read_gradebook, with_teachers_columns
from tests.submissions import write

pytestmark = pytest.mark.usefixtures("empty_folder")

COMMAND = ["mark", "class", "--rules", "classic", "--trials", "3", "--graded", "0", "--out", "marks"]


def agent(n_turns):
    """One that scores -1 less this many turns, in every world."""
    return f"""
import enum
Action = enum.Enum('Action', 'TURN_LEFT CLIMB')
class MyAI:
    plan = [Action.CLIMB] + [Action.TURN_LEFT] * {n_turns}
    def getAction(self, *percept): return self.plan.pop()
"""


def column(name, path="marks/gradebook.csv"):
    return pd.read_csv(path, keep_default_na=False, index_col="student")[name].to_dict()


@pytest.mark.slow  # it marks a class five times
def test_marking_again_keeps_all_that_it_replaces(caplog):
    write("class", {"ann.py": agent(0), "bo.py": agent(1), "uba.py": agent(2)})
    assert main([*COMMAND, "--student", "ann"]) == 2
    assert main([*COMMAND, "--seed", "1"]) == 0
    table = pd.read_csv("marks/gradebook.csv").assign(Remark=["très bien", "late; 2 days", ""])
    table[::-1].to_csv("marks/gradebook.csv", sep=";", decimal=",", index=False, encoding="cp1252")
    edited = Path("marks/gradebook.csv").read_bytes()
    write("marks/pages", {"notes.html": "the teacher's own"})

    write("class", {"ann.py": agent(3), "bo.py": agent(4)})
    assert main([*COMMAND, "--student", "cy"]) == 2
    assert main([*COMMAND, "--student", "Ann"]) == 0
    assert column("mean") == {"ann": -4, "bo": -2, "uba": -3}
    assert column("file")["bo"] == "bo.py"
    assert column("Remark") == {"ann": "très bien", "bo": "late; 2 days", "uba": ""}
    assert Path("marks/earlier/1/gradebook.csv").read_bytes() == edited
    assert [path.name for path in Path("marks/earlier/1").rglob("*.jsonl")] == ["ann.jsonl"]

    Path("class/bo.py").unlink()
    journals = {path: path.read_bytes() for path in Path("marks/journals").rglob("*.jsonl")}
    assert main([*COMMAND, "--resume"]) == 0
    assert journals == {path: path.read_bytes() for path in journals}
    assert {path.name for path in Path("marks/pages").iterdir()} == {"ann.html", "uba.html", "notes.html"}
    assert "no longer has a row for bo" in caplog.text
    assert column("Remark", "marks/earlier/2/gradebook.csv")["bo"] == "late; 2 days"

    Path("class/uba.py").unlink()
    for seed in "2", "3":
        assert main([*COMMAND, "--seed", seed]) == 0
    assert column("Remark") == {"ann": "très bien"}
    for path, content in journals.items():
        assert Path("marks/earlier/3", path.relative_to("marks")).read_bytes() == content


def test_the_teachers_cells_follow_their_students():
    old = """sep=,
student,page,Note,Note,
Li,li.html,1,a
Li,li-2.html,2,b,loose
???,韩.html,3
'=x,x.html,=A1
"""
    write(".", {"old.csv": old})
    table = pd.DataFrame(
        {
            "student": ["=x", "韩", "Li", "Li", "new"],
            "page": ["other.html", "韩.html", "li-2.html", "li.html", "new.html"],
        }
    )
    joined = with_teachers_columns(table, read_gradebook(Path("old.csv")), Path()).fillna("")
    assert joined.iloc[:, 2:].to_dict("list") == {
        "Note": ["=A1", "3", "2", "1", ""],
        "Note (2)": ["", "", "b", "a", ""],
        "": ["", "", "loose", "", ""],
    }


def test_resume_plays_again_whoever_lacked_a_package_or_a_file(monkeypatch):
    late = f"{agent(0)}    def __init__(self): import course_library"
    write("class", {"ann.py": late, "bo.py": f"open({str(Path('table.txt').resolve())!r}){agent(1)}"})
    write(".", {"table.txt": "", "installed/course_library.py": ""})
    assert main([*COMMAND, "--seed", "1"]) == 0
    problems = column("problem")
    assert "ModuleNotFoundError" in problems["ann"] and "PermissionError" in problems["bo"]

    monkeypatch.syspath_prepend("installed")
    assert main([*COMMAND, "--resume", "--readable", "table.txt"]) == 0
    assert column("mean") == {"ann": -1, "bo": -2}


def test_a_fault_of_the_machine_marks_nobody_down(monkeypatch, capsys):
    write("class", {"ann.py": agent(0)})
    assert main([*COMMAND, "--entry", f"exec:{Path('no-program').resolve()}"]) == 2
    assert "there is no program" in capsys.readouterr().err

    monkeypatch.setattr("tempfile.tempdir", "no-folder")
    assert main([*COMMAND, "--seed", "1"]) == 2
    assert "cannot mark ann" in capsys.readouterr().err
    assert not Path("marks/gradebook.csv").exists()
