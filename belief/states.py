"""A belief as a distribution over `wumpus.State`s."""

from __future__ import annotations

import numpy as np

from belief.bitset import unpack
from belief.factored import UNSEEN
from belief.mixture import WumpusBelief
from belief.queries import draw_worlds
from wumpus import Heading, State
from wumpus.support.checks import MAX_SEED
from wumpus.terms import CARRIED, PERCEPTS


def _shared(belief: WumpusBelief) -> tuple[bool, bool, bool, bool, int]:
    """The fields from `wumpus_alive` to `steps`, which the agent knows."""
    last = PERCEPTS[belief._history[-1] if belief._history else 0]
    return belief.wumpus_alive, belief.has_arrow, last.bump, last.scream, belief._steps


def draw_states(belief: WumpusBelief, n: int, rng: np.random.Generator) -> list[State]:
    model, board, shared = belief._model, belief._board, _shared(belief)
    components = belief._components.take(rng.choice(belief.n_parts, n, p=belief._components["weight"]))
    pits, (wumpuses, golds) = np.empty(n, model.only.dtype), np.empty((2, n), np.int64)
    draw_worlds(components, model, rng.integers(MAX_SEED, size=n), pits, wumpuses, golds)
    golds = np.where(components["gold_at"] == UNSEEN, golds, components["gold_at"])
    at, headings = [board.square_at(index) for index in range(board.n_squares)], list(Heading)
    columns = (
        unpack(pits, board.n_squares),
        wumpuses,
        golds,
        components["start"],
        components["square"],
        components["heading"],
    )
    return [
        State(
            frozenset(square for square, pit in zip(at, layout, strict=True) if pit),
            *(at[wumpus], None if gold == CARRIED else at[gold], at[start], at[square], headings[heading]),
            *shared,
        )
        for layout, wumpus, gold, start, square, heading in zip(
            *(each.tolist() for each in columns), strict=True
        )
    ]


def state_probability(belief: WumpusBelief, state: State) -> float:
    if state[State._fields.index("wumpus_alive") :] != (*_shared(belief), None):
        return 0.0
    model, components, index_of, n = (
        belief._model,
        belief._components,
        belief._board.index_of,
        belief._board.n_squares,
    )
    posed = (components["square"] == index_of(state.square)) & (components["start"] == index_of(state.start))
    components = components[posed & (components["heading"] == state.heading)]
    if not len(components) or belief.rules.pits not in (None, len(state.pits)):
        return 0.0
    room, breezy, wumpus_squares, gold_squares = (
        unpack(components[name], n) for name in ("pits", "breezy", "wumpus", "gold")
    )

    pits = [index_of(pit) for pit in state.pits]
    beside_a_pit = unpack(model.neighbours, n)[pits].any(axis=0)
    p_pits = (room[:, pits].all(axis=1) & (beside_a_pit | ~breezy).all(axis=1)) / components["layouts"]
    if belief.rules.pits is None:
        p_pits *= model.pit_chance ** len(pits) * (1 - model.pit_chance) ** (
            room.sum(axis=1) - len(pits)
        ).clip(0)

    p_wumpus = wumpus_squares[:, index_of(state.wumpus)] / wumpus_squares.sum(axis=1)
    if state.gold is None:
        p_gold = components["gold_at"] == CARRIED
    else:
        gold = index_of(state.gold)
        p_gold = np.where(
            components["gold_at"] == UNSEEN,
            gold_squares[:, gold] / gold_squares.sum(axis=1),
            components["gold_at"] == gold,
        )
    return float((components["weight"] * p_pits * p_wumpus * p_gold).sum())
