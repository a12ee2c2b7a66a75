import pytest

from belief import WumpusBelief
from experiments.decisions import reasons
from experiments.decisions.lapses import Lapse, lapse_in
from experiments.decisions.mistakes import MistakeFinder
from experiments.decisions.replay import Recording
from experiments.runner.results import actions_in
from tests.histories import follow
from wumpus import Action, Game, Percept, Rules, World
from wumpus.support.progress import no_progress

RULES = Rules(size=(3, 2), pits=1, max_steps=8)
CAVE = World([(3, 3)], (1, 3), (2, 1), 3)


def recorded(letters, rules, steps=0, world=CAVE):
    return Recording(Game(world, rules, 0), actions_in(letters, steps or len(letters)))


def test_mistakes_come_costliest_first_and_once_each_with_their_reasons():
    world = World([(3, 1)], (3, 2), (1, 2), (3, 2))
    games = {trial: recorded("SFF", RULES, world=world) for trial in (4, 9)}
    fatal, *others = MistakeFinder(no_progress).costliest(games, 5)
    assert (fatal.trial, fatal.step, fatal.action) == (4, 2, Action.GO_FORWARD)
    assert "The chance that GO_FORWARD was fatal was 50%" in fatal.reasons()[0]
    assert "Its percepts proved these unvisited squares safe: (1,2)." in fatal.reasons()
    assert {mistake.trial for mistake in others} == {4}
    assert all(0 < mistake.verdict.regret.mean < fatal.verdict.regret.mean for mistake in others)


@pytest.mark.parametrize(
    ("letters", "steps", "stretch"),
    [
        ("FGLLFC", 0, None),
        ("FLLFC", 0, (Lapse.GOLD_LEFT, 1)),
        ("FGLLFDC", 0, (Lapse.GOLD_LEFT, 6)),
        ("FLFLF", 0, None),  # it failed before the end
        ("LF" + "R" * 18, 0, (Lapse.LOOP, 2)),
        ("FG" + "L" * 18, 0, (Lapse.LOOP, 2)),
        ("LF", 20, (Lapse.STOPPED, 2)),
        ("C", 0, (Lapse.STOPPED, 0)),
    ],
)
def test_a_lapse_is_found_where_it_begins(letters, steps, stretch):
    assert lapse_in(recorded(letters, Rules.classic(3, max_steps=20), steps)) == stretch


def test_a_lapse_costs_all_that_uba_would_still_have_scored():
    (mistake,) = MistakeFinder(no_progress).costliest(
        {0: recorded("F" + "L" * 19, Rules(size=3, pits=1, max_steps=20))}, 1
    )
    assert (mistake.lapse, mistake.step, mistake.verdict.regret.mean) == (Lapse.GOLD_LEFT, 1, 1019)
    assert mistake.reasons()[-1] == "From here on it scored -19. uba would play GRAB, and expect 1000.0."


def test_a_small_risk_is_never_shown_as_none():
    chances = [0, 1e-7, 0.0004, 0.004, 0.04, 0.996, 1 - 1e-7, 1]
    texts = ["0%", "under 0.01%", "0.04%", "0.4%", "4%", "99.6%", "over 99.9%", "100%"]
    assert list(map(reasons.chance_text, chances)) == texts


def test_under_slip_the_reasons_name_the_square_beside_the_move_and_promise_no_safety():
    belief = WumpusBelief(Rules(0.8, 3, 1))
    turns = [(Action.TURN_LEFT, Percept(breeze=True))] * 2
    follow(Percept(breeze=True), turns, belief)  # it faces the west wall, with (1,2) on its right
    said = " ".join([*reasons.on_the_action(belief, Action.GO_FORWARD), *reasons.on_what_was_open(belief)])
    assert "was fatal was 5%" in said and "slips to each side with a chance of 10%" in said
    assert "could have ended on (1,2), where the chance of a pit was 50%, and of a live wumpus 0%" in said

    belief = WumpusBelief(belief.rules)
    belief.observe(Percept())
    assert not list(reasons.on_what_was_open(belief))


def test_a_square_behind_a_wall_is_not_offered_as_safe():
    belief = WumpusBelief(Rules(size=3, pits=0, wumpuses=0, walls=[((1, 1), (2, 1))]))
    belief.observe(Percept())
    assert list(reasons.on_what_was_open(belief)) == [
        "Its percepts proved these unvisited squares safe: (1,2)."
    ]


def test_nor_is_a_square_that_a_hidden_size_may_leave_off_the_board():
    belief = WumpusBelief(Rules.named("uci"))
    follow(Percept(), [(Action.GO_FORWARD, Percept())] * 3, belief)
    assert belief.p_safe((5, 1)) == 1
    assert list(reasons.on_what_was_open(belief)) == [
        "Its percepts proved these unvisited squares safe: (1,2), (2,2), (3,2), (4,2)."
    ]


def test_a_kill_that_would_end_the_game_counts_as_a_hit():
    belief = WumpusBelief(Rules(size=(3, 2), pits=0, ends_on_collecting="everything"))
    follow(Percept(stench=True, glitter=True), [(Action.GRAB, Percept(stench=True))], belief)
    assert reasons.p_hit(belief) == pytest.approx(0.5)
