"""The POMCP agent."""

from __future__ import annotations

import time

import numpy as np

from belief import WumpusBelief
from planners._believer import Believer
from planners._dice import Dice
from planners._fetch import fetch_value, gold_seen
from planners._lookahead import look_ahead
from planners._moves import N_MOVES, STOP, UNDECIDED, carry_out
from planners._pomcp.rollout import edges_of
from planners._pomcp.tree import ROOT, Search, new_tree, plant, simulate
from wumpus import Action, Rules
from wumpus._checks import positive_number, probability, whole_number
from wumpus._dice import draw
from wumpus._rules import rewards_of

DEFAULT_SIMULATIONS = 6000
MAX_SIMULATIONS = 10**9

_BETWEEN_CLOCK_READINGS = 250  # simulations


class PomcpAgent(Believer):
    """Grows a tree of simulated games for each move, from worlds drawn from the exact belief.

    The budget for a decision is `simulations`, or `seconds`, or whichever runs out first if both are given.
    """

    def __init__(
        self,
        rules: Rules | None,
        seed: int | None,
        *,
        simulations: int | None = None,
        seconds: float | None = None,
        exploration: float = 400.0,
        discount: float = 0.97,
    ) -> None:
        if simulations is None:
            simulations = DEFAULT_SIMULATIONS if seconds is None else MAX_SIMULATIONS
        self._simulations = whole_number("simulations", simulations, 1, MAX_SIMULATIONS)
        self._seconds = None if seconds is None else positive_number("seconds", seconds)
        prior = WumpusBelief(rules)
        self._exploration = positive_number("exploration", exploration)
        self._discount = positive_number("discount", probability("discount", discount))
        self._tree = new_tree(self._simulations + 1)
        self._dice = Dice(seed)
        super().__init__(prior)

    def reset(self, rng: np.random.Generator | None = None) -> None:
        super().reset()
        self._seed, self._intent = self._dice.next_seed(rng), UNDECIDED

    def action_values(self, belief: WumpusBelief | None = None) -> dict[Action, float]:
        """Each action's expected reward, plus a search's estimate of each belief that can follow it."""
        belief = self._belief if belief is None else belief
        if not isinstance(belief, WumpusBelief):
            raise TypeError(f"action_values takes a WumpusBelief, not {belief!r}")
        values = dict.fromkeys(belief.rules.actions, 0.0)
        for action in values if belief.steps_left else ():
            values[action], branches = look_ahead(belief, action)
            for chance, after in branches:
                values[action] += chance * (fetch_value(after) if gold_seen(after) else self._best(after)[0])
        return values

    def _choose(self, belief: WumpusBelief) -> Action:
        if gold_seen(belief):
            return Action.GRAB
        action, self._intent = carry_out(self._best(belief)[1] if self._intent == UNDECIDED else self._intent)
        return Action(action)

    def _best(self, belief: WumpusBelief) -> tuple[float, int]:
        """Search, and give the mean return of the move tried most, and that move."""
        self._grow(belief)
        root = self._tree.nodes[ROOT]
        move = int(root["visits"].argmax())
        value = float(root["values"][move])
        return (value, move) if move < N_MOVES and value > 0 else (0.0, STOP)

    def _grow(self, belief: WumpusBelief) -> None:
        model, parts = belief._model, belief._parts
        search = Search(model, edges_of(model), rewards_of(belief.rules), self._exploration, self._discount)
        plant(self._tree, draw(self._seed, belief.steps_left))
        arguments = self._tree, search, parts, parts["mass"].cumsum(), belief.steps_left
        if self._seconds is None:
            simulate(*arguments, self._simulations)
            return
        simulate(*arguments, 0)  # so that compiling is not taken out of the budget
        deadline = time.perf_counter() + self._seconds
        for done in range(0, self._simulations, _BETWEEN_CLOCK_READINGS):
            simulate(*arguments, min(_BETWEEN_CLOCK_READINGS, self._simulations - done))
            if time.perf_counter() > deadline:
                break
