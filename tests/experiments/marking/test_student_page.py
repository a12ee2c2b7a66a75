"""A student's page leads with what cost most."""

import re
from html import unescape
from pathlib import Path

import pandas as pd
import pytest

from experiments.cli import main
from tests.submissions import write

pytestmark = pytest.mark.usefixtures("empty_folder")

CAREFUL = """
from planners import make_agent
class Agent:
    def __init__(self, rules):
        self.uba = make_agent("uba", rules)
    def reset(self):
        self.uba.reset()
        self.steps, self.is_done = 0, False
    def process(self, percept):
        self.steps += 1
        self.is_done = self.is_done or ({when})
        return {then} if self.is_done else self.uba.process(percept)
"""
STUDENTS = {
    "loop": ("self.steps > 2 and not percept.glitter", "'turn_left'", "went round in a loop"),
    "blind": ("percept.glitter", "'no_op'", "sensed a gold and left it lying"),
    "typo": ("percept.stench", "'FORWARD'", "failed with an error.*returned 'FORWARD'"),
    "rash": ("percept.breeze and not percept.glitter", "'go_forward'", "died"),
}


@pytest.mark.slow  # each student starts a process
def test_a_page_leads_with_the_real_mistake_and_its_causes_add_up_to_the_gap():
    agents = {
        f"{name}.py": CAREFUL.format(when=when, then=then) for name, (when, then, _) in STUDENTS.items()
    }
    write("class", agents | {"same.py": CAREFUL.format(when=False, then=None)})
    assert (
        main(
            [
                "mark",
                "class",
                "-d",
                "3",
                "--pits",
                "1",
                "-s",
                "20",
                "-t",
                "40",
                "--seed",
                "1",
                "--workers",
                "1",
            ]
        )
        == 0
    )
    marks = pd.read_csv("marks/gradebook.csv", index_col="student")
    pages = {
        name: unescape(Path("marks", page).read_text(encoding="utf-8"))
        for name, page in marks["page"].items()
    }

    for name, (_, _, words) in STUDENTS.items():
        assert re.search(f'id="lead">[^<]*{words}', pages[name], re.DOTALL)
        table = pages[name].split('id="causes"')[1].split("</table>")[0]
        costs = [float(cost) for cost in re.findall(r'"cost a game">([-\d.]+)</td>', table)]
        assert costs == sorted(costs, reverse=True)
        assert sum(costs) == pytest.approx(-marks.loc[name, "gap_to_uba"], abs=0.3)
    assert re.search(r"<h3>Trial \d+, from step \d+: it went round in a loop", pages["loop"])
    assert "uba would play GRAB, and expect 1000.0" in pages["blind"]
    assert "The chance that GO_FORWARD was fatal" in pages["rash"]
    assert pages["typo"].index("<h2>Errors") < pages["typo"].index("<h2>Costliest")
    assert 'id="lead"' not in pages["same"] and 'class="decision"' not in pages["same"]
