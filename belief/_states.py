"""A belief as a distribution over `wumpus.State`s."""

from __future__ import annotations

import numpy as np

from belief._belief import WumpusBelief
from belief._masks import unpack
from belief._parts import UNSEEN
from belief._queries import draw_worlds
from wumpus import Heading, State
from wumpus._checks import MAX_SEED
from wumpus._terms import CARRIED, PERCEPTS


def _shared(belief: WumpusBelief) -> tuple[bool, bool, bool, bool, int]:
    """The fields from `wumpus_alive` to `steps`, which the agent knows."""
    last = PERCEPTS[belief._history[-1] if belief._history else 0]
    return belief.wumpus_alive, belief.has_arrow, last.bump, last.scream, belief._steps


def draw_states(belief: WumpusBelief, n: int, dice: np.random.Generator) -> list[State]:
    model, board, shared = belief._model, belief._board, _shared(belief)
    parts = belief._parts.take(dice.choice(belief.n_parts, n, p=belief._parts["mass"]))
    pits, (wumpuses, golds) = np.empty(n, model.only.dtype), np.empty((2, n), np.int64)
    draw_worlds(parts, model, dice.integers(MAX_SEED, size=n), pits, wumpuses, golds)
    golds = np.where(parts["gold_at"] == UNSEEN, golds, parts["gold_at"])
    at, headings = [board.square_at(index) for index in range(board.n_squares)], list(Heading)
    columns = (
        unpack(pits, board.n_squares),
        wumpuses,
        golds,
        parts["start"],
        parts["square"],
        parts["heading"],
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
    model, parts, index_of, n = belief._model, belief._parts, belief._board.index_of, belief._board.n_squares
    posed = (parts["square"] == index_of(state.square)) & (parts["start"] == index_of(state.start))
    parts = parts[posed & (parts["heading"] == state.heading)]
    if not len(parts) or belief.rules.pits not in (None, len(state.pits)):
        return 0.0
    room, breezy, lairs, hiding = (unpack(parts[name], n) for name in ("pits", "breezy", "wumpus", "gold"))

    pits = [index_of(pit) for pit in state.pits]
    draughty = unpack(model.neighbours, n)[pits].any(axis=0)
    p_pits = (room[:, pits].all(axis=1) & (draughty | ~breezy).all(axis=1)) / parts["layouts"]
    if belief.rules.pits is None:
        p_pits *= model.pit_chance ** len(pits) * (1 - model.pit_chance) ** (
            room.sum(axis=1) - len(pits)
        ).clip(0)

    p_wumpus = lairs[:, index_of(state.wumpus)] / lairs.sum(axis=1)
    if state.gold is None:
        p_gold = parts["gold_at"] == CARRIED
    else:
        gold = index_of(state.gold)
        p_gold = np.where(
            parts["gold_at"] == UNSEEN, hiding[:, gold] / hiding.sum(axis=1), parts["gold_at"] == gold
        )
    return float((parts["mass"] * p_pits * p_wumpus * p_gold).sum())
