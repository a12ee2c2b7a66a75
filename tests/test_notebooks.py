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
from playwright.sync_api import expect

from experiments import trial_game
from tests.browser import chromium_page
from tests.commands import wait_until
from wumpus import Rules

pytestmark = pytest.mark.slow

FOLDER = Path(__file__).parents[1] / "notebooks"
PATIENCE = 300_000  # milliseconds; it only keeps a broken test from hanging

SHOWS = {
    "1-scores": ["image/png", "513.1"],
    "2-reasoning": ["image/svg+xml", "The wumpus is on (1,3)", "fp 1.00: risk"],
    "3-your-own-agent": ["image/png", "'eat'", "se=0.0", "was better by"],
    "4-learning-fp": ["image/png", "difference"],
    "5-play": ["application/vnd.jupyter.widget-view+json"],
    "6-logic": ["a contradiction", "'W13': True"],
    "7-quiz": ["image/png", "last percept"],
}


@pytest.fixture(autouse=True)
def private_jupyter(empty_folder, tmp_path, monkeypatch):
    for name in "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR":
        monkeypatch.setenv(name, str(tmp_path / name.lower()))
    monkeypatch.delenv("MPLBACKEND", raising=False)


@pytest.mark.parametrize("name", [path.stem for path in sorted(FOLDER.glob("*.ipynb"))])
def test_each_notebook_runs_and_shows_its_outputs_and_its_solutions_pass(name):
    notebook = nbformat.read(FOLDER / f"{name}.ipynb", as_version=4)
    stored, n_exercises = outputs_of(notebook), 0
    for exercise, cell in pairwise(list(notebook.cells)):
        if solution := re.search(r"Solution</summary>\s*```python\n(.*?)```", cell.source, re.DOTALL):
            notebook.cells.append(nbformat.v4.new_code_cell(solution[1] + exercise.source.partition("\n")[2]))
            n_exercises += 1
    NotebookClient(notebook, timeout=900).execute()
    for outputs in stored, outputs_of(notebook):
        assert not [each for each in SHOWS[name] if each not in outputs] and "Warning" not in outputs
    assert "Compiling" not in stored and stored.count("Not answered yet.") == n_exercises >= 2
    assert outputs_of(notebook).count('"Right."') == n_exercises


def outputs_of(notebook):
    return json.dumps([cell.get("outputs", []) for cell in notebook.cells])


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


def test_the_game_can_be_played_in_jupyterlab(lab):
    with chromium_page() as page:
        page.set_default_timeout(PATIENCE / 5)
        page.goto(lab)
        page.get_by_text("| Idle").wait_for()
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
        actions = {
            "Forward": "go_forward",
            "Left": "turn_left",
            "Right": "turn_right",
            "Grab": "grab",
            "Shoot": "shoot",
        }
        while game.outcome is None:
            advice = small.locator("td").first.inner_text()
            game.step(actions[advice])
            press(small, advice, then=f"Step {game.steps} of 50, score {game.score}")
        expect(small).to_contain_text(f"Your score is {game.score}, and your regret 0.0", timeout=PATIENCE)
        assert game.outcome == "gold"
        expect(small.get_by_role("button", name="Forward")).to_be_disabled()
        press(small, "New game", then="Step 0 of 50")

        large = boxes.last
        press(large, "Forward", then="Step 1 of 1000")
        press(large, "Belief", then="Own square, %")
        press(large, "Advice", then="score to come")
        expect(large.locator("td", has_text="Climb")).to_have_count(1)
        if folder := os.environ.get("WUMPUS_SCREENSHOTS"):
            page.screenshot(path=Path(folder) / "lab.png")
