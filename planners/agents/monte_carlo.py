"""pomcp, the agent that plans by partially observable Monte-Carlo planning (Silver and Veness, 2010).

The simulations in `planners.pomcp` decide only how to explore: which macro-action to play next, or to stop.
The rest is decided here. The agent grabs any gold at its feet, finishes a macro-action that it has begun, and
once it stops exploring it takes the way home that it shares with mra.
"""

from __future__ import annotations

import time
from functools import partial

import numpy as np

from belief import Belief, WumpusBelief
from belief.queries import has_seen_gold, is_on_gold
from planners.assumptions import ends_with_the_gold
from planners.base import BeliefAgent, GameSeeds, default_belief, exact_belief
from planners.batch import fresh_memories
from planners.expectimax.base import PerThread
from planners.expectimax.general.homing import Homing
from planners.expectimax.gold_seen import fetch_value
from planners.expectimax.reference import backup
from planners.macro_actions import STOP, UNDECIDED, next_action_of
from planners.pomcp.tree import QUIT, ROOT, Parameters, Tree, clear, new_tree, simulate
from wumpus import Action, Rules
from wumpus.support.checks import positive_number, probability, whole_number
from wumpus.support.random_streams import draw

DEFAULT_SIMULATIONS = 6000
MAX_SIMULATIONS = 10**9

_SIMULATIONS_BETWEEN_CLOCK_READINGS = 250


class Pomcp:
    """Grows a tree of simulated games before each macro-action, from worlds drawn from its belief.

    The budget for a decision is `simulations`, or `seconds`, or whichever runs out first if both are given.
    `exploration` is UCB1's constant, in points. `discount` applies to each step, in the search only.
    """

    def __init__(
        self,
        prior: WumpusBelief,
        seed: int | None,
        simulations: int | None,
        seconds: float | None,
        exploration: float,
        discount: float,
    ) -> None:
        if simulations is None:
            simulations = DEFAULT_SIMULATIONS if seconds is None else MAX_SIMULATIONS
        self._simulations = whole_number("simulations", simulations, 1, MAX_SIMULATIONS)
        self._seconds = None if seconds is None else positive_number("seconds", seconds)
        self._exploration = positive_number("exploration", exploration)
        self._discount = positive_number("discount", probability("discount", discount))
        self._tree = PerThread(partial(new_tree, self._simulations + 1, prior.model))
        self._homing = Homing(prior)
        self._seeds = GameSeeds(seed)

    def reset(self, rng: np.random.Generator | None = None) -> None:
        self.memory = fresh_memories(1)
        self._seed = self._seeds.next_seed(rng)

    def plan(self, belief: Belief) -> Action:
        belief = exact_belief(belief)
        components = belief.components
        memory = self.memory[0]
        step_cost_factor = 1.0
        if self._homing.must_climb:  # else waiting is free, and there is no hurry
            step_cost_factor = self._homing.step_cost_factor(components, memory)
        if is_on_gold(components):
            return Action.GRAB

        if memory["pending_macro"] == UNDECIDED and not memory["leaving"]:
            macro = STOP
            if not has_seen_gold(components) and step_cost_factor <= 1:
                _, macro = self._best_macro(belief, self._homing.horizon(components, belief.steps_left))
            if macro == STOP:
                memory["leaving"] = True
            else:
                memory["pending_macro"] = macro
        if memory["leaving"]:
            return self._homing.leave(components, belief.steps_left, step_cost_factor, memory)
        action, memory["pending_macro"] = next_action_of(int(memory["pending_macro"]))
        return Action(action)

    def action_values(self, belief: Belief) -> dict[Action, float]:
        """Return each action's expected reward, plus a search's estimate of the beliefs that follow it."""
        belief = exact_belief(belief)
        return {action: backup(belief, action, self._value) for action in belief.rules.actions}

    def grown_tree(self, belief: Belief) -> Tree:
        """Return the tree of a search on this belief, which the next search overwrites.

        Under a budget of simulations, it is the same tree that `plan` grows.
        """
        belief = exact_belief(belief)
        return self._grow(belief, self._homing.horizon(belief.components, belief.steps_left))

    def _value(self, belief: WumpusBelief) -> float:
        """Estimate the score to come: that of leaving now, plus what exploring first would add."""
        components = belief.components
        steps = belief.steps_left
        homing = Homing(belief)  # the belief may have other rules than the agent
        if is_on_gold(components):
            return backup(belief, Action.GRAB, self._value)
        if ends_with_the_gold(belief.rules) and not homing.must_climb:
            if has_seen_gold(components):
                return fetch_value(belief)
            return self._best_macro(belief, steps)[0]
        leaving = homing.leaving_value(components, steps)
        if has_seen_gold(components):
            return leaving
        return leaving + self._best_macro(belief, homing.horizon(components, steps))[0]

    def _best_macro(self, belief: WumpusBelief, horizon: int) -> tuple[float, int]:
        """Search, and return the gain over leaving now of the macro-action tried most, and that macro-action.

        If it gains nothing, they are 0 and STOP.
        """
        root = self._grow(belief, horizon).nodes[ROOT]
        macro = int(root["visits"].argmax())
        gain = float(root["values"][macro])
        if macro != QUIT and gain > 0:
            return gain, macro
        return 0.0, STOP

    def _grow(self, belief: WumpusBelief, horizon: int) -> Tree:
        """Spend one decision's budget on simulations of up to `horizon` steps, and return their tree."""
        model = belief.model
        tree = self._tree.value
        if tree.particle["pits"].dtype != model.only.dtype:  # a belief on a board of another size
            tree = new_tree(self._simulations + 1, model)
        clear(tree, draw(self._seed, belief.steps_left))
        parameters = Parameters(model, self._exploration, self._discount)
        cumulative = belief.components["weight"].cumsum()
        run_simulations = partial(simulate, tree, parameters, belief.components, cumulative, horizon)
        if self._seconds is None:
            run_simulations(self._simulations)
            return tree

        run_simulations(0)  # so that compiling is not taken out of the budget
        deadline = time.perf_counter() + self._seconds
        for done in range(0, self._simulations, _SIMULATIONS_BETWEEN_CLOCK_READINGS):
            run_simulations(min(_SIMULATIONS_BETWEEN_CLOCK_READINGS, self._simulations - done))
            if time.perf_counter() > deadline:
                break
        return tree


def pomcp_agent(
    rules: Rules | None,
    seed: int | None,
    *,
    simulations: int | None = None,
    seconds: float | None = None,
    exploration: float = 400.0,
    discount: float = 0.97,
) -> BeliefAgent:
    """Build pomcp. `Pomcp` describes the options."""
    prior = default_belief(rules)
    return BeliefAgent(rules, Pomcp(prior, seed, simulations, seconds, exploration, discount), prior)
