"""What several agents share. The scores here guard against regressions; the docs have the precise ones."""

import gc
import tracemalloc

import numpy as np
import pytest
from cachetools import LRUCache

from experiments import run_trials, trial_game
from planners import make_agent
from wumpus import Percept, Rules


@pytest.mark.parametrize(
    ("name", "fp", "trials", "target"),
    [
        ("sra", 1, 100_000, 175),
        ("sra", 0.8, 100_000, 160),
        ("sra", 1 / 3, 100_000, 160),
        ("mra", 1, 50_000, 575),
        pytest.param("pomcp", 1, 500, 530, marks=pytest.mark.slowest),
        ("pomcp", 0.8, 500, 300),
    ],
)
@pytest.mark.slow
def test_scores_are_not_below_their_targets(name, fp, trials, target):
    scores = run_trials(name, Rules(fp=fp), trials, seed=12)["score"]
    assert scores.mean() > target - 2 * scores.sem()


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


@pytest.mark.parametrize(
    ("name", "options"),
    [("mra", {}), ("uba", {}), ("rla", {}), ("pomcp", {"seconds": 60, "simulations": 20_000})],
)
def test_an_agent_for_each_start_takes_no_more_memory_than_a_few(name, options):
    """Where the start is drawn and then told, a run keeps an agent for each one."""
    agents = []

    def bytes_after_playing(starts):
        for start in starts:
            agent = make_agent(name, Rules.named("hcmus", size=4, start=start), **options)
            agent.process(Percept())
            agents.append(agent)
        return tracemalloc.get_traced_memory()[0]

    squares = Rules().board.squares
    bytes_after_playing(squares[:1])  # compile without tracing, which is slow
    tracemalloc.start()
    try:
        with_a_few = bytes_after_playing(squares[1:8])
        with_all = bytes_after_playing(squares[8:])
    finally:
        tracemalloc.stop()
    assert with_all - with_a_few < 2_000_000


def test_only_the_last_few_expectimax_agents_keep_their_values():
    def n_caches():
        gc.collect()
        return sum(type(thing) is LRUCache and len(thing) > 0 for thing in gc.get_objects())

    agents = [make_agent("expectimax", Rules(size=3), depth=2) for _ in range(20)]
    before = n_caches()
    for agent in agents:
        agent.process(Percept())
    assert n_caches() - before < 10
