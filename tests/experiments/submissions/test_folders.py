"""Reading a class's folder, and finding the agent in each submission."""

from pathlib import Path

import pytest

from experiments.runner.job import sources_of
from experiments.submissions import archives
from experiments.submissions.folders import read_class
from tests import submissions as code
from tests.submissions import only_agent, write, zipped
from wumpus import Rules

pytestmark = pytest.mark.usefixtures("empty_folder")

RULES = Rules.classic()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (zipped({"../MyAI.py": code.UCI}), "outside its folder"),
        (zipped({"/tmp/MyAI.py": code.UCI}), "outside its folder"),
        (zipped({"MyAI.py": "#" * 200_001}), "too large"),
        (zipped({f"{n}.py": "" for n in range(51)}), "too large"),
        (zipped({"a.zip": zipped({"b.zip": zipped({"c.zip": zipped({})})})}), "within each other"),
        (zipped({"MyAI.py": code.UCI})[:-30], "cannot be unpacked"),
    ],
    ids=range(6),
)
def test_an_archive_stays_within_its_folder_and_its_limits(content, cause, monkeypatch):
    monkeypatch.setattr(archives, "MAX_BYTES", 200_000)
    monkeypatch.setattr(archives, "MAX_FILES", 50)
    write("class", {"eve.zip": content})
    with pytest.raises(ValueError, match=cause):
        only_agent()


@pytest.mark.parametrize(
    ("files", "entry", "chosen"),
    [
        ({"Agent.py": code.HOLDER, "PyAgent.py": "import Agent" + code.OLD_HOLDER}, "", "PyAgent.py"),
        ({"MyAI.py": code.UCI, "copy/MyAI.py": code.UCI}, "", "MyAI.py"),
        ({"x.zip": zipped({"act.py": code.FUNCTION})}, "", "x/act.py"),
        ({"a.py": code.TORONTO, "b.py": code.TORONTO + "#"}, "b.py:Beeline", "b.py"),
    ],
)
def test_the_agent_is_found_among_the_other_files(files, entry, chosen):
    write("class/eve", files)
    assert only_agent(entry=entry).location == chosen


def test_run_and_mark_agree_on_which_files_are_helpers():
    files = {"Agent.py": code.UCI_BASE, "ada.py": code.UCI, "policy.py": code.POLICY, "bo/MyAI.py": code.UCI}
    write("class", files | {"README.md": "", "_draft.py": code.UCI})
    folder = read_class(Path("class"))
    assert [submission.student for submission in folder.submissions] == ["_draft", "ada", "bo"]
    assert list(folder.helpers) == ["Agent.py", "policy.py"]
    with pytest.warns(UserWarning) as caught:
        assert [agent.name for agent in sources_of("class")] == ["ada.py"]
    nested, imported = (str(warning.message) for warning in caught)
    assert "such as bo; wumpus mark" in nested
    assert "policy.py is not played" in imported


def test_students_get_file_names_that_differ_on_any_system():
    write("class", {"Jo Doe.py": "", "jo_doe.zip": "", "jo_doe/a.py": "", "韩梅梅.py": ""})
    names = [(own.student, own.file_name) for own in read_class(Path("class")).submissions]
    assert names == [
        ("Jo Doe", "Jo_Doe"),
        ("jo_doe", "jo_doe-2"),
        ("jo_doe.zip", "jo_doe.zip"),
        ("韩梅梅",) * 2,
    ]
