"""The bound for games without a table. tests/test_random_rules.py holds it above the optimum."""

import pytest

from experiments import run_trials
from planners import upper_bound
from planners.bounds.free_moves import free_move_bounds
from wumpus import Rules


def test_it_ends_at_the_optimum_of_an_agent_that_moves_for_free():
    """On 2x2 without pits, that is worked out by hand. The gold is on the start a quarter of the time."""
    gold, shot = 1001, 10  # the bound gives a gold the cost of leaving as well
    wumpus_in_the_corner = gold - shot / 3  # it shoots only if the gold must be there
    wumpus_beside_the_start = (gold + 2 / 3 * gold) / 2 - shot  # a miss loses one of three squares
    optimum = gold / 4 + 3 / 4 * (wumpus_in_the_corner / 3 + 2 / 3 * wumpus_beside_the_start)
    bounds = list(free_move_bounds(Rules(size=2, pits=0), lambda: True))
    assert bounds == sorted(bounds, reverse=True)
    assert (bounds[0], bounds[-1]) == pytest.approx((gold, optimum))


@pytest.mark.parametrize(
    "rules",
    [
        Rules.named("hcmus", size=2),
        Rules.classic(2, start="anywhere"),
        Rules(size=2, pits=1, start="anywhere"),
    ],
    ids=["hcmus", "classic", "standard"],
)
def test_a_drawn_start_is_bounded_whatever_the_heading(rules):
    """Turning is free in this bound, so the heading cannot change it."""
    facing_south = rules.replace(heading="south")
    bound = upper_bound(facing_south, 600)
    assert bound == upper_bound(rules, 600)
    played = run_trials("mra", facing_south, 400, seed=1)["score"]
    assert played.mean() - 3 * played.sem() < bound
