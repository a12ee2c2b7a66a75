import numpy as np
import pytest

from belief import WumpusBelief
from planners.agents.model_based import routes
from planners.agents.model_based.routes import RoutePrices, fill_macro_values, route_finder
from planners.macro_actions import N_MACROS
from tests.histories import follow, random_history
from wumpus import Action, Rules

RULES = Rules(fp=0.8)
PRICES = RoutePrices(gold=1000.0, new_square=200.0, kill=500.0, death=-1000.0, discount=0.9)


def beliefs():
    for seed in range(40):
        follow(*random_history(RULES, seed, steps=14), belief := WumpusBelief(RULES))
        yield belief


def new_finder():
    prior = WumpusBelief(RULES)
    return route_finder(prior.model, prior.components.dtype, PRICES)


def values_of(finder, belief, steps):
    values = np.full(N_MACROS, np.nan)
    fill_macro_values(finder, belief.components, steps, values)
    return values


@pytest.mark.parametrize("room", [2000, 16_000_000])
def test_what_a_finder_remembers_changes_no_value(room, monkeypatch):
    monkeypatch.setattr(routes, "_BYTES_OF_ROUTES", room)
    finder = new_finder()
    for belief in beliefs():
        for steps in 50, 3, 30, 7, 50:
            assert (
                values_of(finder, belief, steps).tolist() == values_of(new_finder(), belief, steps).tolist()
            )


def test_a_step_that_is_priced_by_death_alone_is_worth_the_beliefs_risk():
    prior = WumpusBelief(RULES)
    finder = route_finder(prior.model, prior.components.dtype, RoutePrices(0.0, 0.0, 0.0, -1.0, 1.0))
    risks = [(-values_of(finder, belief, 2)[0], belief.p_death(Action.GO_FORWARD)) for belief in beliefs()]
    assert max(risk for _, risk in risks) > 0.2
    assert [found for found, _ in risks] == pytest.approx([risk for _, risk in risks], abs=5e-4)
