import random
import re
import sys
from collections import Counter
from importlib import import_module

import numpy as np
import pytest

from belief import WumpusBelief
from experiments import run_trials, trial_game
from experiments.cli import main
from planners import make_agent
from tests.histories import random_history
from tests.optional import need_pomdp_py
from wumpus import Action, Game, Model, Percept, Rules, Slip, World


@pytest.fixture
def theirs():
    need_pomdp_py()
    return import_module("pomdp_py")


@pytest.fixture
def ours(theirs):
    return import_module("planners.pomdp")


def test_transitions_and_rewards_agree_with_the_game(ours):
    rules, world = Rules(fp=0.6), World([(2, 1), (3, 3)], (4, 4), (2, 3))
    transitions, rewards, senses = (
        ours.TransitionModel(rules, 0),
        ours.RewardModel(rules),
        ours.ObservationModel(rules),
    )
    state, forward = ours.State(Model(rules).start(world)), ours.Action("go_forward")
    drawn = Counter(transitions.sample(state, forward) for _ in range(5000))
    for slip, chance in zip(Slip, (0.6, 0.2, 0.2), strict=True):
        game = Game(world, rules)
        game.step("go_forward", slip)
        (after,) = [drawn_state for drawn_state in drawn if drawn_state.value.square == game.square]
        assert transitions.probability(after, state, forward) == pytest.approx(chance)
        assert drawn[after] / 5000 == pytest.approx(chance, abs=0.03)
        assert rewards.sample(state, forward, after) == game.score
        assert senses.sample(after, forward) == ours.Observation(None if game.outcome else game.percept)
        if game.outcome:
            assert transitions.sample(after, forward) == after and rewards.sample(after, forward, after) == 0


def test_noisy_observations_are_drawn_as_often_as_they_are_likely(ours):
    rules = Rules(sensor_noise={"breeze": 0.2, "glitter": 0.1})
    senses = ours.ObservationModel(rules, 0)
    state = ours.State(Model(rules).start(World([(2, 1), (3, 3)], (4, 4), (2, 3))))
    drawn = Counter(senses.sample(state, "no_op") for _ in range(5000))
    for breeze, glitter, chance in (1, 0, 0.72), (0, 0, 0.18), (1, 1, 0.08), (0, 1, 0.02):
        observation = ours.Observation(Percept(breeze=bool(breeze), glitter=bool(glitter)))
        assert senses.probability(observation, state, "no_op") == pytest.approx(chance)
        assert drawn[observation] / 5000 == pytest.approx(chance, abs=0.02)


def test_under_noise_the_policy_model_gives_nothing_of_a_state_away(ours):
    rules = Rules(size=2, pits=1, sensor_noise={"stench": 0.1, "glitter": 0.1})
    offers = set()
    for state in Model(rules).initial():
        policy = ours.PolicyModel(rules, 0)
        offers.add((*policy.get_all_actions(ours.State(state)), policy.rollout(ours.State(state))))
    assert len(offers) == 1


@pytest.mark.parametrize("seed", range(4))
def test_a_problem_with_all_three_rules_keeps_the_true_state_possible(ours, seed):
    rules = Rules(0.8, 3, 1, 8, walls="1,1-2,1", sensor_noise={"breeze": 0.3, "bump": 0.3}, wumpus_moves=0.5)
    problem, planner = ours.Problem(rules, seed=seed), ours.Planner()
    agent, env = problem.agent, problem.env
    while not env.state.value.outcome:
        assert agent.belief[env.state] > 0
        action = planner.plan(agent)
        env.state_transition(action, execute=True)
        planner.update(agent, action, env.provide_observation(agent.observation_model, action))


@pytest.mark.parametrize("rules", [Rules(0.7, (3, 2), 1), Rules.classic(2, 0.6)], ids=str)
def test_its_histogram_update_agrees_with_our_belief(theirs, ours, rules):
    model, transitions, senses = Model(rules), ours.TransitionModel(rules), ours.ObservationModel(rules)
    for seed in range(8):
        first, history = random_history(rules, seed, steps=7)
        fitting = {ours.State(s): p for s, p in model.initial().items() if model.observation(s) == first}
        histogram, start = theirs.Histogram(fitting), WumpusBelief(rules)
        start.observe(first)
        belief = ours.Belief(start, seed)
        for action, percept in history:
            step = ours.Action(action), ours.Observation(percept)
            reachable = {
                after for state in histogram for after in transitions.get_distribution(state, step[0])
            }
            histogram = theirs.update_histogram_belief(
                histogram, *step, senses, transitions, next_state_space=reachable
            )
            belief = belief.updated(*step)
            assert {s: belief[s] for s in reachable} == pytest.approx({s: histogram[s] for s in reachable})
            histogram = theirs.Histogram({s: histogram[s] for s in reachable if histogram[s]})
        drawn = Counter(belief.random() for _ in range(3000))
        assert max(abs(count / 3000 - belief[state]) for state, count in drawn.items()) < 0.04
        assert all(belief[state] > 0 for state in drawn)


@pytest.mark.parametrize("rules", [Rules(0.8, size=3, pits=1), Rules.classic(3)], ids=str)
def test_our_planner_in_its_loop_plays_as_uba(theirs, ours, rules):
    planner, uba = ours.Planner(), make_agent("uba", rules)
    assert isinstance(planner, theirs.Planner)
    for seed in range(10):
        problem = ours.Problem(rules, seed=seed)
        agent, env = problem.agent, problem.env
        observation = env.provide_observation(agent.observation_model, None)
        uba.reset()
        while not env.state.value.outcome:
            action = planner.plan(agent)
            assert action.value == uba.process(observation.value)
            env.state_transition(action, execute=True)
            observation = env.provide_observation(agent.observation_model, action)
            agent.update_history(action, observation)
            planner.update(agent, action, observation)


def test_our_planner_takes_a_belief_of_known_worlds(ours):
    world = World(pits=[(1, 2), (3, 3)], wumpus=(3, 1), gold=(2, 1), size=3)
    problem = ours.Problem(Rules(size=3), world, seed=0)
    planner = ours.Planner()
    assert planner.plan(problem.agent).value == Action.NO_OP  # in a breeze, either way may be a pit
    known = WumpusBelief.from_worlds([world])
    known.observe(Percept(breeze=True))
    problem.agent.set_belief(ours.Belief(known))
    assert planner.plan(problem.agent).value == Action.GO_FORWARD


@pytest.mark.parametrize("planner", ["pouct", "pomcp"])
@pytest.mark.slow
def test_its_planners_play_whole_games_well_and_repeatably(theirs, planner):
    rules, options = Rules(fp=0.8, size=3, pits=1), {"planner": planner, "simulations": 150}
    table = run_trials("pomdp-py", rules, 40, seed=1, workers=2, **options)
    gain = table["score"] - run_trials("random", rules, 40, seed=1)["score"]
    assert gain.mean() > 3 * gain.sem()
    assert table.head(6).equals(run_trials("pomdp-py", rules, 6, seed=1, workers=1, **options))


@pytest.mark.parametrize("planner", ["pouct", "pomcp"])
def test_it_neither_prints_nor_rolls_the_global_dice(theirs, planner, capsys):
    rules, before = Rules.classic(3, max_steps=20), random.getstate()
    agent = make_agent("pomdp-py", rules, planner=planner, simulations=50)
    for trial in range(5):
        game = trial_game(rules, 0, trial)
        agent.reset(np.random.default_rng(trial))
        while game.outcome is None:
            percept = game.percept
            game.step(action := agent.process(percept))
            assert (action == Action.GRAB) == percept.glitter
    assert random.getstate() == before and capsys.readouterr() == ("", "")


def test_without_the_extra_it_says_how_to_install_it(monkeypatch, empty_folder, capsys):
    for name in [name for name in sys.modules if name.startswith("planners.pomdp.") and "agent" not in name]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "pomdp_py", None)
    assert main(["run", "--agent", "pomdp-py"]) == 2
    assert 'pip install ".[pomdp-py]"' in capsys.readouterr().err


GOLD_AHEAD = World([(2, 2)], (1, 2), (2, 1), size=2)
GOLD_HERE = World([(2, 2)], (1, 2), (1, 1), size=2)


def test_its_rollout_planner_gets_the_value_of_our_rollouts(theirs, ours):
    agent = ours.Problem(Rules(size=2, pits=1), GOLD_HERE, seed=0).agent
    planner = theirs.PORollout(60, rollout_policy=agent.policy_model)
    assert planner.plan(agent) in agent.all_actions
    assert planner.last_best_reward == 1000
    actions = [ours.Action(action) for action in Rules().actions]
    assert agent.policy_model.get_all_actions(history=()) == agent.valid_actions() == actions


@pytest.mark.parametrize(
    "rules",
    [Rules(0.6, (3, 2), 2), Rules.classic((3, 2), 0.6), Rules(0.7, 2, 1, random_start=True)],
    ids=str,
)
def test_the_most_probable_state_is_that_of_a_plain_filter(ours, rules):
    model = Model(rules)
    for seed in range(12):
        first, history = random_history(rules, seed, steps=8)
        weights = {s: p for s, p in model.initial().items() if model.observation(s) == first}
        start = WumpusBelief(rules)
        start.observe(first)
        belief = ours.Belief(start)
        for action, percept in history:
            before, weights = weights, Counter()
            for state, weight in before.items():
                for after, chance in model.transition(state, action).items():
                    if model.observation(after) == percept:
                        weights[after] += weight * chance
            belief = belief.updated(action.name, ours.Observation(percept))
            assert weights[belief.mpe().value] == pytest.approx(max(weights.values()), rel=1e-9, abs=0)


@pytest.mark.parametrize(("world", "best"), [(GOLD_HERE, "GRAB"), (GOLD_AHEAD, "NO_OP")])
def test_its_value_iteration_finds_the_best_single_step(theirs, ours, world, best):
    agent = ours.Problem(Rules(size=2, pits=1, max_steps=1), world).agent
    assert theirs.ValueIteration(horizon=1).plan(agent) == ours.Action(best)


def test_its_export_has_the_games_value(theirs, ours, tmp_path):
    rules = Rules(0.8, size=2, pits=0, max_steps=2)
    agent = ours.Problem(rules, World([], (2, 2), (2, 1), size=2)).agent
    states, actions, _ = theirs.to_pomdp_file(agent, tmp_path / "game.pomdp", discount_factor=1)
    header, tables = {}, {"T": {}, "O": {}, "R": {}}
    for line in (tmp_path / "game.pomdp").read_text().splitlines():
        key, *words = line.replace(":", " ").split()
        if key not in tables:
            header[key] = words
        elif float(words[-1]):
            tables[key].setdefault(tuple(words[:2]), {})[words[2]] = float(words[-1])
    names = [name for key in ("states", "actions", "observations") for name in header[key]]
    assert len(set(names)) == len(states) + len(actions) + 33
    assert all(re.fullmatch(r"[A-Za-z][\w-]*", name) for name in names)

    def value(weights, steps):
        return max(action_value(weights, action, steps) for action in header["actions"]) if steps else 0

    def action_value(weights, action, steps):
        total, branches = 0, {}
        for state, weight in weights.items():
            for after, chance in tables["T"][action, state].items():
                total += weight * chance * tables["R"].get((action, state), {}).get(after, 0)
                (seen,) = tables["O"][action, after]
                branches.setdefault(seen, Counter())[after] += weight * chance
        return total + sum(value(branch, steps - 1) for branch in branches.values())

    # Step forward: the move ends on a new square with chance 0.9, and the gold lies on one of three.
    start = dict(zip(header["states"], map(float, header["start"]), strict=True))
    assert value(start, 2) == pytest.approx(-1 + 0.9 / 3 * 1000)
    assert set(states) < set(agent.transition_model.get_all_states())


@pytest.mark.parametrize("rules", [Rules(size=2, pits=1), Rules(), Rules.classic(6)], ids=str)
def test_a_game_too_large_to_list_is_refused(theirs, ours, rules):
    agent = ours.Problem(rules, seed=0).agent
    for use in theirs.to_pomdp_file, theirs.ValueIteration(horizon=1).plan:
        with pytest.raises(ValueError, match=r"too large to list.*max_steps"):
            use(agent)


def test_mpe_takes_both_4x4_games_and_refuses_a_large_one(ours):
    for rules in Rules(0.8), Rules.classic():
        belief = ours.Problem(rules, seed=0).agent.belief
        assert belief[belief.mpe()] >= max(belief[belief.random()] for _ in range(50)) * (1 - 1e-9)
    with pytest.raises(ValueError, match="would weigh over"):
        ours.Problem(Rules.classic(6), seed=0).agent.belief.mpe()


def test_a_name_serves_as_an_action(ours):
    problem, planner = ours.Problem(Rules(size=2, pits=1), GOLD_AHEAD), ours.Planner()
    agent, env = problem.agent, problem.env
    before = env.state
    assert env.state_transition("go_forward", execute=True) == -1
    assert agent.transition_model.probability(env.state, before, "go_forward") == 1
    assert agent.transition_model.get_distribution(before, "GO_FORWARD")[env.state] == 1
    assert agent.reward_model.probability(-1, before, "go_forward", env.state) == 1
    observation = env.provide_observation(agent.observation_model, "go_forward")
    agent.update_history("go_forward", observation)
    planner.update(agent, "go_forward", observation)
    assert agent.history == ((ours.Action("go_forward"), observation),)
    assert planner.plan(agent) == ours.Action("grab")
    waited = (("no_op", observation),)
    assert agent.policy_model.get_all_actions(before, waited) == [ours.Action("no_op")]
    assert agent.policy_model.rollout(before, waited) == ours.Action("no_op")
    with pytest.raises(ValueError, match="'jump' is no action"):
        env.state_transition("jump")


@pytest.mark.parametrize(
    ("wumpus", "last", "names"),
    [
        ((1, 2), "go_forward", "GO_FORWARD TURN_LEFT TURN_RIGHT SHOOT NO_OP"),
        ((3, 3), "go_forward", "GO_FORWARD TURN_LEFT TURN_RIGHT NO_OP"),
        ((3, 3), "turn_left", "GO_FORWARD NO_OP"),
        ((3, 3), "turn_right", "GO_FORWARD TURN_RIGHT NO_OP"),
    ],
)
def test_the_policy_model_offers_a_shot_only_in_a_stench_and_no_needless_turn(ours, wumpus, last, names):
    rules = Rules(size=3, pits=0)
    state = ours.State(Model(rules).start(World([], wumpus, (2, 2), size=3)))
    history = ((last, ours.ObservationModel(rules).sample(state)),)
    offered = ours.PolicyModel(rules).get_all_actions(state, history)
    assert [action.name for action in offered] == names.split()
