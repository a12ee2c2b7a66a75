import json
import os
import re
import secrets
import shutil
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook
from playwright.sync_api import expect

from experiments import load, trial_game
from experiments.cli import run_main
from experiments.interactive.exercises import as_action
from tests.browser import chromium_page
from tests.commands import wait_until
from wumpus import Rules

pytestmark = pytest.mark.slow

FOLDER = Path(__file__).parents[1] / "notebooks"
WIDGET = "application/vnd.jupyter.widget-view+json"
PATIENCE = 300_000  # milliseconds; it only keeps a broken test from hanging

SHOWS = {
    "1-scores": ["image/png", "513.1"],
    "2-reasoning": ["image/svg+xml", "The wumpus is on (1,3)", "fp 1.00: risk"],
    "3-your-own-agent": ["image/png", "'eat'", "se=0.0", "was better by"],
    "4-learning-fp": ["image/png", "became confident", "difference"],
    "5-play": ["run the cells up to here"],
    "6-logic": ["a contradiction", "'W13': True"],
    "7-quiz": ["image/png", "last percept"],
    "8-noise": ["image/png", "percept 3: 0.516"],
}

# For each exercise: right answers other than its solution, and wrong ones with a part of what they are told.
ANSWERS = {
    "1-scores": [
        (["round(share, 2)", "f'{share:.0%}'"], {"100 * share": "between 0 and 1", "1 - share": "Filter"}),
        (["36", "'36'"], {"6": "Halving", "-1": "Halving", "35.9": "Halving", "'many'": "one number"}),
    ],
    "2-reasoning": [
        (["0.56", "'5/9'"], {"0.5": "rules out", "0.2": "rules out", "[0.5, 0.5]": "one number"}),
        (["[2, 2]", "'(2,2)'"], {"(1, 3)": "both breezes", "(9, 9)": "both breezes", "2.2": "one square"}),
        (["0.56", "'5/9'"], {"0.86": "explains one breeze", "0.2": "explains one breeze"}),
    ],
    "3-your-own-agent": [
        (
            ["lambda percept: Action.GRAB if percept.glitter else Action.NO_OP"],
            {
                "CaveDog": "died",
                "lambda _: 'no_op'": "above 0",
                "'kba'": "function",
                "lambda p: p.gliter": "gliter",
            },
        ),
        (["62.5"], {"999 / 16": "1,000 in all", "1000 / 15": "equally likely"}),
    ],
    "4-learning-fp": [
        (["0.77", "10 / 13"], {"1 / 3": "slip", "77": "between 0 and 1"}),
        (["round(share, 2)", "f'{share:.0%}'"], {"share / 0.7": "no estimate too"}),
    ],
    "5-play": [
        (
            ["[1, 2]", "'1 2'"],
            {"[1, 1]": "visited", "(2, 1)": "visited", "(2, 2)": "first percept", "(0, 9)": "board"},
        ),
        (
            ["'left'", "'TURN_LEFT'", "'turn right'", "Action.TURN_LEFT"],
            {
                "'Forward'": "safe square",
                "'Shoot'": "safe square",
                "'Climb'": "safe square",
                "'Wait'": "another button",
                "'lfet'": "'lfet' is no action",
            },
        ),
    ],
    "6-logic": [
        (
            ["'(P32 | P23 | P21 | P12) <=> B22'"],
            {
                "'B22 => (P12 | P21 | P23 | P32)'": "both ways",
                "'B22 <=> (P12 | P21)'": "four neighbours",
                "'B22 & ~B22'": "",
                "'B22 <=> (P12 | P21 | P23 | p32)'": "p32",
                "'B22 <=> (P12 |'": "",
                "True": "in quotes",
            },
        ),
        (
            ["'P13 | P22 | P24 | P33'", "'~P33 => P24'"],
            {
                "'P33'": "does not entail",
                "'P31'": "beside (2,3)",
                "'B23'": "only pits",
                "'~P22'": "at least one",
                "'(P33 | P24) & W13'": "only pits",
            },
        ),
        (["'None'"], {"True": "neighbours", "False": "neighbours", "0": "True, False or None"}),
    ],
    "7-quiz": [
        (["0.41"], {"0.25": "half the time", "0.01": "half the time"}),
        (["2.0", "'2'"], {"1": "absent", "3": "absent", "'two'": "one number"}),
    ],
    "8-noise": [
        (["0.76", "'76%'"], {"0.9": "Bayes", "27 / 105": "Bayes"}),
        (["0.5", "'1/2'"], {"1": "reverse", "0": "reverse"}),
    ],
}


@pytest.fixture(autouse=True)
def private_jupyter(empty_folder, tmp_path, monkeypatch):
    for name in "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR":
        monkeypatch.setenv(name, str(tmp_path / name.lower()))
    monkeypatch.delenv("MPLBACKEND", raising=False)


@pytest.mark.parametrize("name", [path.stem for path in sorted(FOLDER.glob("*.ipynb"))])
def test_each_notebook_runs_alike_twice_and_its_exercises_judge_rightly(name):
    notebook = nbformat.read(FOLDER / f"{name}.ipynb", as_version=4)
    stored = outputs_of(notebook.cells)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    for cell in cells:  # planning by simulation takes minutes at the notebooks' own sizes
        cell.source = cell.source.replace("TRIALS = 400", "TRIALS = 2").replace('"pomcp": 60', '"pomcp": 4')
    # Backwards, so that each runs after all the later ones. Playing the same trials again only takes time.
    cheap = [
        cell
        for cell in reversed(cells)
        if not re.search(r"run_trials\(|run_sweep\(|grade\(|make_quiz\(", cell.source)
    ]
    again = [new_code_cell(cell.source) for cell in cheap]
    attempts = list(attempts_at(notebook, ANSWERS.get(name, [])))
    notebook.cells += [*again, *(cell for cell, _ in attempts)]
    NotebookClient(notebook, timeout=900, coalesce_streams=True).execute()

    for outputs in stored, outputs_of(cells):
        assert not [text for text in SHOWS[name] if text not in outputs]
        assert not re.search("Warning|stderr|Compiling|<progress", outputs)
    assert stored.count("Not answered yet.") == stored.count('"Not ') >= 2 and WIDGET not in stored
    for first, second in zip(cheap, again, strict=True):
        assert outputs_of([first]) == outputs_of([second]), first.source
    for cell, verdict in attempts:
        assert re.match(verdict, cell.outputs[-1].data["text/plain"], re.DOTALL), cell.source


def attempts_at(notebook, answers):
    """Yield a cell for each solution and each of the answers, with a pattern for its verdict."""
    answers = iter(answers)
    for exercise, cell in pairwise(notebook.cells):
        if solution := re.search(r"Solution</summary>\s*```python\n(.*?)```", cell.source, re.DOTALL):
            # A traceback shows the cell, so it holds nothing but the answer and the check's name.
            call, checker = re.fullmatch(r"\w+ = \.\.\.\n((check_\d+)\(\w+\))", exercise.source).groups()
            yield new_code_cell(solution[1] + call), "Right"
            right, wrong = next(answers, ([], {}))
            for answer in right:
                yield new_code_cell(f"{checker}({answer})"), "Right"
            for answer, told in wrong.items():
                yield new_code_cell(f"{checker}({answer})"), f"Not yet.*{re.escape(told)}"


def outputs_of(cells):
    """What the cells show as text, without the widgets' ids and the places where progress bars were."""
    outputs = [output.get("data", output) for cell in cells for output in cell.get("outputs", [])]
    text = json.dumps([output for output in outputs if output != {"text/html": ""}])
    return re.sub(r'"model_id": "\w+"', "", text)


def test_the_agent_that_a_notebook_saves_to_a_file_plays_by_its_command():
    cells = [cell.source for cell in nbformat.read(FOLDER / "3-your-own-agent.ipynb", as_version=4).cells]
    Path("careful.py").write_text(next(cell for cell in cells if "class Careful" in cell))
    flags = re.search(r"python -m experiments.run (.*)", "\n".join(cells))[1]
    assert run_main([*flags.split(), "--out", "r.csv"]) == 0
    shown = outputs_of(nbformat.read(FOLDER / "3-your-own-agent.ipynb", as_version=4).cells)
    assert re.search(rf"Careful +{load('r.csv')['score'].mean():.1f}", shown)


def test_a_long_cell_has_one_bar_which_goes_when_it_ends():
    source = """
from wumpus.support import progress
progress._SILENCE = 0
progress.LoggedProgress()("Counting", 1, 3)
with progress.waiting("Reading"):
    pass
"""
    drawn = []

    class Client(NotebookClient):
        def process_message(self, message, cell, index):
            drawn.append(message["content"].get("data", {}).get("text/html"))
            return super().process_message(message, cell, index)

    notebook = Client(new_notebook(cells=[new_code_cell(source)])).execute()
    assert re.findall(r"</progress> (\w+)", "".join(filter(None, drawn)))[:2] == ["Counting", "Reading"]
    assert [output.data for output in notebook.cells[0].outputs] == [{"text/html": ""}]


@pytest.fixture
def lab(tmp_path):
    """The address of the play notebook in a JupyterLab of our own."""
    shutil.copy(FOLDER / "5-play.ipynb", tmp_path)
    token, as_root = secrets.token_hex(8), hasattr(os, "geteuid") and os.geteuid() == 0
    flags = [
        *("--no-browser", "--ip=127.0.0.1", "--port=0", f"--IdentityProvider.token={token}"),
        *("--LabApp.news_url=None", "--LabApp.extension_manager=readonly"),
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        *["--allow-root"] * as_root,
    ]
    with subprocess.Popen([sys.executable, "-m", "jupyterlab", *flags], stdin=subprocess.DEVNULL) as server:
        try:
            info = tmp_path / "jupyter_runtime_dir" / f"jpserver-{server.pid}.json"
            wait_until(lambda: server.poll() is not None or (info.exists() and info.stat().st_size))
            yield f"{json.loads(info.read_text())['url']}lab/tree/5-play.ipynb?token={token}"
        finally:
            server.terminate()


@pytest.mark.slowest
def test_the_game_can_be_played_in_jupyterlab(lab):
    with chromium_page() as page:
        page.set_default_timeout(PATIENCE / 5)
        page.goto(lab)
        page.get_by_text("| Idle").wait_for()
        reminder = page.get_by_text("If no buttons show, run the cells up to here.")
        expect(reminder.first).to_be_visible()
        expect(page.locator(".jp-Notebook")).not_to_contain_text(re.compile("VBox|Error|Loading"))
        page.get_by_role("menuitem", name="Run", exact=True).click()
        page.locator(".lm-Menu").get_by_text("Run All Cells", exact=True).click()
        boxes = page.locator(".widget-vbox")
        expect(boxes).to_have_count(3, timeout=PATIENCE)

        def press(box, button, then):
            box.get_by_role("button", name=button, exact=True).click()
            expect(box).to_contain_text(then, timeout=PATIENCE)

        small, game = boxes.first, trial_game(Rules(), seed=10, trial=0)
        press(small, "Belief", then="Wumpus, %")
        press(small, "Advice", then="score to come")
        while game.outcome is None:
            advice = small.locator("td").first.inner_text()
            game.step(as_action(advice))
            press(small, advice, then=f"Step {game.steps} of 50, score {game.score}")
        expect(small).to_contain_text(f"Your score is {game.score}, and your regret 0.0", timeout=PATIENCE)
        assert game.outcome == "gold"
        expect(small.get_by_role("button", name="Forward")).to_be_disabled()
        expect(small).to_contain_text("The belief before your last move")
        press(small, "New game", then="Step 0 of 50")
        expect(small).not_to_contain_text("before your last move")

        n_cells = page.locator(".jp-Cell").count()
        small.get_by_role("button", name="Left").focus()
        for step, key in enumerate(["a", "d", "d", "ArrowLeft", "ArrowRight", "S"], 1):
            page.keyboard.press(key)
            expect(small).to_contain_text(f"Step {step} of 50")
        page.keyboard.press("q")
        expect(small).to_contain_text(re.compile("no arrow.*Stopped", re.DOTALL), timeout=PATIENCE)
        assert set(small.locator("td:nth-child(2)").all_inner_texts()) & {"Left", "Right", "Shoot", "Stop"}
        for key in "d", "d", "x", "a", "ArrowDown", "u":  # the button that had the focus is now disabled
            page.keyboard.press(key)
        expect(small).to_contain_text("Step 0 of 50")
        expect(page.locator(".jp-Cell")).to_have_count(n_cells)

        large = boxes.last
        press(large, "Forward", then="Step 1 of 1000")
        press(large, "Belief", then="Own square, %")
        press(large, "Advice", then="score to come")
        expect(large.locator("td", has_text="Climb")).to_have_count(1)
        if folder := os.environ.get("WUMPUS_SCREENSHOTS"):
            page.screenshot(path=Path(folder) / "lab.png")

        page.get_by_role("tab", name="File Browser").click()  # which closes it
        page.set_viewport_size({"width": 390, "height": 2400})
        page.wait_for_function(
            """() => [...document.querySelectorAll(".wumpus-game svg, .wumpus-game button")]
                .every(part => part.getBoundingClientRect().right <= 390)"""
        )
        if folder:
            page.screenshot(path=Path(folder) / "phone.png")

        page.keyboard.press("ControlOrMeta+s")
        wait_until(lambda: WIDGET in Path("5-play.ipynb").read_text(encoding="utf-8"))
        saved = nbformat.read("5-play.ipynb", as_version=4)
        assert (
            "VBox" not in outputs_of(saved.cells)
            and outputs_of(saved.cells).count("run the cells up to here") == 3
        )
