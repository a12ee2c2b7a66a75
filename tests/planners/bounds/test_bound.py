import json
import signal
import subprocess
import sys
from contextlib import nullcontext
from functools import cache
from itertools import count

import numpy as np
import pytest

from experiments import expected_score, run_trials
from experiments.cli import main
from planners import upper_bound
from planners.bounds.prove import falling_bounds
from tests.oracle import BruteForce, NaiveFilter
from wumpus import Action, Rules
from wumpus.support.progress import no_progress

pytestmark = pytest.mark.slow

TINY = [
    Rules(0.8, 2, 0, max_steps=6),
    Rules(1 / 3, (3, 2), 0, max_steps=5),
    Rules(0.5, (2, 3), 1, max_steps=4),
    Rules(0.8, (3, 2), 0, max_steps=6),
    Rules(0.0, 3, 0, max_steps=4),
    Rules(1.0, (3, 2), 1, max_steps=5),
    Rules(0.6, 3, 1, max_steps=2),
    Rules(0.6, 3, 1, max_steps=1),
]


@cache
def optimum(rules, told=False):
    values = BruteForce(rules, told).action_values(NaiveFilter(rules), rules.max_steps + 1)
    return values[Action.NO_OP] - 1e-8  # the oracle rounds its weights


@pytest.mark.parametrize("rules", TINY, ids=str)
def test_it_falls_from_the_told_value_to_the_optimum_and_never_below(rules):
    bounds = list(falling_bounds(rules, 1e6, 2, no_progress))  # it ends when nothing is left to gain
    assert bounds == sorted(bounds, reverse=True)
    assert optimum(rules, told=True) <= bounds[0] < optimum(rules, told=True) + 0.1
    assert optimum(rules) <= bounds[-1] < optimum(rules) + 0.5


def test_being_told_is_worth_something_in_those_games():
    assert sum(optimum(rules, told=True) > optimum(rules) + 2 for rules in TINY) >= 2


@pytest.mark.parametrize("rules", [TINY[0], TINY[3]], ids=str)
def test_it_is_valid_whenever_the_time_runs_out(rules, monkeypatch):
    bounds = set()
    for readings in 1, 5, 20, 50, 100, 200, 400:
        monkeypatch.setattr("planners.bounds.prove.monotonic", count().__next__)
        bounds.add(upper_bound(rules, readings, workers=1))
    assert min(bounds) >= optimum(rules) and len(bounds) > 1


def test_searches_that_are_halted_leave_it_valid(monkeypatch):
    monkeypatch.setattr("planners.bounds.prove._halt_after", lambda seconds: nullcontext(np.ones(1, bool)))
    monkeypatch.setattr("planners.bounds.prove.monotonic", count().__next__)
    assert optimum(TINY[3]) <= upper_bound(TINY[3], 600) <= optimum(TINY[3], told=True) + 0.1


def test_in_a_long_game_it_stays_above_what_uba_scores(monkeypatch):
    monkeypatch.setattr("planners.bounds.prove.monotonic", count().__next__)
    rules = Rules(0.7, 3, 1, max_steps=30)
    told, *_, best = falling_bounds(rules, 2000, 2, no_progress)
    played = expected_score("uba", rules, 8000, seed=1)
    assert played.mean - 3 * played.se < best < told - 10


def test_the_command_rounds_up(capsys):
    assert main(["bound", "--fp", "0.8", "--size", "3x2", "--pits", "0", "-s", "6", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert optimum(TINY[3]) <= found["bound"] < found["told_position"]


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a signal")
def test_ctrl_c_gives_the_bound_so_far(empty_folder):
    script = "from experiments.cli import main; main('bound --fp 0.5 --size 3 --seconds 900'.split())"
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith("Lowering"))
        process.send_signal(signal.SIGINT)
        assert "Stopped. No agent's expected score at fp 0.5 is above" in process.stderr.read()


def test_no_time_is_refused(capsys):
    assert main(["bound", "--seconds", "0"]) == 2
    assert "above 0" in capsys.readouterr().err


def uci_gold_in_no_pit():
    """Pits lie only in a board's largest square, and neither they nor the gold on the start."""
    boards = Rules.named("uci").boards
    p_pit = [0.2 * (min(board) ** 2 - 1) / (board.n_squares - 1) for board in boards]
    return 1000 * (1 - np.average(p_pit, weights=list(boards.values())))


@pytest.mark.parametrize(
    ("flags", "rules", "gold_in_no_pit"),
    [
        ("--rules uci", Rules.named("uci"), uci_gold_in_no_pit()),
        ("--size 5", Rules(size=5), 1001 * (1 - 2 / 25)),
        ("-s 500", Rules(max_steps=500), 1001 * (1 - 2 / 16)),
        ("-a true -s 500", Rules(random_start=True, max_steps=500), 1001 * (1 - 2 / 16)),
        ("--rules hcmus --size 4", Rules.named("hcmus", size=4), 100 * 0.05 * (1 + 15 * 0.95) + 10),
    ],
    ids=["uci", "5x5", "long", "random start", "hcmus"],
)
def test_without_a_table_it_falls_from_all_the_gold_towards_what_mra_scores(
    flags, rules, gold_in_no_pit, capsys, monkeypatch
):
    """The first bound counts a gold as `gold - leave` where that is more than `gold`: 1,001 or 1,000."""
    monkeypatch.setattr("planners.bounds.prove.monotonic", count().__next__)
    assert main(["bound", "--json", "--seconds", "3000", *flags.split()]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found["told_position"] == pytest.approx(gold_in_no_pit, abs=0.002)
    played = run_trials("mra", rules, 300, seed=1)["score"]
    assert played.mean() - 3 * played.sem() < found["bound"] < 0.99 * gold_in_no_pit


def test_a_board_of_over_64_squares_is_bounded():
    first = next(falling_bounds(Rules.named("hcmus"), 60, 1, no_progress))
    assert first == pytest.approx(100 * 0.05 * (1 + 99 * 0.95) + 10)


def test_the_classic_3x3_game_is_bounded_just_above_what_uba_scores():
    assert upper_bound(Rules.classic(3), 300) == pytest.approx(434.713, abs=0.001)


def test_a_solved_game_that_hides_its_size_has_the_bound_of_one_that_tells_it():
    hidden = Rules.classic(3).replace(sizes="2..10", hide_size=True)
    assert upper_bound(hidden, 300) == pytest.approx(434.713, abs=0.001)
