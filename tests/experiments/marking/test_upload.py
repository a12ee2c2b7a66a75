"""Points, the file that a course system takes back, and the class page."""

import csv
from pathlib import Path

import pandas as pd
import pytest

from experiments.cli import main
from experiments.marking.upload import read_roster, read_scale
from experiments.submissions.downloads import Submission
from tests import submissions as code
from tests.browser import chromium_page
from tests.submissions import alone, notebook, tarred, write, zipped

pytestmark = pytest.mark.usefixtures("empty_folder")


def test_points_are_linear_between_the_pairs_and_level_beyond():
    scale = read_scale("0:5, -1000:0,250:10")
    assert [scale.points_for(mean) for mean in (-2000, -500, 0, 100, 1 / 3, 900)] == [0, 2.5, 5, 7, 5.01, 10]


@pytest.mark.parametrize("text", ["", "0:5", "0:5,1", "0:0,nan:1", "0:0,0:1", "0:5,250:1", "0:0,1:7,5"])
def test_a_scale_that_is_unclear_is_refused(text):
    with pytest.raises(ValueError, match="--points"):
        read_scale(text)


def uploaded(roster, system, people, column="", encoding="utf-8"):
    """The upload for students who get 1.5, 2.5 and so on, and the roster."""
    write(".", {"roster.csv": roster.encode(encoding)})
    submissions = [Submission(name, {}, *more) for name, *more in people]
    matched = read_roster(Path("roster.csv"), system, submissions, column)
    matched.write(Path("upload.csv"), {own.student: n + 1.5 for n, own in enumerate(submissions)}, 10)
    return Path("upload.csv").read_bytes().decode(encoding), matched


CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,Quiz (7){}
,,,,,Manual Posting{}
    Points Possible,,,,,5.00{}
"Adams, Ann",1001,1002,ann@example.edu,A,4.00{}
"Baker, Bo",1002,0072,bo@example.edu,A,-1.00{}
"Cole, Cy",1003,0073,cy@example.edu,A,EX{}
""".format


@pytest.mark.parametrize(
    ("system", "people"),
    [
        ("Canvas", [("adamsann", "1001"), ("renamed", "1002"), ("colecy", "1999")]),
        ("Gradescope", [("A. Adams", "1002"), ("Bob", "", "BO@example.edu"), ("Cy Cole", "1003")]),
        ("", [("Ann_Adams",), ("bo",), ("colec",)]),
    ],
)
def test_canvas_gets_a_new_column_and_each_id_counts_only_in_its_own_column(system, people):
    text, roster = uploaded(CANVAS(*[""] * 6), system, people)
    assert text == CANVAS(",Wumpus", ",", ",10", ",1.5", ",2.5", ",")
    assert (roster.without_row, roster.without_submission) == ([people[2][0]], ["Cole, Cy"])


def test_the_assignments_column_is_filled_and_grades_are_replaced_only_on_request():
    def canvas(ann, bo):
        header = ",Wumpus World (8),Wumpus Current Score"
        return CANVAS(header, ",,", ",20,(read only)", f",{ann},80", f",{bo},80", ",3,80")

    people = [("adamsann", "1001"), ("bakerbo", "1002")]
    assert uploaded(canvas("", ""), "Canvas", people)[0] == canvas(1.5, 2.5)
    with pytest.raises(ValueError, match=r"'Wumpus World \(8\)' already has grades"):
        uploaded(canvas(9, ""), "Canvas", people)
    assert uploaded(canvas(9, ""), "Canvas", people, "wumpus")[0] == canvas(1.5, 2.5)
    with pytest.raises(ValueError, match="choose with --column"):
        uploaded(canvas("", ""), "Canvas", people, "(")


def test_blackboards_file_keeps_its_form_and_names_stay_text():
    rows = "Last Name\tFirst Name\tUsername\tWumpus [Total Pts: 10] |66\r\n"
    rows += "Adams\tAnn\taadams\t{}\r\n{}\t李\tli\t\r\n"
    text, _ = uploaded(
        rows.format("Needs Grading", "=1+1"), "Blackboard", [("A", "AAdams")], encoding="utf-16"
    )
    assert text == rows.format("1.5", "'=1+1")


def test_moodles_worksheet_is_matched_by_participant_and_its_gradebook_by_name():
    people = [("Ann Adams (7001)", "7001"), ("Ann Adams (7002)", "7002"), ("Bo Bäker", "7003")]
    sheet = (
        "\ufeff{};Name;{};Max\nTeilnehmer/in7002;Ann Adams;{};10,00\nTeilnehmer/in7001;Ann Adams;{};10,00\n"
    )
    text, _ = uploaded(sheet.format("Identifier", "Grade", "", ""), "Moodle", people)
    assert text == sheet.format("Identifier", "Grade", "2,5", "1,5")
    _, roster = uploaded(
        sheet.format("Identifier", "Grade", "", ""), "Moodle", [people[0], ("Team B", "7002")]
    )
    assert roster.without_row == ["Team B"]
    with pytest.raises(ValueError, match="--column"):
        uploaded(sheet.format("ID", "Bewertung", "", ""), "Moodle", people)

    grades = "First name,Last name,ID number,Assignment: Wumpus (Real)\nAnn,Adams,7001,-\nBo,Baker,7002,{}\n"
    text, roster = uploaded(grades.format("-"), "Moodle", people)
    assert text == grades.format("3.5")
    assert roster.without_row == ["Ann Adams (7001)", "Ann Adams (7002)"]


@pytest.mark.parametrize(
    ("roster", "cause"),
    [
        ("a,b\n1,2\n", "no column such as"),
        ("Name\nZed\n", "no student is in it"),
        ("PK\0\0", "save it as CSV"),
    ],
)
def test_a_file_that_is_not_this_classs_roster_is_refused(roster, cause):
    with pytest.raises(ValueError, match=cause):
        uploaded(roster, "", [("ada",)])


def mark_a_download():
    files = {
        "adamsann_1001_1_hw.tar.gz": tarred({"MyAI.py": code.UCI, "policy.py": code.POLICY}),
        "bakerbo_LATE_1002_2_MyAI-1.py": code.BLANK_PYTHON,
        "diazdi_1004_3_hw.ipynb": notebook(alone(code.UCI), "1 / 0 if MyAI else 0"),
        "eeve_1005_4_eve.py": "def act(percept): return {}['<b>'] if percept.breeze else 'climb'",
        "foxflo_1006_5_flo.py": "def act(percept): return {}[2] if percept.stench else 'climb'",
        "graygus_1007_6_essay.pdf": "",
    }
    others = "".join(f"{name},{n},,,A,\n" for n, name in enumerate(["Di", "<i>Eve</i>", "Flo"], 1004))
    write(".", {"download.zip": zipped(files), "grades.csv": CANVAS(*[""] * 6) + others})
    command = "mark download.zip --rules classic --trials 40 --seed 3 --graded 0 --roster grades.csv"
    assert main([*command.split(), "--points=-1000:0,0:5,250:10"]) == 0
    return pd.read_csv("marks/gradebook.csv", index_col="id")


def test_from_a_download_to_the_upload(capsys):
    marks = mark_a_download()
    mean = marks.loc[1001, "mean"]
    assert 0 < mean < 250 and marks.loc[1004, "mean"] == mean
    with Path("marks/upload.csv").open(encoding="utf-8", newline="") as file:
        points = {row["ID"]: row["Wumpus"] for row in csv.DictReader(file)}
    assert float(points["1001"]) == float(points["1004"]) == pytest.approx(5 + mean / 50, abs=0.005)
    assert (float(points["1002"]), points["1003"]) == (pytest.approx(4.995, abs=0.006), "")
    said = "".join(capsys.readouterr())
    assert "no submission: Cole, Cy" in said and "not in upload.csv: graygus" in said
    pages = marks["page"].map(lambda page: Path("marks", page).read_text(encoding="utf-8"))
    assert "<h1>Flo</h1>" in pages[1006] and "<h1>graygus</h1>" in pages[1007]

    assert main(["mark", "download.zip", "--out", "marks", "--roster", "marks/upload.csv"]) == 2
    assert "reads that file" in capsys.readouterr().err


@pytest.mark.slow
def test_the_class_page_in_a_browser():
    marks = mark_a_download()
    with chromium_page() as page:
        page.set_viewport_size({"width": 360, "height": 700})
        page.goto(Path("marks/index.html").resolve().as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        attention = page.inner_text("#attention")
        assert (
            all(word in attention for word in ("graygus", "<i>Eve</i>", "Cole, Cy"))
            and "Ann" not in attention
        )
        assert "is blank" in page.inner_text("#remarks")
        assert page.inner_text("#errors summary").startswith("raised KeyError: 2 students")
        assert sum(map(int, page.locator("#spread b").all_inner_texts())) == 5
        assert len(page.locator("#spread em").all()) == 4

        def column(number):
            return page.locator(f"#students td:nth-child({number})").all_inner_texts()

        for descending in False, True:
            page.get_by_role("button", name="mean").click()
            assert column(3) == [f"{mean:.1f}" for mean in sorted(marks["mean"], reverse=descending)]
        page.locator("#students").get_by_role("link", name="Adams, Ann").click()
        assert page.inner_text("h1") == "Adams, Ann"
