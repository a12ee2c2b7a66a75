from dataclasses import replace

import pandas as pd
import pytest

from experiments import run_trials, trial_game
from planners import make_agent
from tests.oracle import NaiveFilter
from wumpus import Action, Rules

CANDIDATES = [1, 0.8, 1 / 3]
SMALL = Rules(size=3, pits=1, max_steps=30)


@pytest.mark.slow
def test_the_score_on_the_even_mix_is_not_below_its_target():
    scores = pd.concat(
        [run_trials("rla", Rules(fp=fp), 5000, seed=13 + i)["score"] for i, fp in enumerate(CANDIDATES)]
    )
    assert scores.mean() > 350 - 2 * scores.sem()


def test_it_explores_then_exploits_and_reopens_by_the_exact_likelihood():
    agent, overturned = make_agent("rla", SMALL, confidence=0.5), 0
    for trial in range(60):
        rules = replace(SMALL, fp=CANDIDATES[trial % 3])
        game, naive, action, settled = (
            trial_game(rules, 0, trial),
            NaiveFilter(rules, CANDIDATES),
            Action.NO_OP,
            None,
        )
        agent.reset()
        assert (agent.fp_estimate, agent.estimate_step) == (None, None)
        while game.outcome is None:
            naive.update(action, game.percept)
            action = agent.process(game.percept)
            posterior = naive.fp_posterior()
            likeliest = (
                CANDIDATES[posterior.argmax()] if sum(posterior > posterior.max() - 1e-9) == 1 else None
            )
            if settled and settled[0] != likeliest:
                settled, overturned = None, overturned + 1
            if not settled and likeliest is not None and posterior.max() >= 0.5 - 1e-9:
                settled = likeliest, game.steps
            assert (agent.fp_estimate, agent.estimate_step) == (likeliest, settled and settled[1])
            if action == Action.NO_OP:
                break
            game.step(action)
    assert overturned


def test_it_never_sees_the_true_fp():
    agent = make_agent("rla", replace(SMALL, fp=0.8))
    assert agent.rules.fp is None
    assert agent.belief.fp_posterior == pytest.approx(dict.fromkeys(CANDIDATES, 1 / 3))


def test_with_one_candidate_it_is_uba():
    rules = replace(SMALL, fp=0.8)
    learner, planner = (
        run_trials("rla", rules, 300, seed=1, candidates=0.8),
        run_trials("uba", rules, 300, seed=1),
    )
    # Rounding can break a tie between mirror-image moves either way.
    assert (learner["actions"] == planner["actions"]).mean() > 0.8


@pytest.mark.parametrize(
    ("candidates", "fp"), [([1], 0.5), ("0, 1", 0.5), ([0], 1), (CANDIDATES, 0), ([0.9], 0.1)]
)
def test_a_true_fp_outside_the_candidates_does_not_crash_it(candidates, fp):
    table = run_trials("rla", replace(SMALL, fp=fp), 500, seed=1, candidates=candidates)
    assert (table["outcome"] == "gold").mean() > 0.2
    assert fp not in set(table["fp_estimate"])
