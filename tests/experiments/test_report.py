import base64
import json
import re
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

from experiments import load, run_sweep, run_trials
from experiments.cli import main
from experiments.decisions.mistakes import MistakeFinder
from experiments.report.lessons import lessons_in
from tests.browser import chromium_page
from wumpus import Rules, World
from wumpus.support.progress import no_progress

pytestmark = pytest.mark.usefixtures("empty_folder")

NAME = """<img src=x onerror="document.title='run'"> $x^$ 猫"""
NOTE = "</pre></script><script>document.title='run'</script> {{ 1 + 1 }}"


@pytest.mark.slow  # Chromium
def test_the_report_works_in_a_browser_and_text_stays_text():
    rules = Rules(fp=0.8, size=3, pits=1)
    tables = [run_trials(agent, rules, 200, seed=1) for agent in ("rla", "sra")]
    tables[1] = tables[1].assign(agent=NAME, notes=json.dumps(NOTE))
    pd.concat(tables).to_csv("<b>.csv", index=False)
    Path("old.txt").write_text("990\n-1002\n0\n")
    assert main(["report", "<b>.csv", "old.txt"]) == 0

    with chromium_page() as page:
        requests, complaints = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.goto(address := Path("report.html").resolve().as_uri())

        rows = [row.locator("td").all_inner_texts()[:3] for row in page.locator("#statistics tr").all()[1:]]
        means = [f"{table['score'].mean():.2f}" for table in tables]
        assert rows == [
            ["rla", "0.8", means[0]],
            [NAME, "0.8", means[1]],
            ["old", "-", "-4.00"],
        ]
        expect(page.locator("#comparisons")).to_contain_text("200 paired")
        assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 5
        assert f"notes: {json.dumps(NOTE)}" in page.locator("pre").all_text_contents()

        expect(page.locator("details[open] summary")).to_contain_text(
            f"The worst trial: trial {tables[0]['score'].idxmin()}, which scored {tables[0]['score'].min()}"
        )
        death = page.locator("details", has_text="a death at good odds").first
        death.locator("summary").click()
        worst = tables[0].iloc[int(re.search(r"trial (\d+)", death.inner_text())[1])]
        trial = death.locator(".trial")
        expect(trial.locator(".frame")).to_contain_text("Step 0 of 50")
        trial.get_by_role("button", name="Next").click()
        expect(trial.locator(".frame")).to_contain_text("Step 1 of 50")
        trial.locator("input").press("End")
        for text in (
            f"Step {worst['steps']} of 50, score {worst['score']}",
            "It died: it",
            "from before this",
            "Pit, %",
        ):
            expect(trial.locator(".frame")).to_contain_text(text)
        trial.get_by_role("button", name="Back").click()
        expect(trial.locator(".frame")).to_contain_text(f"Step {worst['steps'] - 1} of 50")

        page.set_viewport_size({"width": 390, "height": 800})
        page.emulate_media(color_scheme="dark")
        assert page.evaluate("getComputedStyle(document.body).backgroundColor") != "rgb(255, 255, 255)"
        page.wait_for_function("[...document.images].every(image => image.naturalWidth <= 390)")
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        assert min(each.bounding_box()["height"] for each in trial.locator("button, svg text").all()) >= 10
        assert (
            min(trial.get_by_role("button", name="Back").bounding_box()[side] for side in ("width", "height"))
            >= 44
        )

        assert page.title() == "Wumpus results: <b>.csv, old.txt"
        assert not complaints and {url for url in requests if not url.startswith("data:")} == {address}


@pytest.mark.slow  # Chromium
def test_a_sweep_is_plotted_along_its_setting_and_reads_on_a_phone():
    rules = Rules(size=3, pits=1)
    sweep = {"uba.depth": [1, 2], "rule.fp": [0.8, 0.801]}
    run_sweep(["uba", "random"], sweep, rules, 20, seed=1, timing=True, out="r.csv", workers=1)
    assert main(["report", "r.csv"]) == 0

    with chromium_page() as page:
        page.goto(Path("report.html").resolve().as_uri())
        headings = page.locator("#statistics th").all_inner_texts()
        assert page.evaluate(
            "[...document.querySelectorAll('.wide')].every(e => e.scrollWidth <= e.clientWidth)"
        )
        assert headings[2:5] == ["ms per decision", "mean score", "95% interval"]
        assert float(page.locator("#statistics td").nth(2).inner_text()) > 0
        plot = page.get_by_alt_text("Mean score against depth").get_attribute("src")
        assert ">depth</text>" in base64.b64decode(plot.partition(",")[2]).decode()

        costliest = page.locator("details", has_text="The costliest decision").all()
        steps = [int(re.search(r"After step (\d+)", trial.text_content())[1]) for trial in costliest]
        for trial, step in zip(costliest, steps, strict=True):
            expect(trial.locator(".frame")).to_contain_text(f"Step {step} of")
        assert max(steps) > 0
        pictures = page.locator("#pictures template").evaluate_all("all => all.map(one => one.innerHTML)")
        assert len(set(pictures)) == len(pictures) > 10

        page.set_viewport_size({"width": 360, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        for row in page.locator("#statistics tr:has(td), #comparisons tr:has(td)").all()[::3]:
            name, *numbers = (cell.bounding_box() for cell in row.locator("td").all())
            assert all(box["x"] + box["width"] <= 360 and 0 < box["y"] - name["y"] < 200 for box in numbers)
        mean = page.locator("#statistics td").nth(3)
        assert mean.evaluate("cell => getComputedStyle(cell, '::before').content") == '"mean score"'


def test_the_statistics_count_errors_and_keep_close_fps_apart():
    tables = [
        run_trials(lambda percept: 1 / 0, Rules(fp=fp, size=2), 2, seed=1, keep_going=True)
        for fp in (0.99996, 1)
    ]
    pd.concat(tables).to_csv("r.csv", index=False)
    assert main(["report", "r.csv"]) == 0
    assert re.findall(r"at fp (\S+), failed with an error in 2 of 2", Path("report.html").read_text()) == [
        "0.99996",
        "1",
    ]


def test_the_death_that_is_shown_is_the_one_at_the_best_odds():
    caves = [World([(3, 1)], (3, 3), (1, 2), 3), World([(2, 1)], (1, 2), (3, 3), 3)]
    trials = run_trials(
        lambda percept: "go_forward", Rules(size=3, pits=1, max_steps=6), seed=1, worlds=caves
    )
    death = lessons_in(trials, MistakeFinder(no_progress))[-1]
    assert trials["outcome"].tolist() == ["death", "death"] and death.row["trial"] == 0
    assert "a 50% chance" in death.reasons[0]  # the second cave's step had a 75% chance


def test_old_files_and_namesakes_are_told_apart():
    folder = Path(__file__).parent / "results"
    run_trials("sra", Rules.classic(40, max_steps=9), 1, seed=1).to_csv("one.csv", index=False)
    run_trials("sra", Rules(size=3), 5, seed=1).to_csv("five.csv", index=False)
    run_trials("sra", Rules(size=3), 6, seed=2).to_csv("six.csv", index=False)
    files = ["one.csv", "five.csv", "six.csv", str(folder / "results_v1.csv"), str(folder / "results_v2.csv")]
    assert main(["report", *files, "--out", "all.html"]) == 0
    page = Path("all.html").read_text(encoding="utf-8")
    assert (
        all(label in page for label in ("size=40x40", ", five.csv)", ", six.csv)"))
        and "not shown" not in page
    )


@pytest.mark.parametrize(
    "command", [["report", "r.csv", "--out", "r.csv"], ["replay", "r.csv", "--gif", "r.csv"]]
)
def test_results_cannot_be_overwritten_by_a_picture_of_them(command, capsys):
    run_trials("sra", Rules(), 5, seed=1).to_csv("r.csv", index=False)
    assert main(command) == 2
    assert "reads that file" in capsys.readouterr().err and len(load("r.csv")) == 5
