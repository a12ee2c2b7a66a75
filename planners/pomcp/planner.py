"""The POMCP planner."""

from __future__ import annotations

import time

import numpy as np

from belief import Belief, WumpusBelief
from belief.queries import has_seen_gold, is_on_gold
from planners.assumptions import ends_with_the_gold
from planners.base import BeliefAgent, default_belief, exact_belief
from planners.batch import fresh_memories
from planners.expectimax.general.homing import Homing
from planners.expectimax.gold_seen import fetch_value
from planners.expectimax.reference import backup
from planners.macro_actions import N_MACROS, STOP, UNDECIDED, next_action_of
from planners.pomcp.tree import ROOT, Parameters, Tree, clear, new_tree, simulate
from planners.seeds import TrialSeeds
from wumpus import Action, Rules
from wumpus.support.checks import positive_number, probability, whole_number
from wumpus.support.random_streams import draw

DEFAULT_SIMULATIONS = 6000
MAX_SIMULATIONS = 10**9

_BETWEEN_CLOCK_READINGS = 250  # simulations


class Pomcp:
    """Grows a tree of simulated games for each macro-action, from worlds drawn from its belief.

    The budget for a decision is `simulations`, or `seconds`, or whichever runs out first if both are given.
    """

    def __init__(
        self,
        prior: WumpusBelief,
        seed: int | None,
        budget: tuple[int | None, float | None],
        exploration: float,
        discount: float,
    ) -> None:
        simulations, seconds = budget
        if simulations is None:
            simulations = DEFAULT_SIMULATIONS if seconds is None else MAX_SIMULATIONS
        self._simulations = whole_number("simulations", simulations, 1, MAX_SIMULATIONS)
        self._seconds = None if seconds is None else positive_number("seconds", seconds)
        self._exploration = positive_number("exploration", exploration)
        self._discount = positive_number("discount", probability("discount", discount))
        self._tree = new_tree(self._simulations + 1, prior.model)
        self._homing = Homing(prior)
        self._seeds = TrialSeeds(seed)

    def reset(self, rng: np.random.Generator | None = None) -> None:
        self.memory = fresh_memories(1)
        self._seed = self._seeds.next_seed(rng)

    def action_values(self, belief: Belief) -> dict[Action, float]:
        """Each action's expected reward, plus a search's estimate of each belief that can follow it."""
        return {action: backup(exact_belief(belief), action, self._value) for action in belief.rules.actions}

    def _value(self, belief: WumpusBelief) -> float:
        homing, components, steps = Homing(belief), belief.components, belief.steps_left
        if is_on_gold(components):
            return backup(belief, Action.GRAB, self._value)
        if ends_with_the_gold(belief.rules) and not homing.must_climb:
            return fetch_value(belief) if has_seen_gold(components) else self._best(belief, steps)[0]
        leaving, _ = homing.best_macro(components, steps, urgency=1.0, explores=False)
        return (
            leaving
            if has_seen_gold(components)
            else leaving + self._best(belief, homing.horizon(components, steps))[0]
        )

    def plan(self, belief: Belief) -> Action:
        belief = exact_belief(belief)
        homing, components, steps, memory = (
            self._homing,
            belief.components,
            belief.steps_left,
            self.memory[0],
        )
        urgency = homing.urgency(components, memory) if homing.must_climb else 1.0  # else waiting is free
        if is_on_gold(components):
            return Action.GRAB
        if memory["pending_macro"] == UNDECIDED and not memory["leaving"]:
            done = has_seen_gold(components) or urgency > 1
            macro = STOP if done else self._best(belief, homing.horizon(components, steps))[1]
            memory["leaving"], memory["pending_macro"] = (
                (True, UNDECIDED) if macro == STOP else (False, macro)
            )
        if memory["leaving"]:
            return homing.leave(components, steps, urgency, memory)
        action, memory["pending_macro"] = next_action_of(int(memory["pending_macro"]))
        return Action(action)

    def grown_tree(self, belief: Belief) -> Tree:
        """The tree of a search on this belief. Under a budget of simulations, `plan` grows the same one."""
        belief = exact_belief(belief)
        self._grow(belief, self._homing.horizon(belief.components, belief.steps_left))
        return self._tree

    def _best(self, belief: WumpusBelief, horizon: int) -> tuple[float, int]:
        """Search, and give the macro-action tried most and its mean return over that of leaving now."""
        self._grow(belief, horizon)
        root = self._tree.nodes[ROOT]
        macro = int(root["visits"].argmax())
        value = float(root["values"][macro])
        return (value, macro) if macro < N_MACROS and value > 0 else (0.0, STOP)

    def _grow(self, belief: WumpusBelief, horizon: int) -> None:
        model, components = belief.model, belief.components
        parameters = Parameters(model, self._exploration, self._discount)
        if self._tree.particle["pits"].dtype != model.only.dtype:  # a belief from another board
            self._tree = new_tree(self._simulations + 1, model)
        clear(self._tree, draw(self._seed, belief.steps_left))
        arguments = self._tree, parameters, components, components["weight"].cumsum(), horizon
        if self._seconds is None:
            simulate(*arguments, self._simulations)
            return
        simulate(*arguments, 0)  # so that compiling is not taken out of the budget
        deadline = time.perf_counter() + self._seconds
        for done in range(0, self._simulations, _BETWEEN_CLOCK_READINGS):
            simulate(*arguments, min(_BETWEEN_CLOCK_READINGS, self._simulations - done))
            if time.perf_counter() > deadline:
                break


def pomcp_agent(
    rules: Rules | None,
    seed: int | None,
    *,
    simulations: int | None = None,
    seconds: float | None = None,
    exploration: float = 400.0,
    discount: float = 0.97,
) -> BeliefAgent:
    prior = default_belief(rules)
    return BeliefAgent(rules, Pomcp(prior, seed, (simulations, seconds), exploration, discount), prior)
