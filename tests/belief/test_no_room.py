"""The textbook's exercise with pits alone, and the message for a cave with no square left for the wumpus."""

import json
from pathlib import Path

import pytest

from belief import ImpossiblePercept, WumpusBelief
from wumpus import Percept, Rules

CASES = Path(__file__).parents[3] / "shared" / "cases"

NO_WUMPUS = r"no square is left for the wumpus\. .* wumpuses=0$"


def test_the_pits_only_exercise_needs_no_wumpus_and_says_so():
    seen = {(1, 1): Percept(), (2, 1): Percept(breeze=True), (1, 2): Percept(), (2, 2): Percept()}
    rules = Rules.classic(size=(3, 2))
    with pytest.raises(ImpossiblePercept, match=NO_WUMPUS):
        WumpusBelief.from_squares(seen, rules)
    belief = WumpusBelief.from_squares(seen, rules.replace(wumpuses=0))
    assert (belief.p_pit((3, 1)), belief.p_pit((3, 2))) == (1, 0)


def test_a_walk_gets_the_same_advice():
    belief = WumpusBelief(Rules.classic(size=2))
    belief.observe(Percept())
    with pytest.raises(ImpossiblePercept, match=NO_WUMPUS):
        belief.update("go_forward", Percept())


def test_the_gold_may_lack_a_square_too():
    seen = dict.fromkeys([(1, 1), (2, 1), (1, 2), (2, 2)], Percept())
    with pytest.raises(ImpossiblePercept, match=r"the wumpus or the gold\. .* wumpuses=0 and golds=0$"):
        WumpusBelief.from_squares(seen, Rules.classic(size=2))


@pytest.mark.parametrize("last", [Percept(breeze=True), Percept(stench=True)])
def test_percepts_that_a_cave_without_a_wumpus_would_not_give_either_get_no_advice(last):
    seen = {(1, 1): Percept(), (2, 1): Percept(), (2, 2): last}
    with pytest.raises(ImpossiblePercept, match=r"given the squares before it$"):
        WumpusBelief.from_squares(seen, Rules.classic(size=2))


def test_the_exercises_of_public_projects():
    if not CASES.exists():
        pytest.skip("the cases (../shared/cases) are not here")
    expected = json.loads((CASES / "expected.json").read_text("utf-8"))
    names = [name for name in expected if name.startswith("belief_")]
    assert names
    for name in names:
        case = json.loads((CASES / name).read_text("utf-8"))
        seen = {tuple(square): Percept() for square in case["no_breeze"]}
        seen |= {tuple(square): Percept(breeze=True) for square in case["breeze"]}
        rules = Rules.classic(case["size"], pit_probability=case["pit_probability"])
        belief = WumpusBelief.from_squares(seen, rules.replace(wumpuses=0))
        for square, p in expected[name]["p_pit"].items():
            assert belief.p_pit(json.loads(f"[{square}]")) == pytest.approx(p)
        with pytest.raises(ImpossiblePercept, match=NO_WUMPUS):
            WumpusBelief.from_squares(seen, rules)
