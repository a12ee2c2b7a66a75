"""The limit on a mixture's size, and the approximation beyond it."""

from collections import Counter

import numpy as np
import pytest

from belief import BeliefTooLarge, ParticleBelief, WumpusBelief
from belief.batch import BeliefBatch
from experiments import run_trials, trial_game
from planners import BeliefAgent, make_agent
from tests.histories import follow, random_history
from tests.naive_belief import NaiveBelief
from tests.random_rules import several_rules
from wumpus import Action, Heading, Model, Rules, World
from wumpus.state import Things
from wumpus.terms import percept_code

SLIPPERY = Rules.classic(7, fp=0.5, pit_probability=0.05)


def test_past_its_budget_a_belief_refuses_and_stays_as_it_was():
    belief = WumpusBelief(SLIPPERY, max_parts=20)
    with pytest.raises(BeliefTooLarge, match=r"budget is 20.*approximate=True"):
        follow(*random_history(SLIPPERY, 0, 40), belief)
    assert belief.n_parts <= 20
    assert belief.dropped_mass == 0
    assert "approximate" not in f"{belief} {belief!r} {belief.explain((2, 2))}"


def test_an_approximation_keeps_the_heaviest_and_reports_what_it_merged():
    first, history = random_history(SLIPPERY, 0, 40)
    exact, rough = WumpusBelief(SLIPPERY), WumpusBelief(SLIPPERY, max_parts=20, approximate=True)
    follow(first, [], exact, rough)
    for step in history:
        exact.update(*step), rough.update(*step)
        if exact.n_parts > 20:
            break
        assert rough.is_exact and rough.dropped_mass == 0
    assert rough.n_parts == 20 and not rough.is_exact
    kept = {tuple(knowledge) for _, *knowledge in rough.components.tolist()}
    weights = {tuple(knowledge): weight for weight, *knowledge in exact.components.tolist()}
    assert kept >= set(sorted(weights, key=weights.get)[-8:])
    assert 0 < sum(weights[lost] for lost in weights.keys() - kept) <= rough.dropped_mass + 1e-12
    assert 0 < abs(rough.grid("agent") - exact.grid("agent")).max() <= rough.dropped_mass < 0.5
    assert all("approximate" in text for text in (str(rough), repr(rough), rough.explain((2, 2))))


def state_of(world, game, like):
    """A naive game as a State. What the agent knows, such as the steps, is taken from the state `like`."""
    things = Things(*map(frozenset, (game.live, game.dead, game.golds)), game.held)
    size = like.size and world.size
    pose = {"start": world.start, "square": game.square, "heading": Heading(game.heading), "size": size}
    return like._replace(pits=frozenset(game.pits), things=things, **pose)


def assert_rules_nothing_out(rules, seed, steps):
    first, history = random_history(rules, seed, steps)
    rough, naive = WumpusBelief(rules, max_parts=1 + seed % 3, approximate=True), NaiveBelief(rules)
    rng = np.random.default_rng(seed)
    follow(first, [], rough, naive)
    for step in history:
        rough.update(*step), naive.update(*step)
        drawn = rough.sample_states(1, rng)[0]
        assert rough.p_state(drawn) > 0
        for i in rng.integers(len(naive.entries), size=2):  # the unlikely as often as the likely
            assert rough.p_state(state_of(*naive.entries[i][:2], drawn)) > 0
        for what, grid in naive.grids().items():
            assert (rough.grid(what)[grid > 1e-12] > 0).all() and (
                rough.grid(what)[grid < 1 - 1e-12] < 1
            ).all()
        world = rough.sample(1, rng)[0].world
        assert rules.golds in (None, len(world.golds)) and rules.wumpuses in (None, len(world.wumpuses))
    return rough


@pytest.mark.parametrize("seed", range(40))
def test_a_belief_that_merges_rules_out_no_state_under_any_rules(seed):
    noise = 0.1 if seed % 4 == 0 else 0
    rules = several_rules(seed, max_worlds=400, max_steps=20, fp=0.4).replace(sensor_noise=noise)
    assert_rules_nothing_out(rules, seed, steps=14)


HARD_TO_MERGE = [
    {"wumpuses": 3, "arrows": 3, "golds": 0},
    {"wumpuses": 3, "arrows": 3, "golds": 0, "stench_outlives_wumpus": False},
    {"wumpus_probability": 0.4, "arrows": "unlimited", "golds": 0},
    {"wumpuses": 0, "golds": 2, "random_start": True},
    {"wumpuses": 0, "gold_probability": 1},
    {"apart": ["wumpus-gold"]},
    {"walls": [((2, 1), (2, 2))], "random_start": True},
]


@pytest.mark.parametrize("settings", HARD_TO_MERGE, ids=str)
def test_nor_does_it_where_kills_golds_and_the_start_are_forgotten(settings):
    rules = Rules.classic((3, 2), fp=0.4, pits=0, max_steps=30, may_leave_without_gold=True).replace(
        **settings
    )
    beliefs = [assert_rules_nothing_out(rules, seed, steps=20) for seed in (1, 3, 7, 9)]
    assert not all(belief.is_exact for belief in beliefs)


def test_what_is_forgotten_is_drawn_as_often_as_p_state_says():
    rules = Rules.classic((3, 2), fp=0.4, pits=0, golds=0, wumpuses=2, arrows=2, random_start=True)
    belief = WumpusBelief(rules, max_parts=1, approximate=True)
    follow(*random_history(rules, 27, 12), belief)
    assert belief.components["forgot_start"].any() and belief.components["n_forgotten_dead"].any()
    n = 40_000
    for state, count in Counter(belief.sample_states(n, 0)).most_common()[::5]:
        assert abs(count - n * belief.p_state(state)) < 5 * count**0.5 + 3
    with pytest.raises(BeliefTooLarge, match="forgotten"):
        belief.entropy()


def test_an_agent_on_a_large_slippery_board_never_rules_out_the_truth():
    rules = Rules(fp=1 / 3, size=8, max_steps=200)
    model, agent, rng = Model(rules), make_agent("mra", rules), np.random.default_rng(0)
    n_approximate = 0
    for _ in range(6):
        agent.reset()
        state = model.start(World.random(rules, rng))
        while not state.outcome:
            action = agent.process(model.observation(state))
            if state.steps % 10 == 0:
                assert agent.belief.p_state(state) > 0 and agent.belief.n_parts <= agent.belief.max_parts
            state = model.step(state, action, rng)[0]
        n_approximate += not agent.belief_exact
    assert n_approximate >= 2


@pytest.mark.parametrize("game", ["standard", "classic"])
@pytest.mark.parametrize("random_start", [False, True])
def test_a_batch_merges_as_a_single_belief_does(game, random_start):
    rules = Rules(0.5, 4, 1, 40, random_start, game=game)
    for seed in range(1, 5):
        first, history = random_history(rules, seed)
        belief = WumpusBelief(rules, max_parts=2, approximate=True)
        batch = BeliefBatch(belief.copy(), 1)
        follow(first, history, belief)
        for action, percept in [(Action.NO_OP, first), *history]:
            batch.update(*np.array([[0], [action], [percept_code(percept)]]))
        assert batch.components.tolist() == belief.components.tolist()
        assert batch.approximate.tolist() == [not belief.is_exact]
    assert not belief.is_exact


def test_an_unknown_fp_keeps_every_candidate_that_is_possible():
    rules = Rules(fp=None, size=5, pits=1)
    exact, rough = WumpusBelief(rules), WumpusBelief(rules, max_parts=1, approximate=True)
    follow(*random_history(rules.replace(fp=0.8), 2, 25), exact, rough)
    assert all(rough.fp_posterior[fp] > 0 for fp, p in exact.fp_posterior.items() if p)
    assert not rough.is_exact


def test_a_prior_that_is_too_large_blames_only_what_the_rules_leave_open():
    rules = Rules(size=None, sizes="2..16", hide_size=True, random_start=True)
    with pytest.raises(
        BeliefTooLarge, match="for 225 boards x 1,024 starts; give fewer sizes or a known start,"
    ):
        WumpusBelief(rules)


def test_each_row_says_whether_its_belief_stayed_exact():
    rules = Rules(fp=0.5, size=5, pits=1, max_steps=25)
    in_lockstep = run_trials("mra", rules, 12, seed=1)["belief_exact"]
    agent = make_agent("mra", rules)
    expected = []
    for trial in range(12):
        game = trial_game(rules, 1, trial)
        agent.reset()
        while game.outcome is None:
            game.step(agent.process(game.percept))
        expected.append(agent.belief.dropped_mass == 0)
    assert in_lockstep.tolist() == expected and len(set(expected)) == 2

    def column(make):
        return run_trials(make, rules, 12, seed=1, workers=1)["belief_exact"].tolist()

    class Waiting:
        def plan(self, belief):
            return "no_op"

    assert column(lambda rules: make_agent("mra", rules)) == expected
    assert set(column(lambda rules: BeliefAgent(rules, Waiting()))) == {True}
    assert set(column(lambda rules: BeliefAgent(rules, Waiting(), ParticleBelief(rules, 50)))) == {False}
    assert run_trials("sra", rules, 2)["belief_exact"].isna().all()
