"""The way home, in positions that can be counted by hand."""

import pytest

from belief import WumpusBelief
from planners.agents.model_based.homing import Homing
from planners.batch import fresh_memories
from planners.heuristics.shortest_paths import FAR, diameter, distance
from tests.histories import follow
from wumpus import Game, Rules, World

# It ends on (2, 2) facing north. No hazard is near, and home is a turn, a move, a turn and a move away.
ROUTE = ["go_forward", "turn_left", "go_forward"]


def after_route(rules, gold=(4, 1), route=ROUTE):
    game = Game(World([], (4, 4), gold), rules.replace(fp=1))
    belief = WumpusBelief(rules)
    follow(game.percept, [(action, game.step(action)) for action in route], belief)
    return belief


def horizon_with(steps_left, belief):
    return Homing(belief).horizons(belief.arrays()._replace(steps_left=steps_left)).item()


@pytest.mark.parametrize(("steps_left", "horizon"), [(100, 47), (8, 1), (7, 0), (2, 0)])
def test_steps_are_kept_back_for_the_shortest_way_home_a_grab_and_a_climb(steps_left, horizon):
    belief = after_route(Rules.classic())
    assert horizon_with(steps_left, belief) == horizon


def test_under_slip_over_twice_as_many_are_kept_back():
    belief = after_route(Rules.classic(fp=0.999))
    assert horizon_with(100, belief) == (100 - (2 * 6 + 6)) // 2


def test_none_are_kept_back_where_the_grab_wins():
    belief = after_route(Rules())
    assert horizon_with(20, belief) == 20


def test_a_least_score_shortens_the_horizon():
    assert horizon_with(40, after_route(Rules(least_score=-10))) == 8  # three points are spent


@pytest.mark.parametrize(
    ("has_gold", "steps_left", "value"), [(False, 50, -5), (False, 3, -3), (True, 5, 995), (True, 4, -4)]
)
def test_leaving_is_worth_the_walk_and_the_climb_or_else_the_wait(has_gold, steps_left, value):
    rules = Rules.classic(max_steps=len(ROUTE) + 1 + steps_left)
    belief = after_route(rules, (2, 2) if has_gold else (4, 1), [*ROUTE, "grab"])
    assert Homing(belief).leaving_value(belief) == value


def test_a_new_square_is_overdue_only_after_twice_the_way_across():
    belief = after_route(Rules.classic())
    homing, memories = Homing(belief), fresh_memories(1)
    assert [homing.are_overdue(belief.arrays(), memories).item() for _ in range(20)] == [False] * 17 + [
        True
    ] * 3

    further = after_route(Rules.classic(), route=[*ROUTE, "go_forward"])
    assert not homing.are_overdue(further.arrays(), memories).item()


def test_distances_go_round_walls():
    walls = [((1, 1), (2, 1)), ((1, 2), (2, 2)), ((3, 1), (3, 2)), ((3, 1), (2, 1))]
    model = WumpusBelief(Rules(size=3, walls=walls)).model
    assert [distance(model, 0, square) for square in range(9)] == [0, 5, FAR, 1, 4, 5, 2, 3, 4]
    assert (diameter(model), diameter(WumpusBelief(Rules(size=(5, 3))).model)) == (5, 6)
