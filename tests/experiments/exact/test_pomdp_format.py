"""`wumpus export`: the model as a .pomdp file."""

from collections import defaultdict
from functools import cache

import pytest

from experiments import expected_score
from experiments.cli import main
from experiments.exact.pomdp_format import write_pomdp
from tests.oracle import BruteForce, NaiveFilter
from tests.test_random_rules import optimum
from wumpus import Action, Rules


def solve_pomdp_file(path, horizon):
    """The value of a .pomdp file, by trying every action after every history."""
    header, moves, sights, rewards = {}, defaultdict(dict), defaultdict(dict), defaultdict(float)
    for line in path.read_text().splitlines():
        kind, *fields = [field.split() for field in line.partition("#")[0].split(":")]
        if kind == ["T"]:
            moves[fields[0][0], int(fields[1][0])][int(fields[2][0])] = float(fields[2][1])
        elif kind == ["O"]:
            assert fields[2][0] in header["observations"]
            sights[int(fields[1][0])][fields[2][0]] = float(fields[2][1])
        elif kind == ["R"]:
            rewards[fields[0][0], int(fields[1][0])] = float(fields[3][1])
        elif kind:
            header[kind[0]] = fields[0]
    for state in range(int(header["states"][0])):
        assert sum(sights[state].values()) == pytest.approx(1, abs=1e-12)
        for action in header["actions"]:
            assert sum((moves[action, state] or moves["*", state]).values()) == pytest.approx(1, abs=1e-12)

    @cache
    def value(belief, steps):
        return max(action_value(belief, action, steps) for action in header["actions"]) if steps else 0

    def action_value(belief, action, steps):
        total, branches = 0, defaultdict(lambda: defaultdict(float))
        for state, weight in belief:
            total += weight * (rewards[action, state] + rewards["*", state])
            for after, chance in (moves[action, state] or moves["*", state]).items():
                for sight, p_sight in sights[after].items():
                    branches[sight][after] += weight * chance * p_sight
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
        best = BruteForce(rules).action_values(NaiveFilter(rules), rules.max_steps + 1)[Action.NO_OP]
        assert value == pytest.approx(best, abs=1e-6)


@pytest.mark.parametrize(
    "settings",
    [
        {"walls": "1,1-2,1"},
        {"sensor_noise": {"breeze": 0.2, "glitter": 0.1}},
        {"wumpus_moves": 0.6},
        {"wumpus_moves": 1, "max_steps": 1},
        {"wumpus_moves": 0.5, "wumpuses": 2, "pits": 0, "ends_on_collecting": "nothing", "max_steps": 2},
        {"least_score": -1, "max_steps": 5},
    ],
    ids=str,
)
def test_under_other_rules_it_has_the_models_optimum(settings, tmp_path):
    rules = Rules(size=2, pits=1, max_steps=3).replace(**settings)
    write_pomdp(rules, tmp_path / "game.pomdp")
    assert solve_pomdp_file(tmp_path / "game.pomdp", rules.max_steps + 1) == pytest.approx(optimum(rules))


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
