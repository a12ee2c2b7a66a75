"""What the planners that simulate games share, and three of them: despot, qmdp, and uba's rollouts.

Each takes any `Belief` under any rules. The searches are in `planners.simulation`; here are their options,
their budgets, and the step from a macro-action to the actions that make it up.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator

import numpy as np

from belief import Belief
from belief.estimation import checked_candidates
from planners.base import BeliefAgent, GameSeeds, default_belief
from planners.macro_actions import UNDECIDED
from planners.simulation import despot, qmdp, rollouts
from planners.simulation.scenarios import N_CHOICES, Simulator, draw_scenarios, next_action, simulator_for
from planners.time_budget import Deadline, checked_seconds
from wumpus import Action, Percept, Rules, World
from wumpus.jit.kernels import Array
from wumpus.support.checks import number_from, positive_number, probability, whole_number
from wumpus.support.random_streams import draw

MAX_SIMULATIONS = 10**9
MAX_SCENARIOS = 10_000  # of despot
MAX_DEPTH = 100  # of despot

ROLLOUT_SIMULATIONS = 512
DESPOT_SIMULATIONS = 3000
QMDP_SIMULATIONS = 50

_QMDP_BATCH = 5  # simulations between two readings of the clock


def batches(budget: int, size: int, deadline: Deadline) -> Iterator[tuple[int, int]]:
    """Yield how many simulations are done and how many to run next, until the budget or the time is spent."""
    for n_done in range(0, budget, size):
        yield n_done, min(size, budget - n_done)
        if deadline.has_passed():
            return


class SimulatingPlanner:
    """What these planners share: a budget for each decision, a seed, and the macro-action under way.

    The budget is `simulations`, or `seconds` of processor time, or whichever runs out first if both are
    given. `discount` applies to each step, in the search only.
    """

    def __init__(
        self, seed: int | None, simulations: int | None, seconds: float | None, discount: float
    ) -> None:
        if simulations is not None:
            simulations = whole_number("simulations", simulations, 1, MAX_SIMULATIONS)
        self._simulations = simulations
        self.seconds = checked_seconds(seconds)
        self.discount = positive_number("discount", probability("discount", discount))
        self._seeds = GameSeeds(seed)
        self.reset()

    def reset(self, rng: np.random.Generator | None = None) -> None:
        """Begin a new game."""
        self._seed = self._seeds.next_seed(rng)
        self.under_way: tuple[int, Percept | None] = UNDECIDED, None  # a macro-action, and what it began on

    def plan(self, belief: Belief) -> Action:
        """Return the next action of the macro-action under way; or of the best, if the percept is new."""
        macro, began_on = self.under_way
        percept = (belief.last_percept or Percept())._replace(bump=False, scream=False)
        if macro == UNDECIDED or percept != began_on:
            macro = self.best_macro(belief)
        action, macro = next_action(macro)
        self.under_way = macro, None if macro == UNDECIDED else percept
        return Action(action)

    def simulations_or(self, default: int) -> int:
        """Return the most simulations for a decision, which is `default` if no budget was given."""
        if self._simulations is not None:
            return self._simulations
        return default if self.seconds is None else MAX_SIMULATIONS

    def best_macro(self, belief: Belief) -> int:
        """Search, and return the macro-action to play."""
        raise NotImplementedError

    def _simulator_and_seed(self, belief: Belief) -> tuple[Simulator, int]:
        """Return the simulator of a belief's own rules, and the seed for a search from it."""
        fps = getattr(belief, "fp_candidates", None) or checked_candidates(belief.rules, None)
        return simulator_for(belief.rules, fps, self.discount), draw(self._seed, belief.steps_left)


class RolloutPlanner(SimulatingPlanner):
    """uba's planner for any rules: the default policy, except where rollouts clearly show a better action.

    `simulations` is the most scenarios in which it compares two. It draws the same ones in every game, so it
    is deterministic.
    """

    def __init__(self, simulations: int | None, seconds: float | None) -> None:
        super().__init__(0, simulations, seconds, discount=1.0)

    def reset(self, rng: np.random.Generator | None = None) -> None:
        super().reset()
        self._seed = 0

    def best_macro(self, belief: Belief) -> int:
        deadline = Deadline(self.seconds)
        simulator, seed = self._simulator_and_seed(belief)
        most = self.simulations_or(ROLLOUT_SIMULATIONS)
        return rollouts.best_macro(simulator, belief, most, deadline, seed)


class DespotPlanner(SimulatingPlanner):
    """Searches a tree over some `scenarios`, at most `depth` macro-actions deep. A simulation is a rollout.

    `regularisation` is the penalty, in points, for each node at which a policy departs from the default one.
    """

    def __init__(
        self,
        seed: int | None,
        simulations: int | None,
        seconds: float | None,
        scenarios: int,
        depth: int,
        regularisation: float,
        discount: float,
    ) -> None:
        super().__init__(seed, simulations, seconds, discount)
        self._n_scenarios = whole_number("scenarios", scenarios, 1, MAX_SCENARIOS)
        self._depth = whole_number("depth", depth, 1, MAX_DEPTH)
        self._penalty = number_from("regularisation", regularisation, 0, 1e9)

    def best_macro(self, belief: Belief) -> int:
        search = self.search(belief)
        root = search.nodes[despot.ROOT]
        if root["lower"] > root["default"]:
            return max(range(N_CHOICES), key=lambda macro: despot.bound_of(search, root, macro, False))
        usual, _ = rollouts.choices_in(search.simulator, search.scenarios, search.games)
        return usual

    def search(self, belief: Belief) -> despot.Despot:
        """Spend one decision's budget on trials, or less if the bounds meet, and return the search."""
        deadline = Deadline(self.seconds)
        simulator, seed = self._simulator_and_seed(belief)
        scenarios = draw_scenarios(belief, self._n_scenarios, seed)
        n_left = self.simulations_or(DESPOT_SIMULATIONS)
        search = despot.new_despot(simulator, scenarios, self._penalty, self._depth, n_left)
        at_a_time = MAX_SIMULATIONS if self.seconds is None else 1  # then the clock is read after each node
        while True:
            n_done = despot.run_trial(search, min(n_left, at_a_time))
            n_left -= n_done
            if not n_done or n_left <= 0 or deadline.has_passed():
                return search


class Qmdp(SimulatingPlanner):
    """Takes the action with the best mean Q_MDP. A simulation solves the MDP of one state that is drawn."""

    def plan(self, belief: Belief) -> Action:
        values = self.mean_q_values(belief)
        return Action(int(values.round(6).argmax()))

    def mean_q_values(self, belief: Belief) -> Array:
        """Return at [action] the mean Q_MDP over the states that the budget allows."""
        deadline = Deadline(self.seconds)
        simulator, seed = self._simulator_and_seed(belief)
        mdp = qmdp.new_mdp(len(simulator.distances))
        totals = np.zeros(len(Action))
        for n_done, n in batches(self.simulations_or(QMDP_SIMULATIONS), _QMDP_BATCH, deadline):
            states = belief.sample_batch(n, draw(seed, n_done))
            qmdp.add_q_values(simulator, mdp, states.records, states.caves, totals)
        return totals / (n_done + n)


KnownWorlds = Collection[World] | None


def despot_agent(
    rules: Rules | None,
    seed: int | None,
    known_worlds: KnownWorlds = None,
    *,
    simulations: int | None = None,
    seconds: float | None = None,
    scenarios: int = 200,
    depth: int = 10,
    regularisation: float = 20.0,
    discount: float = 0.99,
) -> BeliefAgent:
    """Build despot. `SimulatingPlanner` and `DespotPlanner` describe the options."""
    planner = DespotPlanner(seed, simulations, seconds, scenarios, depth, regularisation, discount)
    return BeliefAgent(rules, planner, default_belief(rules, known_worlds=known_worlds))


def qmdp_agent(
    rules: Rules | None,
    seed: int | None,
    known_worlds: KnownWorlds = None,
    *,
    simulations: int | None = None,
    seconds: float | None = None,
    discount: float = 0.95,
) -> BeliefAgent:
    """Build qmdp. `SimulatingPlanner` and `Qmdp` describe the options."""
    planner = Qmdp(seed, simulations, seconds, discount)
    return BeliefAgent(rules, planner, default_belief(rules, known_worlds=known_worlds))
