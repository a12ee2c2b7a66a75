"""Downloads from the course systems, and the choice of the agent among a student's files."""

import os
import zipfile
from pathlib import Path

import pytest

from experiments.submissions.archives import read_files
from experiments.submissions.folders import read_class
from experiments.submissions.notebooks import files_in_notebook
from tests import submissions as code
from tests.submissions import notebook, only_agent, tarred, write, zipped

pytestmark = pytest.mark.usefixtures("empty_folder")

BLACKBOARD = "Wumpus_Project 2_{}_attempt_2026-10-{}-12-00-00{}".format
SUBMITTER = "  - :name: {}\n    :sid: {}\n    :email: {}@example.edu\n".format
METADATA = f"""---
submission_1002:
  :submitters:
{SUBMITTER("Ann Adams", "0071", "ann")}
  :created_at: 2026-10-02 12:00:00.000000000 Z
submission_801:
  :submitters:
{SUBMITTER("Ann Adams", "0071", "ann")}
submission_802:
  :submitters:
{SUBMITTER("Bo Baker", "'72'", "bo")}{SUBMITTER("Cy Çelik", "", "cy")}
submission_803:
  :submitters:
"""

# For each system, a download and what is in it: by student and id, the files' names and contents.
DOWNLOADS = {
    "Canvas": (
        {
            "adamsann_1001_50001_MyAI.py": "old",
            "adamsann_1001_100002_MyAI-1.py": "new",
            "adamsann_1001_50003_my_2_3_policy.py": "policy",
            "bakerbo_LATE_1002_50002_hw.tar-2.gz": tarred({"./src/MyAI.java": "java"}),
            "çelikcy_1003_text.html": "sorry",
            "LATE_anon_x7Qa2_50009_MyAI.py": "anonymous",
            "emailed.py": "emailed",
        },
        {
            ("adamsann", "1001"): {"MyAI.py": "new", "my_2_3_policy.py": "policy"},
            ("anon_x7Qa2", "anon_x7Qa2"): {"MyAI.py": "anonymous"},
            ("bakerbo", "1002"): {"hw/src/MyAI.java": "java"},
            ("emailed", ""): {"emailed.py": "emailed"},
            ("çelikcy", "1003"): {"text.html": "sorry"},
        },
    ),
    "Blackboard": (
        {
            BLACKBOARD("a_adams", "01", "_MyAI.py"): "old",
            BLACKBOARD("a_adams", "01", "_dropped.py"): "old",
            BLACKBOARD("a_adams", "01", ".txt"): "Name: Ann Adams (a_adams)\r\n",
            BLACKBOARD("a_adams", "02", "_MyAI.py"): "new",
            BLACKBOARD("a_adams", "02", "_my20data.txt"): "data",
            BLACKBOARD("a_adams", "02", ".txt"): "Name: Ann Adams (a_adams)\r\n\r\nFiles:\r\n"
            f"\tOriginal filename: my data.txt\r\n"
            f"\tFilename: {BLACKBOARD('a_adams', '02', '_my20data.txt')}\r\n",
            BLACKBOARD("bbaker", "01", ".txt"): "Name: Bo (Bob) Baker (bbaker)\nAssignment: Wumpus (2)\n",
            BLACKBOARD("c_celik", "01", "_hw.zip"): zipped({"Agent.cc": "c++"}),
        },
        {
            ("Ann Adams", "a_adams"): {"MyAI.py": "new", "my data.txt": "data"},
            ("Bo (Bob) Baker", "bbaker"): {},
            ("c_celik", "c_celik"): {"hw/Agent.cc": "c++"},
        },
    ),
    "Moodle": (
        {
            "Ann Adams_7001_assignsubmission_file/MyAI.py": "first",
            "Ann Adams_7001_assignsubmission_onlinetext/onlinetext.html": "hello",
            "Ann Adams_7002_assignsubmission_file_/src/MyAI.py": "second",
            "Bo Baker_7003_assignsubmission_file_my_agent.py": "flat",
        },
        {
            ("Ann Adams (7001)", "7001"): {"MyAI.py": "first", "onlinetext.html": "hello"},
            ("Ann Adams (7002)", "7002"): {"src/MyAI.py": "second"},
            ("Bo Baker", "7003"): {"my_agent.py": "flat"},
        },
    ),
    "Gradescope": (
        {
            "assignment_99_export/submission_metadata.yml": METADATA,
            "assignment_99_export/submission_801/MyAI.py": "old",
            "assignment_99_export/submission_1002/MyAI.py": "new",
            "assignment_99_export/submission_802/MyAI.py": "team",
            "assignment_99_export/submission_803/MyAI.py": "nobody's",
        },
        {
            ("Ann Adams", "0071"): {"MyAI.py": "new"},
            ("Bo Baker", "72"): {"MyAI.py": "team"},
            ("Cy Çelik", ""): {"MyAI.py": "team"},
            ("submission_803", ""): {"MyAI.py": "nobody's"},
        },
    ),
    "GitHub Classroom": (
        {
            "hw-2-submissions/hw-2-ann-adams/src/MyAI.py": "ann",
            "hw-2-submissions/hw-2-ann-adams/.git/HEAD": "",
            "hw-2-submissions/hw-2-bo/src/MyAI.py": "bo",
        },
        {("ann-adams", "ann-adams"): {"src/MyAI.py": "ann"}, ("bo", "bo"): {"src/MyAI.py": "bo"}},
    ),
}


def contents(folder):
    return {
        (own.student, own.id): {name: data.decode() for name, data in read_files(own.files).items()}
        for own in folder.submissions
    }


@pytest.mark.parametrize("system", DOWNLOADS)
def test_a_download_reads_alike_zipped_unpacked_and_zipped_again(system):
    files, expected = DOWNLOADS[system]
    again = {f"download/{name}": content for name, content in files.items()} | {"__MACOSX/._download": ""}
    write(".", {"download.zip": zipped(files), "again.zip": zipped(again)})
    write("download", files)
    for path in "download.zip", "download", "again.zip":
        folder = read_class(Path(path))
        assert (folder.system, contents(folder)) == (system, expected)


def test_the_teacher_is_told_of_late_work_and_of_each_choice():
    write("class", DOWNLOADS["Canvas"][0])
    remarks = read_class(Path("class")).survey(checks_compilers=False)
    assert remarks["adamsann"] == ["it has several versions of MyAI.py, and the latest counts"]
    assert remarks["bakerbo"] == remarks["anon_x7Qa2"] == ["it was handed in late"]
    assert remarks["emailed"] == ["it is not named as Canvas names a submission"]


def test_a_plain_class_is_not_taken_for_a_download():
    write("class", {"ada_2026_10_agent.py": "", "bo_2026_11_agent.py": ""})
    assert list(contents(read_class(Path("class")))) == [("ada_2026_10_agent", ""), ("bo_2026_11_agent", "")]
    write(".", {"all.zip": zipped({"class/ada/MyAI.py": "", "class/bo.tar.gz": tarred({"MyAI.py": ""})})})
    assert list(contents(read_class(Path("all.zip")))) == [("ada", ""), ("bo", "")]


def test_a_students_files_keep_their_name_when_a_namesake_hands_in():
    write("class", {"Ann Adams_7002_assignsubmission_file/MyAI.py": ""})
    [alone] = read_class(Path("class")).submissions
    write("class", {"Ann Adams_7001_assignsubmission_file/MyAI.py": ""})
    assert read_class(Path("class")).submissions[1].file_name == alone.file_name


def test_damage_in_the_download_is_not_charged_to_a_student():
    with zipfile.ZipFile("download.zip", "w") as archive:
        archive.writestr("adamsann_1001_50001_MyAI.py", code.UCI)
    write(".", {"download.zip": Path("download.zip").read_bytes().replace(b"thinking", b"thonking")})
    with pytest.raises(OSError, match=r"download\.zip cannot be unpacked"):
        read_class(Path("download.zip")).survey(checks_compilers=False)


def test_generated_worlds_do_not_count_and_a_link_stays_within_its_submission(monkeypatch):
    monkeypatch.setattr("experiments.submissions.archives.MAX_FILES", 50)
    worlds = {f"Worlds/world_{number}.txt": "4\t4\n" for number in range(120)}
    write("class/ada", worlds | {"src/MyAI.py": code.UCI, "table_1.txt": ""})
    expected = {"src/MyAI.py", "table_1.txt"}
    if os.name != "nt":
        write(".", {"secret.py": ""})
        Path("class/ada/src/outside.py").symlink_to(Path("secret.py").resolve())
        Path("class/ada/src/inside.txt").symlink_to("../table_1.txt")
        expected.add("src/inside.txt")
    assert dict(only_agent().files).keys() == expected


# The agent among the files

BLANK_JAVA = """public class MyAI extends Agent {
    public Action getAction(boolean a, boolean b, boolean c, boolean d, boolean e) {
        // YOUR CODE; return Action.GRAB;
        return Action.CLIMB;
    }
}"""
BLANK_CPP = "Agent::Action MyAI::getAction(bool a, bool b, bool c, bool d, bool e) { return CLIMB; }"
HANDOUT = {
    "python/MyAI.py": code.BLANK_PYTHON,
    "python/Agent.py": code.UCI_BASE,
    "python/tools.py": "",
    "java/MyAI.java": BLANK_JAVA,
    "cpp/MyAI.cpp": BLANK_CPP,
}
HOLDERS_HANDOUT = {
    "Agent.cc": "Action Agent::Process(Percept& percept) { cin >> c; return action; }",
    "PyAgent.cc": "Action Agent::Process(Percept& percept) { return call(percept); }",
    "Agent.py": "class Agent:\n    def Process(self, percept):\n        return int(input('Action? '))",
    "PyAgent.py": "from Agent import Agent\ndef PyAgent_Process(*senses):\n    return agent.Process(senses)",
}
HOLDER_CPP = "Action Agent::Process(Percept& percept) { return percept.Glitter ? GRAB : CLIMB; }"
PYTHON_2 = "def PyAgent_Process(a, b, c, d, e):\n    print a\n    return Action.GOFORWARD"


@pytest.mark.parametrize("starter", [None, Path("handout.zip")])
@pytest.mark.parametrize(
    ("handout", "own", "chosen"),
    [
        (HANDOUT, {"java/MyAI.java": code.UCI_JAVA}, "java/MyAI.java"),
        (HANDOUT, {"cpp/MyAI.cpp": code.UCI_CPP, "plot.py": "def show(log): return 1"}, "cpp/MyAI.cpp"),
        (HANDOUT, {"python/MyAI.py": code.UCI}, "python/MyAI.py"),
        (HANDOUT, {"mine.ipynb": notebook(code.UCI)}, "mine.ipynb.py"),
        (HOLDERS_HANDOUT, {"Agent.cc": HOLDER_CPP}, "Agent.cc"),
        (HOLDERS_HANDOUT, {"Agent.py": code.HOLDER}, "PyAgent.py"),
        ({"PyAgent.py": PYTHON_2}, {"Agent.cc": HOLDER_CPP}, "Agent.cc"),
    ],
)
def test_the_handouts_blank_agents_are_passed_over(handout, own, chosen, starter):
    write(".", {"handout.zip": zipped(handout)})
    write("class/ada", {name: text.replace("\n", "\r\n") for name, text in handout.items()} | own)
    assert only_agent(starter=starter).location == chosen
    remarks = read_class(Path("class"), starter=starter).survey(checks_compilers=False)["ada"]
    assert ["and not the blank" in remark for remark in remarks] == ([] if starter else [True])


def test_only_the_starter_tells_a_working_sample_from_the_students_agent():
    write("handout", {"MyAI.py": code.UCI})
    write("class/ada", {"MyAI.py": code.UCI, "MyAI.java": code.UCI_JAVA})
    with pytest.raises(ValueError, match=r"ambiguous: there are agents in MyAI\.java, MyAI\.py"):
        only_agent()
    assert only_agent(starter=Path("handout")).location == "MyAI.java"
    assert only_agent(entry="MyAI.java").location == "MyAI.java"


def test_the_untouched_handout_is_no_work_and_its_other_files_are_supplied():
    write("handout", HANDOUT)
    write("class/ada", HANDOUT)
    with pytest.raises(ValueError, match="only blank agents"):
        only_agent()
    with pytest.raises(ValueError, match="unchanged from the handout"):
        only_agent(starter=Path("handout"))
    write("other", {"bo.py": code.UCI})
    folder = read_class(Path("other"), starter=Path("handout"))
    assert dict(folder.agent_of(folder.submissions[0]).files).keys() == {"bo.py", "Agent.py", "tools.py"}


def test_a_notebook_keeps_its_set_up_and_loses_its_try_outs():
    content = notebook(
        "%matplotlib inline\n!pip install nothing\nTABLE = []\ndef fill(): TABLE.append(7 \n % 4)\nfill()",
        "%%writefile policy.py\nLIMIT = 1",
        "%%bash\nls",
        "this is no Python",
        "class Mine:\n    def getAction(self, *senses):\n        score = late()\n        return TABLE, score",
        "def play(): return 1 / 0, Mine()\ndef late(): return 5",
        "Mine.extra = 2\nscore = play()\nfor n in range(3):\n    print(score)",
    )
    files = files_in_notebook("hw/a.ipynb", content.encode())
    exec(files.pop("hw/a.ipynb.py"), names := {})
    assert (names["Mine"]().getAction(), names["Mine"].extra) == (([3], 5), 2)
    assert files == {"hw/policy.py": b"LIMIT = 1"}

    write("class", {"ada.ipynb": content[:-20]})
    with pytest.raises(ValueError, match=r"ada\.ipynb is damaged"):
        only_agent()
