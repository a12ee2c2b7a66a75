import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode

from belief.gym import BeliefObservation, VectorBeliefObservation
from experiments import run_trials
from tests.oracle import NaiveFilter
from wumpus import Action, Percept, Rules, World

IDS = {"wumpus.gym:Wumpus-v0": Rules, "wumpus.gym:WumpusClassic-v0": Rules.classic}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", IDS)
@pytest.mark.parametrize("render_mode", [None, "ansi", "rgb_array"])
def test_it_passes_gymnasiums_checks(name, render_mode):
    env = gymnasium.make(name, fp=0.8, render_mode=render_mode)
    check_env(env.unwrapped)
    assert env.action_space == gymnasium.spaces.Discrete(len(IDS[name]().actions))
    assert env.observation_space == gymnasium.spaces.MultiBinary(5)


def test_the_step_limit_truncates_and_the_gold_terminates():
    env = gymnasium.make("wumpus.gym:Wumpus-v0", max_steps=2, render_mode="ansi")
    options = {"world": World([(3, 1), (3, 3)], (1, 3), (2, 1))}
    env.reset(options=options)
    percept, *rest = env.step(Action.GO_FORWARD)
    assert (percept.tolist(), rest) == ([0, 1, 1, 0, 0], [-1, False, False, {}])
    assert "G >" in env.render()
    assert env.step(np.int64(3))[1:] == (1000, True, False, {"outcome": "gold"})
    env.reset(options=options)
    env.step(Action.NO_OP)
    assert env.step(np.array(4))[1:] == (-10, False, True, {"outcome": "timeout"})


@pytest.mark.filterwarnings("ignore:.*different from the unwrapped")
@pytest.mark.parametrize("name", IDS)
def test_the_wrapper_shows_the_oracles_marginals(name):
    env = BeliefObservation(gymnasium.make(name, size=3, fp=0.7, max_steps=12))
    check_env(env, skip_render_check=True)
    plain = gymnasium.make(name, size=3, fp=0.7, max_steps=12)
    env.action_space.seed(0)
    for seed in range(15):
        naive, observation, over = NaiveFilter(env.unwrapped.rules), env.reset(seed=seed)[0], False
        naive.observe(Percept(*plain.reset(seed=seed)[0]))
        while not over:
            assert observation in env.observation_space
            assert observation["marginals"] == pytest.approx(np.array(list(naive.grids().values())), abs=1e-6)
            assert observation["heading"].argmax() == naive.states.heading[0]
            action = env.action_space.sample()
            observation, _, terminated, truncated, _ = env.step(action)
            percept = Percept(*plain.step(action)[0])
            if not (over := terminated or truncated):
                naive.update(action, percept)


@pytest.mark.parametrize("name", IDS)
def test_random_play_in_the_vector_environment_scores_as_in_the_runner(name):
    n, rules = 20_000, IDS[name](fp=0.8, max_steps=25)
    envs, rng = gymnasium.make_vec(name, n, rules=rules), np.random.default_rng(0)
    assert type(envs).__name__ == "WumpusVectorEnv"
    first = envs.reset(seed=1)[0]
    scores, games, ended = np.zeros((n, 60)), np.zeros(n, int), np.zeros(n, bool)
    for _ in range(2 * 26):
        percepts, rewards, terminated, truncated, _ = envs.step(rng.integers(len(rules.actions), size=n))
        assert not (rewards[ended].any() or terminated[ended].any() or percepts[ended, 3:].any())
        scores[np.arange(n), games] += rewards
        ended = terminated | truncated
        games += ended
    assert percepts in envs.observation_space
    runner = run_trials("random", rules, n, seed=1)["score"]
    for game in 0, 1:  # the second is dealt by the automatic reset
        assert scores[:, game].mean() == pytest.approx(runner.mean(), abs=5 * runner.sem())
    assert abs(np.corrcoef(scores[:, 0], scores[:, 1])[0, 1]) < 0.03
    assert (envs.reset(seed=1)[0] == first).all() and (envs.reset(seed=2)[0] != first).any()


@pytest.mark.parametrize("actions", [[0, 6], [-1, 0], [0], [0.0, 1.0]])
def test_the_vector_environment_refuses_bad_actions(actions):
    envs = gymnasium.make_vec("wumpus.gym:Wumpus-v0", 2)
    envs.reset(seed=0)
    with pytest.raises(ValueError, match="2 actions, each a whole number from 0 to 5"):
        envs.step(actions)


class GivenWorlds(gymnasium.Wrapper):
    def __init__(self, env, worlds):
        super().__init__(env)
        self.worlds = iter(worlds)

    def reset(self, *, seed=None, options=None):
        return self.env.reset(seed=seed, options={"world": next(self.worlds)})


def worlds_dealt(name, n, seed, count):
    """[game][episode], on a 3x3 board."""
    envs, worlds = gymnasium.make_vec(name, n, size=3), [[] for _ in range(n)]
    squares = [(x, y) for y in (1, 2, 3) for x in (1, 2, 3)]
    envs.reset(seed=seed)
    for _ in range(count):
        for its, cave in zip(worlds, envs._caves, strict=True):
            pits, (wumpus,), (gold,) = ([squares[i] for i in np.flatnonzero(cave & bit)] for bit in (1, 2, 4))
            its.append(World(pits, wumpus, gold, size=3))
        envs.reset(options={"reset_mask": np.ones(n, bool)})
    return worlds


@pytest.mark.parametrize("name", IDS)
@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("limit", [None, -1, 1, 4, 6, 9])
def test_limits_and_autoreset_modes_act_as_gymnasiums_own(name, mode, limit):
    n, rng, settings = 6, np.random.default_rng(0), {"size": 3, "max_steps": 6, "max_episode_steps": limit}
    ours = gymnasium.make_vec(name, n, autoreset_mode=mode.value, **settings)
    worlds = iter(worlds_dealt(name, n, 3, 61))
    theirs = gymnasium.make_vec(
        name, n, "sync", {"autoreset_mode": mode}, [lambda env: GivenWorlds(env, next(worlds))], **settings
    )
    assert ours.metadata["autoreset_mode"] is mode
    assert data_equivalence(ours.reset(seed=3), theirs.reset(seed=3))
    for _ in range(60):
        actions = rng.integers(ours.single_action_space.n, size=n)
        got, wanted = ours.step(actions), theirs.step(actions)
        assert data_equivalence(got[:4], wanted[:4])
        if mode is AutoresetMode.SAME_STEP:
            assert data_equivalence(got[4], wanted[4])
        if mode is AutoresetMode.DISABLED and (ended := got[2] | got[3]).any():
            with pytest.raises(gymnasium.error.ResetNeeded, match="reset_mask"):
                ours.step(actions)
            assert data_equivalence(*(envs.reset(options={"reset_mask": ended}) for envs in (ours, theirs)))
    assert type(ours).metadata["autoreset_mode"] is AutoresetMode.NEXT_STEP


def test_a_wumpus_moves_in_the_step_that_a_time_limit_ends_but_not_in_the_rules_last():
    def death_rate(**limit):
        envs = gymnasium.make_vec("wumpus.gym:Wumpus-v0", 4000, size=2, pits=0, wumpus_moves=1, **limit)
        envs.reset(seed=0)
        _, _, terminated, truncated, _ = envs.step(np.full(4000, Action.NO_OP))
        assert truncated.all()
        return terminated.mean()

    assert death_rate(max_steps=1) == 0
    assert death_rate(max_episode_steps=1) == pytest.approx(2 / 3 / 4, abs=0.02)


def test_a_game_that_falls_below_the_least_score_has_an_outcome():
    envs = gymnasium.make_vec("wumpus.gym:Wumpus-v0", 2, least_score=-5, autoreset_mode="SameStep")
    envs.reset(seed=0)
    *_, truncated, info = envs.step([Action.SHOOT, Action.TURN_LEFT])
    assert (truncated.tolist(), info["final_info"]["outcome"].tolist()) == ([True, False], ["timeout", None])


def test_a_seed_keeps_its_games():
    envs, rng = gymnasium.make_vec("wumpus.gym:Wumpus-v0", 50, fp=0.8), np.random.default_rng(0)
    totals = []
    for seed in 7, None:
        envs.reset(seed=seed)
        totals.append(sum(envs.step(rng.integers(6, size=50))[1].sum() for _ in range(200)))
    assert totals == [-135509, -125626]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"max_episode_steps": 0}, "max_episode_steps must be"),
        ({"autoreset_mode": "never"}, "'NextStep', 'SameStep', 'Disabled'"),
        ({"autoreset_mode": "SameStep", "vectorization_mode": "sync"}, "pass it in vector_kwargs"),
    ],
)
def test_a_wrong_vector_setting_gets_its_fix(settings, cause):
    with pytest.raises(ValueError, match=cause):
        gymnasium.make_vec("wumpus.gym:Wumpus-v0", 2, **settings)


@pytest.mark.parametrize("mask", [[True], [0, 1]])
def test_a_wrong_reset_mask_is_refused(mask):
    with pytest.raises(ValueError, match="2 booleans"):
        gymnasium.make_vec("wumpus.gym:Wumpus-v0", 2).reset(options={"reset_mask": np.array(mask)})


@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
@pytest.mark.parametrize(
    "rule",
    [{"walls": "1,1-2,1"}, {"sensor_noise": 0.2}, {"wumpus_moves": 0.5, "sensor_noise": {"glitter": 0.2}}],
)
def test_vector_beliefs_are_those_of_single_environments(mode, rule):
    settings = {"size": 3, "fp": 0.8, "max_steps": 6, **rule}
    native = VectorBeliefObservation(
        gymnasium.make_vec(
            "wumpus.gym:Wumpus-v0",
            4,
            vectorization_mode="sync",
            vector_kwargs={"autoreset_mode": mode},
            **settings,
        )
    )
    singles = gymnasium.vector.SyncVectorEnv(
        [lambda: BeliefObservation(gymnasium.make("wumpus.gym:Wumpus-v0", **settings))] * 4,
        autoreset_mode=mode,
    )
    both, rng = [native, singles], np.random.default_rng(0)
    results = [envs.reset(seed=1) for envs in both]
    for _ in range(60):
        actions = rng.choice([0, 0, 0, 1, 2, 3, 4], 4)
        results = [envs.step(actions) for envs in both]
        if mode == "Disabled" and (ended := results[0][2] | results[0][3]).any():
            results = [envs.reset(options={"reset_mask": ended}) for envs in both]
        pairs = [
            (results[0][0], results[1][0]),
            *zip(*(each[-1].get("final_obs", ()) for each in results), strict=True),
        ]
        for ours, theirs in pairs:
            for name in theirs or ():
                np.testing.assert_allclose(ours[name], theirs[name], atol=1e-6)


def test_the_true_state_comes_only_on_request_and_fits_the_belief():
    assert gymnasium.make_vec("wumpus.gym:Wumpus-v0", 2).reset(seed=0)[1] == {}
    envs = VectorBeliefObservation(
        gymnasium.make_vec(
            "wumpus.gym:Wumpus-v0", 2000, size=(4, 3), true_state=True, autoreset_mode="SameStep"
        )
    )
    envs.reset(seed=0)
    for action in 0, 1, 0, 4, 2, 0:
        observations, *_, info = envs.step(np.full(2000, action))
    marginals, state = observations["marginals"], info["state"]
    assert (marginals[np.arange(2000), 3, state["y"] - 1, state["x"] - 1] == 1).all()
    for i, name in enumerate(["pit", "wumpus", "gold"]):
        assert (
            marginals[:, i][state[name]].all()
            and abs(marginals[:, i].mean(0) - state[name].mean(0)).max() < 0.04
        )
