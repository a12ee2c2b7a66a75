"""pomcp."""

from collections import Counter

import numpy as np
import pytest
from scipy import stats

from belief import WumpusBelief
from planners import make_agent
from planners.expectimax.reference import Expectimax
from planners.pomcp.particle import draw_from, particle_dtype
from planners.pomcp.tree import ROOT
from tests.histories import follow, random_history
from tests.oracle import BruteForce, NaiveFilter
from wumpus import Percept, Rules


def test_pomcp_draws_its_root_states_from_the_exact_belief():
    rules = Rules(fp=0.5, size=(4, 3))
    belief, naive = WumpusBelief(rules), NaiveFilter(rules)
    follow(*random_history(rules, 2, steps=5), belief, naive)
    expected = Counter()
    for ((pits, wumpus, _), square), chance in naive.possibilities().items():
        wumpus_square, *holes, here = (4 * y + x - 5 for x, y in (wumpus, *pits, square))
        expected[sum(1 << hole for hole in holes), naive.states.alive[0] << wumpus_square, here] += chance
    particle, drawn = np.zeros(1, particle_dtype(np.dtype(np.int64)))[0], Counter()
    for _ in range(20_000):
        draw_from(particle, belief.components, belief.components["weight"].cumsum(), belief.model, 10)
        drawn[particle["pits"], particle["wumpuses"], particle["square"]] += 1
    assert drawn.keys() <= expected.keys()
    assert (
        stats.chisquare([drawn[key] for key in expected], [20_000 * p for p in expected.values()]).pvalue
        > 0.001
    )


@pytest.mark.parametrize("fp", [1, 0.7])
def test_pomcp_converges_on_the_optimum_of_a_tiny_game(fp):
    rules = Rules(fp=fp, size=(3, 2), pits=1, max_steps=5)
    agent, naive = make_agent("pomcp", rules, seed=0, simulations=400_000, discount=1), NaiveFilter(rules)
    agent.process(Percept())
    naive.observe(Percept())
    assert agent.action_values() == pytest.approx(BruteForce(rules).action_values(naive, 5), abs=15)


@pytest.mark.parametrize("settings", [{"sensor_noise": 0.2}, {"wumpus_moves": 0.5}], ids=str)
def test_its_general_simulations_converge_too(settings):
    rules = Rules(size=(3, 2), pits=1, max_steps=4, **settings)
    agent = make_agent("pomcp", rules, seed=0, simulations=400_000, discount=1)
    belief = agent.prior.copy()
    belief.observe(Percept())
    root = agent.planner.search(belief).nodes[ROOT]
    optimum = max(Expectimax(4).action_values(belief).values())
    assert root["values"][root["visits"].argmax()] == pytest.approx(optimum, abs=20)
