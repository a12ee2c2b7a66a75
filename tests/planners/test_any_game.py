"""The agents away from the standard 4x4 game."""

import copy
from dataclasses import replace

import pytest

from belief import WumpusBelief
from experiments import compare, expected_score, run_trials, trial_game
from planners import make_agent
from planners.expectimax.general.planner import GeneralPlanner
from planners.registry import AGENTS
from tests.histories import follow, random_history
from tests.optional import need_pomdp_py
from tests.oracle import FAR, all_worlds
from tests.searches import use_tables_after_any_random_start
from wumpus import Action, Game, Percept, Rules, World

BELIEVERS = ["mra", "uba", "pomcp", "rla"]
QUICK = {"pomcp": {"simulations": 150}, "pomdp-py": {"simulations": 20}}


def here(name, **options):
    """The agent as a user's would play: one game at a time, in this process."""
    return lambda rules: make_agent(name, rules, 0, **QUICK.get(name, {}), **options)


def test_uba_plays_the_known_optimum_over_all_classic_3x3_worlds():
    pits, wumpus, gold, _, _, chances = all_worlds(3, 3, None, False, 0.2, True)
    worlds = [
        World(set(map(tuple, holes)) - {FAR}, *map(tuple, things), 3)
        for holes, *things in zip(pits.tolist(), wumpus.tolist(), gold.tolist(), strict=True)
    ]
    table = run_trials("uba", Rules.classic(), seed=0, worlds=worlds)
    assert table["score"] @ chances == pytest.approx(434.564, abs=0.005)  # ties on the way home move it


def score_from(agent, percept):
    """Over every percept that can follow, with the costs stated afresh."""
    action = agent.process(percept)
    belief, total = agent.belief, 0.0
    if action == Action.CLIMB:
        assert belief.p_agent((1, 1)) == 1
        return 999 if belief.has_gold else -1
    for successor, chance in belief.percept_probabilities(action).items():
        twin = copy.copy(agent)
        twin._belief, twin.planner = agent.belief, copy.copy(agent.planner)
        twin.planner.memory = agent.planner.memory.copy()
        total += chance * score_from(twin, successor)
    return total - 1 - 10 * (action == Action.SHOOT) - 1000 * belief.p_death(action)


@pytest.mark.slow
def test_uba_plays_the_known_optimum_of_the_classic_4x4_game():
    rules = Rules.classic()
    firsts = WumpusBelief(rules).percept_probabilities(Action.NO_OP)
    played = sum(chance * score_from(make_agent("uba", rules), first) for first, chance in firsts.items())
    promised = make_agent("uba").action_values(WumpusBelief(rules))[Action.NO_OP] + 1
    assert played == pytest.approx(345.673, abs=0.001)
    assert promised == pytest.approx(played, abs=0.01)


@pytest.mark.parametrize(
    ("rules", "trials"),
    [
        (Rules(size=6), 500),
        (Rules.classic(4, 0.8), 1500),
        (Rules.classic(random_start=True), 500),
        (Rules(0.8, 3, 1, random_start=True), 3000),
        (Rules(size=5, rewards={"death": -100}).replace(wumpuses=2, arrows=2), 1000),
        (Rules.named("toronto"), 6000),
    ],
    ids=str,
)
@pytest.mark.slow
def test_uba_beats_mra(rules, trials):
    gain = compare(*(run_trials(name, rules, trials, seed=99) for name in ("uba", "mra"))).iloc[0]
    assert gain["difference"] > 2 * gain["se"]


def test_a_game_is_played_alike_however_it_is_written():
    plain = Rules(0.8, (3, 2), pits=0, max_steps=12)
    others = Rules(0.8, (3, 2), pit_probability=0, max_steps=12), plain.replace(arrow_range=2)
    scores = [expected_score("uba", rules).mean for rules in (plain, *others)]
    assert scores == pytest.approx([scores[0]] * 3)
    assert scores[0] >= 809.5


def test_under_slip_uba_walks_back_to_a_stench_to_shoot():
    game = Game(World([(1, 3), (3, 2)], (3, 1), (5, 1), (5, 3)), Rules(1, (5, 3), pit_probability=0.2))
    belief = WumpusBelief(replace(game.rules, fp=0.999))
    route = ["go_forward", "turn_left", "turn_left", "go_forward", "turn_right", "go_forward"]
    follow(game.percept, [(action, game.step(action)) for action in route], belief)
    assert not game.percept.stench
    planner = make_agent("uba", belief.rules).planner
    while (action := planner.plan(belief)) not in (Action.SHOOT, Action.NO_OP):
        belief.update(action, game.step(action))
    assert action == Action.SHOOT and game.percept.stench


@pytest.mark.parametrize("name", [name for name in AGENTS if name != "lba"])
@pytest.mark.parametrize(
    "rules",
    [
        Rules.classic(2, 0.0, 0.0, max_steps=60),
        Rules.classic((2, 7), pit_probability=1),
        Rules.classic(5, 0.8, pits=1, max_steps=80),
        Rules.classic((4, 3), 0.9, 0.1, max_steps=120, random_start=True),
        Rules.classic(max_steps=1),
        Rules(0.5, 6, pit_probability=0.05, max_steps=30),
        Rules(1, 3, 7, random_start=True),
        Rules.classic(16, 0.9, 0.02, max_steps=40),
    ],
    ids=str,
)
def test_every_agent_plays_every_game(name, rules):
    if name == "pomdp-py":
        need_pomdp_py()
    if name == "kba" and (rules.fp < 1 or rules.random_start):
        with pytest.raises(ValueError, match="needs to know the agent's square"):
            make_agent(name, rules)
        return
    table = run_trials(here(name), rules, 4, seed=2)
    assert table["steps"].between(1, rules.max_steps).all()
    if name not in QUICK:
        assert run_trials(name, rules, 4, seed=2)["actions"].tolist() == table["actions"].tolist()


@pytest.mark.parametrize("name", BELIEVERS)
@pytest.mark.parametrize(
    "rules",
    [
        Rules.classic((5, 4), pit_probability=0.1),
        Rules.classic(5, pit_probability=0.05, max_steps=25),
        Rules.classic(3, pit_probability=0.05, random_start=True),
        Rules.classic(5, 0.8, pit_probability=0),
    ],
    ids=str,
)
def test_the_gold_is_brought_home(name, rules):
    table = run_trials(here(name), rules, 40, seed=4)
    grabbed = table[table["actions"].str.contains("G")]
    assert len(grabbed) > 0
    assert "timeout" not in set(
        (table if rules.max_steps == 1000 else grabbed)["outcome"]
    )  # a short wait can pay
    assert (grabbed["outcome"] == "gold").mean() >= (1 if rules.fp == 1 and name != "rla" else 0.85)


@pytest.mark.parametrize("name", ["mra", "uba"])
def test_an_agent_that_cannot_place_itself_does_not_dither_to_the_step_limit(name):
    assert run_trials(name, Rules.classic(random_start=True), 600, seed=1)["steps"].max() < 200


@pytest.mark.parametrize("name", BELIEVERS)
def test_agents_recover_when_their_approximation_drops_the_truth(name, monkeypatch):
    monkeypatch.setattr("planners.base.MAX_COMPONENTS", 2)
    rules, recovered = Rules.classic(4, 0.6, pit_probability=0, max_steps=100), []
    agent = here(name)(rules)
    for trial in range(15):
        game = trial_game(rules, 1, trial)
        agent.reset()
        while game.outcome is None:
            game.step(agent.process(game.percept))
        recovered += [game.outcome] * (agent.belief.dropped_mass == 1)
    assert {"gold", "climbed"} & set(recovered)


@pytest.mark.parametrize("random_start", [False, True])
def test_the_table_search_takes_a_belief_that_has_recovered(random_start, monkeypatch):
    use_tables_after_any_random_start(monkeypatch)
    rules, recovered = Rules(0.5, 3, 1, 30, random_start), 0
    for seed in range(20):
        belief = WumpusBelief(rules, max_parts=1, approximate=True)
        first, steps = random_history(rules, seed, 12)
        belief.observe(first)
        for action, percept in steps:
            belief.update_or_recover(action, percept)
        assert all(-1100 < value <= 1000 for value in make_agent("uba", rules).action_values(belief).values())
        recovered += belief.dropped_mass == 1
    assert recovered >= 3


def test_action_values_on_the_way_home_are_exact():
    game = Game(World([(3, 1), (3, 3), (4, 4)], (1, 3), (2, 3)), Rules.classic())
    belief, agent = WumpusBelief(game.rules), make_agent("uba")
    route = ["go_forward", "turn_left", "go_forward", "go_forward"]
    follow(game.percept, [(action, game.step(action)) for action in route], belief)
    values = agent.action_values(belief)
    assert (values[Action.GRAB], values[Action.NO_OP]) == (999 - 7, 999 - 8)
    for action in "grab", "turn_left", "turn_left", "go_forward", "release", "go_forward":
        belief.update(action, game.step(action))
    assert max(agent.action_values(belief).values()) == 999 - 8


@pytest.mark.parametrize("name", ["uba", "pomcp"])
@pytest.mark.parametrize(
    "rules", [Rules.classic(5, 0.8), Rules(size=6), Rules.classic(3, random_start=True)], ids=str
)
def test_action_values_cover_any_belief(name, rules):
    agent = here(name)(Rules())
    for seed in range(4):
        belief = WumpusBelief(rules)
        follow(*random_history(rules, seed, 4 * seed), belief)
        values = agent.action_values(belief)
        assert list(values) == list(rules.actions)
        assert values[Action.GO_FORWARD] <= 1000 - 1999 * belief.p_death(Action.GO_FORWARD)
        assert all(-2100 < value <= 1000 for value in values.values())


def test_a_table_or_a_solution_that_would_be_too_large_is_done_without(monkeypatch):
    monkeypatch.setattr("planners.expectimax.table.relaxation.build_index.MAX_STATES", 10)
    monkeypatch.setattr("planners.expectimax.deterministic.transpositions.MAX_SLOTS", 64)
    for rules in Rules(size=(5, 2), pits=3), Rules.classic((5, 2), pit_probability=0.11):
        agent = make_agent("uba", rules)
        assert agent.process(Percept()) != Action.NO_OP
        assert isinstance(agent.planner.search, GeneralPlanner)
        assert not agent.planner.search.is_exact(agent.belief)


@pytest.mark.slow
def test_the_learner_learns_in_the_classic_game():
    rules = Rules.classic(4, pit_probability=0.05)
    for fp in 1, 1 / 3:
        estimates = run_trials("rla", replace(rules, fp=fp), 60, seed=3)["fp_estimate"].dropna()
        assert (estimates == fp).mean() > 0.6
