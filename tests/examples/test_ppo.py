import re
from importlib.util import find_spec

import pytest

from experiments import grade, run_trials
from planners import PolicyAgent
from tests.optional import needed
from wumpus import Rules


@pytest.mark.slowest  # it trains
def test_a_short_training_beats_chance_and_a_model_can_be_graded(capsys):
    needed(find_spec("stable_baselines3"), 'pip install ".[rl]"')
    from examples import ppo

    ppo.main(["--steps", "40000", "--trials", "200", "--size", "3"])
    scores = [float(score) for score in re.findall(r"PPO on \w+: (\S+)", capsys.readouterr().out)]
    chance = run_trials("random", Rules(size=3), 200, 2)["score"]
    assert len(scores) == 2 and min(scores) > chance.mean() + 3 * chance.sem()

    model = ppo.train(Rules(size=3), "percept", 1, seed=1)
    table = run_trials(lambda rules: PolicyAgent(rules, model), Rules(size=3), 3, 1)
    assert len(grade(table)) == table["steps"].sum()
