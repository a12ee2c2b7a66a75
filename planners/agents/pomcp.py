"""pomcp, the agent that plans by partially observable Monte-Carlo planning (Silver and Veness, 2010).

It takes any belief under any rules. Where the factored simulations cover them, they decide only how to
explore: which macro-action to play next, or to stop. The agent then grabs any gold at its feet, and once it
stops exploring it takes the way home that it shares with mra.
"""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from belief import Belief, WumpusBelief
from belief.queries import has_seen_gold, is_on_gold
from planners.agents.model_based.homing import Homing
from planners.agents.monte_carlo import KnownWorlds, SimulatingPlanner, batches
from planners.assumptions import ends_with_the_gold
from planners.base import BeliefAgent, default_belief
from planners.batch import fresh_memories
from planners.expectimax.gold_seen import fetch_value
from planners.expectimax.reference import backup
from planners.macro_actions import STOP, UNDECIDED, next_action_of
from planners.pomcp import factored, general
from planners.pomcp.particle import new_particles
from planners.pomcp.tree import QUIT, ROOT, Tree, new_tree
from planners.simulation.rollouts import choices_in
from planners.simulation.scenarios import draw_scenarios, new_simulations
from planners.time_budget import Deadline
from wumpus import Action, Rules
from wumpus.support.checks import positive_number
from wumpus.support.random_streams import draw

GENERAL_SIMULATIONS = 1000
FACTORED_SIMULATIONS = 6000

_BATCH = 250  # simulations between two readings of the clock


class Pomcp(SimulatingPlanner):
    """Grows a tree of simulated games before each macro-action. `exploration` is UCB1's constant."""

    def __init__(
        self,
        seed: int | None,
        simulations: int | None,
        seconds: float | None,
        exploration: float,
        discount: float,
    ) -> None:
        super().__init__(seed, simulations, seconds, discount)
        self._exploration = positive_number("exploration", exploration)

    def best_macro(self, belief: Belief) -> int:
        return int(self.search(belief).nodes["visits"][ROOT].argmax())

    def action_values(self, belief: Belief) -> dict[Action, float]:
        """Return each action's expected reward, plus a search's estimate of each belief that can follow."""
        return {action: backup(belief, action, self._value) for action in belief.rules.actions}

    def search(self, belief: Belief) -> Tree:
        """Spend one decision's budget, and return the tree. Without `seconds`, `plan` grows the same one."""
        budget = self.simulations_or(GENERAL_SIMULATIONS)
        deadline = Deadline(self.seconds)
        simulator, seed = self._simulator_and_seed(belief)
        tree = new_tree(budget, self._exploration)
        games = new_simulations(1, len(simulator.distances))
        n_scenarios = _BATCH // general.SIMULATIONS_OF_A_SCENARIO
        scenarios = draw_scenarios(belief, n_scenarios, seed)
        usual, _ = choices_in(simulator, scenarios, games)
        for n_done, n in batches(budget, _BATCH, deadline):
            if n_done:
                scenarios = draw_scenarios(belief, n_scenarios, draw(seed, n_done), scenarios)
            general.simulate(tree, simulator, scenarios, games, usual, n)
        return tree

    def _value(self, belief: Belief) -> float:
        """Estimate the score to come: the best macro-action's mean return, less the luck of its scenarios."""
        root = self.search(belief).nodes[ROOT]
        best = root["visits"].argmax()
        luck = root["baselines"][best] - np.average(root["baselines"], weights=root["visits"])
        return float(root["values"][best] - luck)


class FactoredPomcp(Pomcp):
    """Uses the factored simulations for each belief that they cover, and the general ones for any other."""

    def reset(self, rng: np.random.Generator | None = None) -> None:
        super().reset(rng)
        self.memory = fresh_memories(1)

    def plan(self, belief: Belief) -> Action:
        if not factored.covers(belief):
            return super().plan(belief)
        homing = _homing_for(belief.rules, belief.fp_candidates)
        components = belief.components
        memory = self.memory[0]
        is_overdue = homing.are_overdue(belief.arrays(), self.memory)[0]
        if is_on_gold(components):
            return Action.GRAB

        if memory["pending_macro"] == UNDECIDED and not memory["leaving"]:
            macro = STOP
            if not has_seen_gold(components) and not is_overdue:
                _, macro = self._best_exploring(belief)
            if macro == STOP:
                memory["leaving"] = True
            else:
                memory["pending_macro"] = macro
        if memory["leaving"]:
            homing.leave(belief.arrays(), self.memory, np.arange(1))
            return Action(int(memory["action"]))
        action, memory["pending_macro"] = next_action_of(int(memory["pending_macro"]))
        return Action(action)

    def search(self, belief: Belief) -> Tree:
        if not factored.covers(belief):
            return super().search(belief)
        budget = self.simulations_or(FACTORED_SIMULATIONS)
        deadline = Deadline(self.seconds)
        model, components = belief.model, belief.components
        horizon = int(_homing_for(belief.rules, belief.fp_candidates).horizons(belief.arrays())[0])
        tree = new_tree(budget, self._exploration)
        particles = new_particles(model, draw(self._seed, belief.steps_left))
        cumulative = components["weight"].cumsum()
        for _, n in batches(budget, _BATCH, deadline):
            factored.simulate(tree, model, self.discount, particles, components, cumulative, horizon, n)
        return tree

    def _value(self, belief: Belief) -> float:
        """Estimate the score to come: that of leaving now, plus what exploring first would add."""
        if not factored.covers(belief):
            return super()._value(belief)
        homing = _homing_for(belief.rules, belief.fp_candidates)
        components = belief.components
        if is_on_gold(components):
            return backup(belief, Action.GRAB, self._value)
        if ends_with_the_gold(belief.rules) and not homing.must_climb:
            if has_seen_gold(components):
                return fetch_value(belief)
            return self._best_exploring(belief)[0]
        leaving = homing.leaving_value(belief)
        if has_seen_gold(components):
            return leaving
        return leaving + self._best_exploring(belief)[0]

    def _best_exploring(self, belief: WumpusBelief) -> tuple[float, int]:
        """Search, and return the gain over leaving now of the macro-action tried most, and that macro-action.

        If it gains nothing, they are 0 and STOP.
        """
        root = self.search(belief).nodes[ROOT]
        macro = int(root["visits"].argmax())
        gain = float(root["values"][macro])
        if macro != QUIT and gain > 0:
            return gain, macro
        return 0.0, STOP


@lru_cache(maxsize=64)
def _homing_for(rules: Rules, fp_candidates: tuple[float, ...]) -> Homing:
    return Homing(WumpusBelief(rules, fp_candidates if rules.fp is None else None))


def pomcp_agent(
    rules: Rules | None,
    seed: int | None,
    known_worlds: KnownWorlds = None,
    *,
    simulations: int | None = None,
    seconds: float | None = None,
    exploration: float = 400.0,
    discount: float = 0.97,
) -> BeliefAgent:
    """Build pomcp. `SimulatingPlanner` and `Pomcp` describe the options."""
    planner = FactoredPomcp(seed, simulations, seconds, exploration, discount)
    return BeliefAgent(rules, planner, default_belief(rules, known_worlds=known_worlds))
