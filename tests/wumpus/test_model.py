from collections import defaultdict
from functools import cache

import numpy as np
import pytest

from experiments import expected_score
from experiments.cli import main
from tests.oracle import BruteForce, NaiveFilter
from wumpus import Action, Game, Model, Rules, Slip, World

GAMES = [
    Rules(fp=0.6, size=3, pits=1, max_steps=12),
    Rules(fp=1, size=(4, 2), pit_probability=0.1, random_start=True),
    Rules.classic(size=2, fp=0.5, max_steps=30),
    Rules.classic(size=3, fp=0, pits=1, max_steps=30, random_start=True),
]


@pytest.mark.parametrize("rules", GAMES, ids=str)
def test_it_agrees_with_the_game_step_by_step(rules):
    model, rng, outcomes = Model(rules), np.random.default_rng(0), set()
    for _ in range(300):
        world = World.random(rules, rng)
        game, state = Game(world, rules, rng), model.start(world)
        while game.outcome is None:
            assert model.observation(state) == game.percept
            action, before = rules.actions[max(rng.integers(-3, len(rules.actions)), 0)], game.score
            game.step(action)
            (after,) = [each for each in model.transition(state, action) if each.square == game.square]
            seen = after.heading, after.gold, after.wumpus_alive, after.has_arrow, after.steps, after.outcome
            assert seen == (
                game.heading,
                game.gold,
                game.wumpus_alive,
                game.has_arrow,
                game.steps,
                game.outcome,
            )
            assert model.reward(state, action, after) == game.score - before
            state = after
        outcomes.add(state.outcome)
        assert (model.transition(state, action), model.reward(state, action, state)) == ({state: 1}, 0)
        assert model.observation(state) is None
    assert "death" in outcomes and ("gold" in outcomes or rules.fp == 0)


def test_slips_have_their_chances_and_two_bumps_are_one_state():
    rules, world = Rules(fp=0.6), World([(3, 3), (4, 4)], (4, 1), (2, 3), heading="west")
    chances = Model(rules).transition(Model(rules).start(world), "go_forward")
    assert {state.square: chance for state, chance in chances.items()} == pytest.approx(
        {(1, 1): 0.8, (1, 2): 0.2}
    )
    game = Game(world, rules)
    game.step("go_forward", Slip.RIGHT)
    assert game.square == (1, 2)


@pytest.mark.parametrize("rules", [Rules(), *GAMES[2:], Rules.classic(size=2, pit_probability=0)], ids=str)
def test_the_initial_states_are_the_oracles_worlds(rules):
    model, naive = Model(rules), NaiveFilter(rules)
    assert len(model.initial()) == model.n_worlds == len(naive.states.weight)
    assert sorted(model.initial().values()) == pytest.approx(sorted(naive.states.weight))


def solve_pomdp_file(path, horizon):
    """The value of a .pomdp file, by trying every action after every history."""
    header, moves, sights, rewards = {}, defaultdict(dict), {}, defaultdict(float)
    for line in path.read_text().splitlines():
        kind, *fields = [field.split() for field in line.partition("#")[0].split(":")]
        if kind == ["T"]:
            moves[fields[0][0], int(fields[1][0])][int(fields[2][0])] = float(fields[2][1])
        elif kind == ["O"]:
            assert fields[2][0] in header["observations"] and float(fields[2][1]) == 1
            sights[int(fields[1][0])] = fields[2][0]
        elif kind == ["R"]:
            rewards[fields[0][0], int(fields[1][0])] = float(fields[3][1])
        elif kind:
            header[kind[0]] = fields[0]
    for state in range(int(header["states"][0])):
        for action in header["actions"]:
            assert sum((moves[action, state] or moves["*", state]).values()) == pytest.approx(1, abs=1e-12)

    @cache
    def value(belief, steps):
        return max(action_value(belief, action, steps) for action in header["actions"]) if steps else 0

    def action_value(belief, action, steps):
        total, branches = 0, defaultdict(lambda: defaultdict(float))
        for state, weight in belief:
            total += weight * rewards[action, state]
            for after, chance in (moves[action, state] or moves["*", state]).items():
                branches[sights[after]][after] += weight * chance
        for weights in branches.values():
            mass = sum(weights.values())
            total += mass * value(frozenset((s, round(w / mass, 12)) for s, w in weights.items()), steps - 1)
        return total

    assert len(header["start"]) == len(sights) == int(header["states"][0])
    return value(frozenset((s, float(p)) for s, p in enumerate(header["start"]) if float(p)), horizon)


@pytest.mark.parametrize(
    ("flags", "rules"),
    [
        ("--pits 1 -s 10", Rules(size=2, pits=1, max_steps=10)),
        ("--pits 0 -s 9", Rules(size=2, pits=0, max_steps=9)),
        ("--pits 0 -s 6 --fp 0.8", Rules(0.8, size=2, pits=0, max_steps=6)),
        ("--rules classic -s 20", Rules.classic(size=2, max_steps=20)),
    ],
)
def test_the_exported_game_solved_by_brute_force_has_our_value(flags, rules, tmp_path):
    assert main(["export", str(tmp_path / "game.pomdp"), "--size", "2", *flags.split()]) == 0
    value = solve_pomdp_file(tmp_path / "game.pomdp", rules.max_steps + 1)
    if rules.fp == 1:
        assert value == pytest.approx(expected_score("uba", rules).mean, abs=0.02)
    if rules.game == "standard":
        optimum = BruteForce(rules).action_values(NaiveFilter(rules), rules.max_steps + 1)[Action.NO_OP]
        assert value == pytest.approx(optimum, abs=1e-6)


@pytest.mark.parametrize("flags", ["", "--size 128 --rules classic"])
def test_a_large_export_is_refused(flags, tmp_path, capsys):
    assert main(["export", "--out", str(tmp_path / "game.pomdp"), *flags.split()]) == 2
    assert "500,000 states" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("discount", ["1", "0.95"])
def test_an_export_says_what_outside_solvers_need(discount, tmp_path, capsys):
    assert main(["export", str(tmp_path / "game.pomdp"), "--size", "2", "--discount", discount]) == 0
    comments = (tmp_path / "game.pomdp").read_text().partition("\ndiscount:")[0]
    assert all(line.startswith("#") for line in comments.splitlines())
    for text in capsys.readouterr().out, comments:
        assert "POMDPFiles.jl ignores" in text and ("SARSOP stops" in text) == (discount == "1")
    with pytest.raises(SystemExit):
        main(["export", "--help"])
    assert {"SARSOP", "POMDPFiles.jl"} <= set(capsys.readouterr().out.split())
