"""Runs, files and agents under changed rules."""

import json
import shlex
from functools import partial
from pathlib import Path

import pandas as pd
import pytest

from belief import ParticleBelief, WumpusBelief
from experiments import compare, expected_score, grade, load, run_trials, trial_game
from experiments.cli import main
from experiments.decisions.replay import recording_in
from planners import make_agent
from planners.agents.language.rules_in_words import rules_in_words
from tests.random_rules import CHANGES, SEVERAL, is_searchable, random_rules, several_rules
from wumpus import Action, Model, Percept, Rules, World
from wumpus.presets import GAMES

pytestmark = pytest.mark.usefixtures("empty_folder")


def wumpus(line):
    return main(shlex.split(line))


@pytest.mark.parametrize("game", GAMES)
def test_every_built_in_game_is_played_stored_and_replayed(game, capsys):
    assert (
        wumpus(f"run --agent random --rules {game} -t 30 --seed 1 --out r.csv -f t.txt --transcript --json")
        == 0
    )
    assert [row["trials"] for row in json.loads(capsys.readouterr().out)] == [30]
    table, rules = load("r.csv"), Rules.named(game)
    pd.testing.assert_frame_equal(table, run_trials("random", rules, 30, 1))
    one_by_one = run_trials(lambda told: make_agent("random", told), rules, 30, 1)
    assert one_by_one["score"].tolist() == table["score"].tolist()
    for row, theirs in zip(table.to_dict("records"), load("t.txt").to_dict("records"), strict=True):
        world = trial_game(rules, 1, row["trial"]).world
        assert recording_in(row).game.world == recording_in(theirs).game.world == world
    assert compare(table, one_by_one)["paired"].tolist() == [True]
    assert wumpus("replay r.csv --trial 3") == wumpus("replay r.csv --gif r.gif") == 0


def test_a_hidden_size_reaches_no_agent():
    built = []

    def spy(rules):
        built.append(rules)
        return make_agent("sra", rules)

    assert run_trials(spy, Rules.named("uci"), 40, seed=1)["size"].nunique() > 5
    assert built == [Rules.named("uci")]
    run_trials(spy, Rules.named("uci", size=(5, 7)), 2, seed=1)
    assert built[1:] == [Rules.named("uci")] and make_agent("sra", Rules.named("holder")).rules.size is None


def test_an_agent_is_told_the_size_and_the_start_that_were_drawn():
    rules = Rules.classic(size=None, sizes="2..3", start="anywhere", exit=(1, 1), max_steps=60)
    table = run_trials("mra", rules, 40, seed=1)
    assert table["size"].nunique() == 4 and (table["outcome"] == "gold").any()
    assert not grade(table)["certain_death"].any()


def test_a_file_of_rules_and_the_flags_agree_and_label_their_runs(capsys):
    Path("game.toml").write_text('base = "classic"\nfp = 0.9\nsize = 3\narrows = 2\n[rewards]\narrow = -100')
    run = "run --agent sra -t 20 --seed 1"
    assert wumpus(f"{run} --rules game.toml --out a.csv") == 0
    changes = "--rule arrows=2 --rule rewards.arrow=-100"
    assert wumpus(f"{run} --rules classic -d 3 --rule fp=9/10 {changes} --out b.csv") == 0
    assert Path("a.csv").read_text() == Path("b.csv").read_text()
    assert wumpus(f"{run} --rules game.toml --rule arrows=1 --out b.csv") == 0
    assert wumpus(f"{run} --rules game.toml --rule golds=2 --out c.csv") == 0
    with pytest.warns(UserWarning, match="different games"):
        same_worlds, others = (compare(load("a.csv"), load(name)).iloc[0] for name in ("b.csv", "c.csv"))
    assert (same_worlds["a"], same_worlds["b"], same_worlds["paired"]) == (
        "sra (arrows=2)",
        "sra (arrows=1)",
        True,
    )
    assert not others["paired"] and others["games_differ"] == "golds unchanged and 2"
    capsys.readouterr()
    assert wumpus(f"{run} --rules game.toml --out c.csv --resume") == 2
    assert "other settings" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (
            "run --rules uci --size 3",
            "3x3 is not among the sizes that the agent is told; add --rule hide_size",
        ),
        ("run --exact --rule size=drawn --rule sizes=2..3", "drawn and then told"),
        ("run --exact --rule start=anywhere", 'start="anywhere"'),
        ("run --rule rewards.turn=1 --agent mra", "rewards.turn to be 0 or less"),
        ("run --rule arows=2", "did you mean arrows"),
        ("run --rule arrows=2 --rule arrows=3", "arrows is given twice"),
        ("run --rule game=uci", "--rules"),
        ("run --rules berkeley", "no file berkeley"),
        ("run --rule golds=2 --agent sra -r 5", "-r plays"),
        ("export --rules uci", "limit of 500,000 states"),
    ],
)
def test_what_is_not_covered_is_refused_by_name(line, cause, capsys):
    assert wumpus(line) == 2
    assert cause in capsys.readouterr().err


def test_a_map_that_the_rules_never_deal_gets_flags_that_play_it(capsys):
    World([(1, 1)], (3, 3), (2, 2), size=3, start=(2, 2), heading="north").write("cave.txt")
    run = "run --rules classic --pits 2 --world cave.txt --out r.csv"
    assert wumpus(f"{run} --agent sra") == 0
    assert wumpus(f"{run} --agent mra") == 2
    advice = capsys.readouterr().err.partition("to play it, add ")[2]
    assert wumpus(f"{run} --agent mra {advice}") == 0 and load("r.csv")["score"].tolist() == [998]


def test_a_map_that_cannot_tell_which_way_up_it_is_needs_an_orientation(capsys):
    Path("cave.json").write_text('[[[], ["W"], []], [["P"], [], ["G"]], [[], [], ["P"]]]')
    assert wumpus("run --agent sra --world cave.json") == 2
    assert "--orientation bottom-up" in capsys.readouterr().err
    for orientation, square in ("top-down", "2 3"), ("bottom-up", "2 1"):
        assert (
            wumpus(f"run --agent sra --world cave.json --orientation {orientation} --out {orientation}.csv")
            == 0
        )
        assert f"wumpus {square}" in load(f"{orientation}.csv")["world"][0]
    assert wumpus("run --agent sra --orientation top-down") == 2


def test_a_folder_warns_once_of_pits_beyond_the_wall():
    Path("caves").mkdir()
    for n in range(5):
        Path(f"caves/{n}.txt").write_text("4\t5\n1\t1\n2\t2\n1\n4\t0\n")
    with pytest.warns(UserWarning, match="beyond") as caught:
        assert len(run_trials("sra", Rules.named("uci"), worlds="caves")) == 5
    assert len(caught) == 1


def test_a_cheap_death_makes_uba_bolder():
    rules = Rules(size=3, rewards={"death": -1})
    bold, usual = (
        expected_score("uba", rules),
        expected_score(lambda _: make_agent("uba", Rules(size=3)), rules),
    )
    assert bold.death_rate > 2 * usual.death_rate and bold.mean > usual.mean + 50


def test_mra_takes_a_risk_where_it_can_neither_leave_nor_wait_for_free():
    breeze = Percept(breeze=True)
    assert make_agent("mra", Rules.named("toronto")).process(breeze) == Action.GO_FORWARD
    assert make_agent("mra", Rules.classic()).process(breeze) == Action.CLIMB


@pytest.mark.slow
def test_a_death_of_one_point_is_worth_over_a_hundred_on_the_standard_board():
    assert expected_score("uba", Rules(rewards={"death": -1})).mean == pytest.approx(707, abs=10)


class Statue:
    def reset(self):
        pass

    def process(self, percept):
        return "grab" if percept.glitter else "no_op"


@pytest.mark.parametrize("seeds", [range(10), range(10, 20), range(20, 30), range(30, 40)], ids=str)
def test_every_agent_plays_well_under_changed_rules_or_refuses(seeds):
    """None walks into certain death, and over ten sets of rules each gains much on standing still."""
    agents = {"mra": {}, "uba": {}, "rla": {}, "pomcp": {"simulations": 50}}
    gains = {name: [] for name in agents}
    for seed in seeds:
        rules = (random_rules if seed < 16 else several_rules)(seed, max_steps=25)
        if not is_searchable(rules):
            for name, options in agents.items():
                with pytest.raises(ValueError, match="the expectimax agent takes such rules"):
                    make_agent(name, rules, **options)
            continue
        standing_still = run_trials(Statue, rules, 6, seed)["score"]
        dying_may_pay = rules.rewards.death > rules.max_steps * rules.rewards.no_op
        for name, options in agents.items():
            if name == "rla" and rules.fp not in (1, 0.8):
                continue
            table = run_trials(partial(make_agent, name, **options), rules, 6, seed)
            assert dying_may_pay or not grade(table)["certain_death"].any(), (name, rules)
            gains[name] += (table["score"] - standing_still).tolist()
    mean_gains = {name: sum(values) / len(values) for name, values in gains.items()}
    assert min(mean_gains.values()) > 50, mean_gains


@pytest.mark.parametrize("kind", [WumpusBelief, ParticleBelief])
def test_a_belief_knows_when_the_least_score_has_ended_the_game(kind):
    belief = kind(Rules(least_score=-10, arrows=2))
    belief.observe(Percept())
    belief.update(Action.SHOOT, Percept())
    assert belief.steps_left == 49 and belief.has_arrow
    belief.update(Action.TURN_LEFT, Percept())
    assert belief.steps_left == 0 and Model(belief.rules).observation(belief.sample_states(1, 0)[0]) is None
    with pytest.raises(ValueError, match="below the least"):
        belief.update(Action.TURN_LEFT, Percept())


@pytest.mark.parametrize("change", CHANGES + SEVERAL, ids=str)
def test_a_language_model_is_told_of_every_change(change):
    pairs = []
    for usual in Rules(size=(4, 3)), Rules.classic((4, 3)):
        try:
            pairs.append((usual, usual.replace(**change)))
        except ValueError:  # it contradicts this game
            continue
    assert any(
        rules_in_words(make_agent("sra", changed).rules) != rules_in_words(usual) for usual, changed in pairs
    )
