"""The POMCP agent."""

from __future__ import annotations

import time

import numpy as np

from belief import WumpusBelief
from planners._believer import Believer, prior_for_agents
from planners._dice import Dice
from planners._fetch import fetch_value
from planners._lookahead import action_values_by
from planners._moves import N_MOVES, STOP, UNDECIDED, carry_out
from planners._open.guide import GRAIN, Guide, has_seen_gold, is_on_gold
from planners._open.unsure import representatives
from planners._pomcp.tree import ROOT, Search, new_tree, plant, simulate
from wumpus import Action, Rules
from wumpus._checks import positive_number, probability, whole_number
from wumpus._dice import draw
from wumpus._rules import rewards_of

DEFAULT_SIMULATIONS = 6000
MAX_SIMULATIONS = 10**9

_BETWEEN_CLOCK_READINGS = 250  # simulations


class PomcpAgent(Believer):
    """Grows a tree of simulated games for each move, from worlds drawn from its belief.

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
        prior = prior_for_agents(rules)
        self._exploration = positive_number("exploration", exploration)
        self._discount = positive_number("discount", probability("discount", discount))
        self._tree = new_tree(self._simulations + 1, prior._model)
        self._guide = Guide(prior)
        self._dice = Dice(seed)
        super().__init__(prior)

    def reset(self, rng: np.random.Generator | None = None) -> None:
        super().reset()
        self._seed = self._dice.next_seed(rng)

    def action_values(self, belief: WumpusBelief | None = None) -> dict[Action, float]:
        """Each action's expected reward, plus a search's estimate of each belief that can follow it."""
        belief = self._belief if belief is None else belief
        if not isinstance(belief, WumpusBelief):
            raise TypeError(f"action_values takes a WumpusBelief, not {belief!r}")
        return action_values_by(self._value, belief)

    def _value(self, belief: WumpusBelief) -> float:
        guide, parts, steps = Guide(belief), belief._parts, belief.steps_left
        if not guide.model.classic:
            return fetch_value(belief) if has_seen_gold(parts) else self._best(belief, steps)[0]
        leaving, _ = guide.search(representatives(parts, GRAIN), steps, horizon=0, urgency=1.0, depth=1)
        return (
            leaving if has_seen_gold(parts) else leaving + self._best(belief, guide.horizon(parts, steps))[0]
        )

    def _choose(self, belief: WumpusBelief) -> Action:
        guide, parts, steps, mind = self._guide, belief._parts, belief.steps_left, self._mind[0]
        urgency = guide.urgency(parts, mind) if guide.model.classic else 1.0  # else waiting is free
        if is_on_gold(parts):
            return Action.GRAB
        if mind["intent"] == UNDECIDED and not mind["leaving"]:
            done = has_seen_gold(parts) or urgency > 1
            move = STOP if done else self._best(belief, guide.horizon(parts, steps))[1]
            mind["leaving"], mind["intent"] = (True, UNDECIDED) if move == STOP else (False, move)
        if mind["leaving"]:
            return guide.leave(parts, steps, urgency, mind)
        action, mind["intent"] = carry_out(int(mind["intent"]))
        return Action(action)

    def _best(self, belief: WumpusBelief, horizon: int) -> tuple[float, int]:
        """Search, and give the move tried most and its mean return over that of leaving now."""
        self._grow(belief, horizon)
        root = self._tree.nodes[ROOT]
        move = int(root["visits"].argmax())
        value = float(root["values"][move])
        return (value, move) if move < N_MOVES and value > 0 else (0.0, STOP)

    def _grow(self, belief: WumpusBelief, horizon: int) -> None:
        model, parts = belief._model, belief._parts
        search = Search(model, rewards_of(belief.rules), self._exploration, self._discount)
        if self._tree.particle["pits"].dtype != model.only.dtype:  # a belief from another board
            self._tree = new_tree(self._simulations + 1, model)
        plant(self._tree, draw(self._seed, belief.steps_left))
        arguments = self._tree, search, parts, parts["mass"].cumsum(), horizon
        if self._seconds is None:
            simulate(*arguments, self._simulations)
            return
        simulate(*arguments, 0)  # so that compiling is not taken out of the budget
        deadline = time.perf_counter() + self._seconds
        for done in range(0, self._simulations, _BETWEEN_CLOCK_READINGS):
            simulate(*arguments, min(_BETWEEN_CLOCK_READINGS, self._simulations - done))
            if time.perf_counter() > deadline:
                break
