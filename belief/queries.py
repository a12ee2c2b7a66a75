"""Kernels that read probabilities off a mixture of components."""

from __future__ import annotations

from belief.base import AGENT, GOLD, PIT, SAFE, WUMPUS, Marginals
from belief.bitset import count, has, nth
from belief.factored import UNSEEN, Component, Components
from belief.hazards import draw_layout, fill_pit_chances, pit_chance
from belief.model import BeliefModel, PerSquare
from wumpus.dynamics import destination
from wumpus.support.jit import Array, kernel, widen
from wumpus.support.random_streams import draw
from wumpus.terms import CARRIED, N_SLIPS, Seeds


@kernel
def wumpus_chance(component: Component, square: int) -> float:
    return 1 / count(component.wumpus) if component.wumpus_alive and has(component.wumpus, square) else 0.0


@kernel
def hazards(component: Component, model: BeliefModel, square: int) -> tuple[float, float]:
    """The probabilities, within one component, of a pit and of a live wumpus on a square."""
    return pit_chance(model, component.pits, component.breezy, model.rules.n_pits, square), wumpus_chance(
        component, square
    )


@kernel
def safety(component: Component, model: BeliefModel, square: int) -> float:
    pit, wumpus = hazards(component, model, square)
    return (1 - pit) * (1 - wumpus)


@kernel
def fill_safeties(component: Component, model: BeliefModel, safeties: PerSquare) -> None:
    fill_pit_chances(model, component.pits, component.breezy, safeties)
    for square in range(len(safeties)):
        safeties[square] = (1 - safeties[square]) * (1 - wumpus_chance(component, square))


@kernel
def fill_marginals(components: Components, model: BeliefModel, pits: Array, marginals: Marginals) -> None:
    """Fill a zeroed array of [marginal, square]. `pits` is room for one row."""
    total = 0.0
    for component in components:
        total += component.weight
        marginals[AGENT, component.square] += component.weight
        if component.gold_at not in (UNSEEN, CARRIED):
            marginals[GOLD, component.gold_at] += component.weight
        fill_pit_chances(model, component.pits, component.breezy, pits)
        for square, pit in enumerate(pits):
            wumpus = wumpus_chance(component, square)
            marginals[PIT, square] += component.weight * pit
            marginals[WUMPUS, square] += component.weight * wumpus
            marginals[SAFE, square] += component.weight * (1 - pit) * (1 - wumpus)
            if component.gold_at == UNSEEN and has(component.gold, square):
                marginals[GOLD, square] += component.weight / count(component.gold)
    # The total is 1 but for rounding. Dividing by it makes a certainty exactly 1.
    for row in marginals:
        for square in range(len(row)):
            row[square] /= total


@kernel
def risk_of_moving(components: Components, model: BeliefModel) -> float:
    risk = total = 0.0
    for component in components:
        for slip in range(N_SLIPS):
            weight = component.weight * model.rules.slip_chances[component.candidate, slip]
            square, bump = destination(model.rules.adjacent, widen(component.square), component.heading, slip)
            total += weight
            if not bump:
                risk += weight * (1 - safety(component, model, square))
    return risk / total


@kernel
def draw_worlds(
    components: Components, model: BeliefModel, seeds: Seeds, pits: Array, wumpuses: Array, golds: Array
) -> None:
    """Draw a world from each component: a mask of pits, and the squares of the wumpus and the gold."""
    for i, component in enumerate(components):
        pits[i] = draw_layout(model, component.pits, component.breezy, draw(seeds[i], 0))
        wumpuses[i] = nth(component.wumpus, draw(seeds[i], 1) % count(component.wumpus))
        golds[i] = nth(component.gold, draw(seeds[i], 2) % count(component.gold))
