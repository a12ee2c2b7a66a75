import inspect
import re
import subprocess
import sys
from pathlib import Path

import numba
import pandas as pd
import pytest

from experiments import AgentError, run_sweep, run_trials, trial_game
from planners import make_agent
from planners.batch import BeliefAgentBatch
from wumpus import Action, Rules, World
from wumpus.jit.compiler import Kernel

FPS = 1, 0.8, 1 / 3
PLAY = ["trial", "score", "steps", "outcome", "actions", "fp_estimate", "estimate_step"]


class Drunkard:
    def reset(self, rng):
        self.rng = rng

    def process(self, percept):
        return "grab" if percept.glitter else Action(self.rng.integers(3))


@pytest.mark.parametrize(
    ("name", "rules", "hide_fp"),
    [
        *((name, Rules(fp=fp), False) for name in ("sra", "mra", "random") for fp in FPS),
        *(("uba", Rules(fp=fp, size=3), False) for fp in FPS),
        *(pytest.param("uba", Rules(fp=fp), False, marks=pytest.mark.slow) for fp in FPS),  # a table each
        *((name, Rules(fp=fp, size=3), True) for name in ("uba", "rla") for fp in FPS),
    ],
    ids=str,
)
def test_the_batch_runner_makes_the_same_choices_as_process(name, rules, hide_fp):
    in_batches = run_trials(name, rules, trials=300, seed=5, hide_fp=hide_fp)
    one_by_one = run_trials(lambda told: make_agent(name, told), rules, trials=300, seed=5, hide_fp=hide_fp)
    assert in_batches["actions"].nunique() > 5
    pd.testing.assert_frame_equal(in_batches[PLAY], one_by_one[PLAY])


def test_results_depend_on_neither_workers_nor_batches_nor_the_number_of_trials(monkeypatch):
    rules = Rules(fp=0.8, size=3)
    table = run_trials("uba", rules, trials=501, seed=2, workers=1)
    pd.testing.assert_frame_equal(table, run_trials("uba", rules, trials=501, seed=2, workers=3))
    pd.testing.assert_frame_equal(table[:2], run_trials("uba", rules, trials=2, seed=2, workers=8))
    monkeypatch.setattr("experiments.runner.lockstep._MAX_CELLS", 7 * rules.max_steps)
    pd.testing.assert_frame_equal(table, run_trials("uba", rules, trials=501, seed=2, workers=2))


@pytest.mark.parametrize(
    ("name", "rules"),
    [
        ("sra", Rules(fp=0.8)),
        ("rla", Rules(fp=0.8, size=3)),
        ("mra", Rules.named("uci")),
        ("mra", Rules(fp=0.8, size=None, sizes={"3x3": 1, "4x3": 1}, start="anywhere", least_score=-20)),
    ],
    ids=str,
)
def test_games_that_are_split_at_every_step_play_as_they_do_alone(name, rules, monkeypatch):
    monkeypatch.setattr("planners.batch._CROWDED_BYTES", 0)
    monkeypatch.setattr("experiments.runner.lockstep._LONG_STEP_SECONDS", 0)
    in_groups = run_trials(name, rules, trials=60, seed=3, workers=3)
    alone = run_trials(lambda told: make_agent(name, told), rules, trials=60, seed=3, hide_fp=name == "rla")
    assert in_groups["actions"].nunique() > 5
    pd.testing.assert_frame_equal(in_groups[[*PLAY, "size"]], alone[[*PLAY, "size"]])


def test_an_error_in_one_group_of_games_ends_the_run(monkeypatch):
    process = BeliefAgentBatch.process

    def fail_late(batch, games, percepts):
        if batch.steps_left == 40 and 0 not in games:
            raise ValueError("no room")
        return process(batch, games, percepts)

    monkeypatch.setattr("planners.batch._CROWDED_BYTES", 0)
    monkeypatch.setattr(BeliefAgentBatch, "process", fail_late)
    with pytest.raises(ValueError, match="no room"):
        run_trials("uba", Rules(fp=0.8, size=3), trials=100, seed=3, workers=2)


def test_neighbouring_seeds_share_no_trials():
    worlds = [{trial_game(Rules(size=9), seed, trial).world for trial in range(50)} for seed in (1, 2)]
    assert not worlds[0] & worlds[1]


def test_the_random_streams_never_change():
    """Stored results are replayed from their seed, so these figures are part of the result format."""
    game = trial_game(Rules(fp=0.5), seed=1, trial=7)
    assert game.world == World(pits=[(1, 4), (3, 1)], wumpus=(2, 2), gold=(3, 3))
    assert [(game.step(Action.GO_FORWARD), game.square)[1] for _ in range(2)] == [(2, 1), (2, 2)]


def test_a_random_agent_is_reproducible_and_a_fresh_seed_is_recorded():
    table = run_trials(Drunkard, Rules(fp=0.8), trials=50)
    pd.testing.assert_frame_equal(
        table, run_trials(Drunkard, Rules(fp=0.8), trials=50, seed=table["seed"][0])
    )
    assert table["score"].nunique() > 10
    assert set(table["agent"]) == {"Drunkard"}


def test_an_agent_gets_its_rules_options_and_endings():
    seen = []

    class Diarist(Drunkard):
        def __init__(self, rules, mood):
            seen.append((rules, mood))

        def finish(self, outcome, score):
            seen.append((outcome, score))

    table = run_trials(Diarist, Rules(fp=0.8), trials=5, seed=0, hide_fp=True, mood="calm")
    assert seen == [(Rules(fp=None), "calm"), *zip(table["outcome"], table["score"], strict=True)]
    assert (table["fp"][0], table["options"][0]) == (0.8, '{"mood": "calm"}')


def test_a_class_from_a_notebook_cell_plays_in_workers():
    cell = {"__name__": "__main__"}
    exec(f"from wumpus import Action\n{inspect.getsource(Drunkard)}", cell)
    here, in_workers = (
        run_trials(cell["Drunkard"], Rules(fp=0.8), 200, seed=3, workers=n) for n in (None, 2)
    )
    pd.testing.assert_frame_equal(here, in_workers)


def test_a_failure_names_the_trial_and_the_step_and_keeps_its_cause():
    class Fainter(Drunkard):
        def process(self, percept):
            return 1 / 0 if percept.bump else super().process(percept)

    table = run_trials(Fainter, trials=20, seed=1, keep_going=True)
    first = table[table["outcome"] == "error"].iloc[0]
    assert (first["score"], len(first["actions"])) == (-1000, first["steps"])
    with pytest.raises(
        AgentError, match=f"trial {first['trial']}, step {first['steps']}, Fainter raised"
    ) as caught:
        run_trials(Fainter, trials=20, seed=1)
    assert isinstance(caught.value.__cause__, ZeroDivisionError)


def test_run_trials_takes_tries_and_timing_as_run_sweep_does():
    rules = Rules(fp=0.8, size=3)
    table = run_trials("mra", rules, 4, seed=1, tries=3)
    assert table["world"].tolist() == [world for world in table["world"][::3] for _ in range(3)]
    assert table["world"].nunique() == 4
    pd.testing.assert_frame_equal(table, run_sweep("mra", None, rules, 4, 1, tries=3).drop(columns="label"))
    assert table["ms_per_decision"].isna().all()
    assert run_trials(Drunkard, rules, 4, timing=True)["ms_per_decision"].notna().all()


def test_a_study_imports_no_pandas():
    script = "import sys, experiments.study; sys.exit('pandas' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parents[2], check=True)


def test_the_main_job_imports_nothing_that_make_demo_is_still_installing(empty_folder):
    project = (Path(__file__).parents[2] / "pyproject.toml").read_text(encoding="utf-8")
    later = re.findall(r'^ +"([\w-]+)', project.split("# The rest")[1].split("\n]")[0], re.MULTILINE)
    modules = {"beautifulsoup4": "bs4", "pillow": "PIL", "python-sat": "pysat", "tomli-w": "tomli_w"}
    script = (
        "import sys; from experiments.cli import run_main;"
        "run_main('--fp 0.8 --size 3 --trials 1000'.split()); print(*sys.modules)"
    )
    imported = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "pandas" in later and "numba" in imported
    assert not {modules.get(name, name) for name in later} & set(imported)


def test_progress_runs_to_the_end():
    reports = []
    run_trials("uba", Rules(fp=0.61, size=3), trials=20, progress=lambda *report: reports.append(report))
    assert ("Solving the table for fp 0.61", 50, 50) in reports
    assert reports[-1] == ("Playing uba at fp 0.61", 20, 20)


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda: run_trials("uba", trials=0), "trials must be"),
        (lambda: run_trials("uba", trials=10**12), "trials must be"),
        (lambda: run_trials("uba", workers=0), "workers must be"),
        (lambda: run_trials("uba", Rules(fp=None)), "hide_fp"),
        (lambda: run_trials("uba", 0.8), "must be a Rules"),
        (lambda: run_trials(Drunkard()), "a name, a class"),
        (lambda: run_trials(lambda rules: None), "needs reset"),
    ],
)
def test_bad_input_names_its_cause(attempt, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        attempt()


@pytest.mark.parametrize(
    ("name", "rules"),
    [("uba", Rules(fp=0.8, size=3)), ("uba", Rules(fp=0.8, size=5)), ("rla", Rules(size=5))],
)
def test_the_kernels_that_are_compiled_ahead_are_those_that_then_run(name, rules, monkeypatch):
    asked = []
    for module in "wumpus.batch", "planners.expectimax.table.planner", "planners.expectimax.general.planner":
        monkeypatch.setattr(f"{module}.compile_ahead", lambda *call: asked.append(call))
    called = set()
    call = Kernel.__call__

    def record(kernel, *arguments):
        called.add((kernel, *map(numba.typeof, arguments)))
        return call(kernel, *arguments)

    monkeypatch.setattr(Kernel, "__call__", record)
    run_trials(name, rules.replace(max_steps=6), trials=5, seed=1, workers=1)
    assert not asked
    run_trials(name, rules.replace(max_steps=6), trials=5, seed=1, workers=2)
    assert len(asked) == 2
    assert {(kernel, *map(numba.typeof, arguments)) for kernel, *arguments in asked} <= called
