"""sra, mra, pomcp and random. The scores here guard against regressions; the docs have the precise ones."""

from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from belief import WumpusBelief
from experiments import expected_score, run_trials, trial_game
from planners import make_agent
from planners.pomcp.particle import draw_from, particle_dtype
from planners.pomcp.tree import ROOT
from tests.histories import follow, random_history
from tests.oracle import BruteForce, NaiveFilter
from wumpus import Action, Game, Percept, Rules, World
from wumpus.terms import PERCEPTS


@pytest.mark.parametrize(
    ("name", "fp", "trials", "target"),
    [
        ("sra", 1, 100_000, 175),
        ("sra", 0.8, 100_000, 160),
        ("sra", 1 / 3, 100_000, 160),
        ("mra", 1, 50_000, 575),
        ("pomcp", 1, 500, 530),
        ("pomcp", 0.8, 500, 300),
    ],
)
@pytest.mark.slow
def test_scores_are_not_below_their_targets(name, fp, trials, target):
    scores = run_trials(name, Rules(fp=fp), trials, seed=12)["score"]
    assert scores.mean() > target - 2 * scores.sem()


@pytest.mark.parametrize(("fp", "gain"), [(0.8, 130), (1 / 3, 10)])
@pytest.mark.slow
def test_mra_beats_sra_under_slip(fp, gain):
    mra, sra = (
        expected_score("mra", Rules(fp=fp), 3000, seed=12),
        run_trials("sra", Rules(fp=fp), 100_000, seed=12)["score"],
    )
    assert mra.mean - sra.mean() > gain + 2 * np.hypot(mra.se, sra.sem())


def test_sra_has_no_memory():
    """After any history, the same roll and the same percept give the same action."""
    one, other = make_agent("sra", seed=1), make_agent("sra", seed=1)
    rng = np.random.default_rng(0)
    for percept in PERCEPTS * 10:
        one.process(PERCEPTS[rng.integers(32)]), other.process(PERCEPTS[rng.integers(32)])
        assert one.process(percept) == other.process(percept)


def test_random_is_uniform_and_its_draws_follow_its_seed():
    agent = make_agent("random", seed=1)
    actions = [agent.process(Percept()) for _ in range(3000)]
    assert stats.chisquare([actions.count(action) for action in Rules().actions]).pvalue > 0.001
    twin = make_agent("random", seed=1)
    assert [twin.process(Percept()) for _ in range(20)] == actions[:20]
    twin.reset()
    assert [twin.process(Percept()) for _ in range(20)] != actions[:20]


def test_mra_says_which_rule_fired():
    agent, fired = make_agent("mra"), Counter()
    for seed in range(200):
        game = Game(World.random(Rules(), seed))
        agent.reset()
        while game.outcome is None:
            action = agent.process(game.percept)
            fired[agent.last_rule] += 1
            assert (agent.last_rule == "grab") == (action == Action.GRAB)
            assert (agent.last_rule == "stop") == (action == Action.NO_OP)
            assert agent.belief.p_death(action) == 0 or agent.last_rule == "take a worthwhile risk"
            game.step(action)
    assert set(fired) == {"grab", "explore a safe square", "shoot", "take a worthwhile risk", "stop"}


@pytest.mark.parametrize("name", ["sra", "mra", "pomcp", "random"])
@pytest.mark.parametrize(
    "rules",
    [
        Rules(0.9, 8, max_steps=12),
        Rules(1, (5, 3), random_start=True),
        Rules(0, 2, pits=0),
        Rules(max_steps=1),
    ],
    ids=str,
)
def test_agents_play_other_boards_also_untold_of_fp(name, rules):
    options = {"simulations": 200} if name == "pomcp" else {}
    told_fps = set()

    def build(told):
        told_fps.add(told.fp)
        return make_agent(name, told, **options)

    table = run_trials(build, rules, 60, seed=0, hide_fp=True)
    assert told_fps == {None}
    golds_underfoot = [trial_game(rules, 0, trial).percept.glitter for trial in range(60)]
    assert any(golds_underfoot) or rules.size == 8
    if name == "random":
        assert len(set(table["actions"].str[:1])) == len(rules.actions)
        return
    assert (table["score"][golds_underfoot] == 1000).all()
    if name != "sra":  # one that keeps a belief takes only risks that pay
        assert table["score"].mean() >= 1000 * np.mean(golds_underfoot)
        assert rules.max_steps == 1 or (table["outcome"] == "gold").sum() > sum(golds_underfoot)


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
        stats.chisquare([drawn[each] for each in expected], [20_000 * p for p in expected.values()]).pvalue
        > 0.001
    )


@pytest.mark.parametrize("fp", [1, 0.7])
def test_pomcp_converges_on_the_optimum_of_a_tiny_game(fp):
    rules = Rules(fp=fp, size=(3, 2), pits=1, max_steps=5)
    agent, naive = make_agent("pomcp", rules, seed=0, simulations=400_000, discount=1), NaiveFilter(rules)
    agent.process(Percept())
    naive.observe(Percept())
    assert agent.action_values() == pytest.approx(BruteForce(rules).action_values(naive, 5), abs=15)


def test_pomcps_budget_is_simulations_or_seconds(monkeypatch):
    def simulations_run(**budget):
        agent = make_agent("pomcp", **budget)
        agent.process(Percept())
        return agent.planner._tree.nodes[ROOT]["n_visits"]

    assert simulations_run(simulations=777) == 777
    ticks = iter(range(100))
    monkeypatch.setattr("planners.pomcp.planner.time", SimpleNamespace(perf_counter=lambda: next(ticks)))
    assert simulations_run(seconds=3.5) == 4 * 250
