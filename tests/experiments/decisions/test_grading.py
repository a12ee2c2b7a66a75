import json

import pytest

from experiments import expected_score, grade, run_trials
from experiments.cli import main, run_main
from experiments.runner.results import LETTERS
from tests.fake_models import act
from tests.oracle import BruteForce, NaiveFilter
from wumpus import Action, Game, Rules, World

# The textbook's world, without its last row and column.
TEXTBOOK = World(pits=[(3, 1), (3, 3)], wumpus=(1, 3), gold=(2, 3), size=3)


def graded(letters, rules=None, world=TEXTBOOK, **options):
    class Scripted:
        def reset(self):
            self.actions = (Action(LETTERS.index(letter)) for letter in letters)

        def process(self, percept):
            return next(self.actions, Action.NO_OP)

    return grade(run_trials(Scripted, rules or Rules.classic(3), seed=0, worlds=world), **options)


@pytest.mark.parametrize(
    ("letters", "blunders"),
    [
        ("FLFFGLLFFRFC", {}),
        ("FLLFRFF", {"certain_death": [6]}),
        ("FLFFLLFFRFC", {"gold_left": [6]}),
        ("SC", {"wasted_arrow": [0]}),
        ("LFRRSFC", {"wasted_arrow": [4]}),
        ("LFSLLFC", {}),
        ("LLLLLLC", {"loop": [4, 5]}),
    ],
)
def test_blunders_are_found_where_they_are(letters, blunders):
    decisions = graded(letters)
    names = ["certain_death", "gold_left", "wasted_arrow", "loop"]
    assert {
        name: steps for name in names if (steps := decisions["step"][decisions[name]].tolist())
    } == blunders
    assert all(decisions["regret"][steps].min() > 0 for steps in blunders.values())
    assert decisions["exact"].all()


def test_letting_the_last_step_pass_on_the_gold_is_a_blunder():
    world = World([(3, 3)], (3, 1), (1, 1), 3)
    decisions = graded("", Rules(size=3, pits=1, max_steps=6), world)
    assert decisions["gold_left"].tolist() == [False] * 5 + [True]


def test_regret_agrees_with_brute_force():
    rules, letters = Rules(size=3, pits=1, max_steps=6), "LSFRNF"
    world = World([(3, 3)], (3, 1), (2, 3), 3)
    game, naive, expected = Game(world, rules), NaiveFilter(rules), []
    brute_force = BruteForce(rules)
    naive.observe(game.percept)
    for action in (Action(LETTERS.index(letter)) for letter in letters):
        values = brute_force.action_values(naive, rules.max_steps - game.steps)
        expected.append(max(values.values()) - values[action])
        naive.update(action, game.step(action))
    assert graded(letters, rules, world)["regret"].tolist() == pytest.approx(expected, abs=0.05)
    assert max(expected) > 50


def test_the_optimum_has_no_regret_and_other_play_falls_short_by_its_regret():
    rules = Rules(size=3, pits=1, max_steps=20)
    assert grade(run_trials("uba", rules, trials=100, seed=1))["regret"].max() == 0
    assert grade(run_trials("uba", Rules.classic(3), trials=40, seed=1))["regret"].max() == 0
    table = run_trials("random", rules, trials=200, seed=1)
    whole = table["score"] + grade(table).groupby("trial")["regret"].sum()
    assert whole.mean() == pytest.approx(expected_score("uba", rules).mean, abs=3 * whole.sem())


@pytest.mark.slow  # it solves the whole game
@pytest.mark.parametrize("rules", [Rules(), Rules.classic()], ids=str)
def test_the_optimum_has_no_regret_on_the_usual_board(rules):
    assert grade(run_trials("uba", rules, trials=100, seed=1))["regret"].max() == 0


@pytest.mark.parametrize(
    "rules",
    [Rules(fp=0.8, size=3), Rules.classic(5, max_steps=30), Rules(size=3, random_start=True)],
    ids=str,
)
def test_other_regrets_are_labelled_estimates(rules):
    assert not grade(run_trials("mra", rules, trials=3, seed=1))["exact"].any()


@pytest.mark.parametrize("rules", [Rules(0.6, 3, 1, 30), Rules.classic(3, 0.8), Rules(size=5)], ids=str)
def test_uba_has_no_regret_where_its_play_is_not_optimal(rules):
    decisions = grade(run_trials("uba", rules, trials=8, seed=1))
    assert len(decisions) > 30 and not decisions["regret"].any()


def test_estimated_regrets_add_up_to_the_gap_to_uba(empty_folder, capsys):
    rules = Rules(0.7, (3, 2), 1, 8)
    assert (
        run_main(
            [
                "--agent",
                "mra",
                "--fp",
                "0.7",
                "-d",
                "3x2",
                "--pits",
                "1",
                "-s",
                "8",
                "-t",
                "1500",
                "--seed",
                "1",
                "--out",
                "r.csv",
            ]
        )
        == 0
    )
    capsys.readouterr()
    assert main(["grade", "r.csv", "--json"]) == 0
    (report,) = json.loads(capsys.readouterr().out)
    gap = expected_score("uba", rules).mean - expected_score("mra", rules).mean
    assert (
        report["regret"] == pytest.approx(gap, abs=3 * report["regret_se"]) and gap > 5 * report["regret_se"]
    )
    assert report["worst"] and all(worst["regret"] > 2 * worst["regret_se"] for worst in report["worst"])


def test_the_command_sums_up_and_shows_the_worst_with_its_belief(server, empty_folder, capsys):
    TEXTBOOK.write("cave.txt")
    forecasts = [{"x": 2, "y": 2, "pit": 1, "wumpus": 0.5}]
    server.script = [act("GO_FORWARD"), act("GO_FORWARD", forecasts=forecasts)]
    assert (
        run_main(["--agent", "lba,mra", "--rules", "classic", "--world", "cave.txt", "--out", "r.csv"]) == 0
    )
    capsys.readouterr()
    assert main(["grade", "r.csv", "--agent", "lba", "--json"]) == 0
    (report,) = json.loads(capsys.readouterr().out)
    assert (report["forecasts"], report["brier"]) == (2, pytest.approx(((4 / 9) ** 2 + 0.5**2) / 2))
    assert (report["worst"][0]["step"], report["worst"][0]["action"]) == (1, "GO_FORWARD")
    assert main(["grade", "r.csv"]) == 0
    printed = capsys.readouterr().out
    assert "lba at fp 1, trial 0, after 1 steps" in printed and "| A OK B | P?" in printed
    assert main(["grade", "r.csv", "--fp", "0.5"]) == 2
    assert "lba at fp 1, mra at fp 1" in capsys.readouterr().err
