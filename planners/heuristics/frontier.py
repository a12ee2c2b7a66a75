"""The leaf heuristic: the expected score from exploring further, compared with leaving now.

`prospects_of` estimates how many new squares safe steps will reach, and what each pays and costs.
`exploration_value` adds that up over the steps that are left. It adds the value of taking risks once no safe
square remains, if there is time for that and a death costs little enough.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from belief.bitset import count, first, has, without_first
from belief.conditioning import N_ARRIVALS
from belief.factored import Component, Components, component_dtype, frontier_of, pits_of
from belief.hazards import fill_chances
from belief.model import BeliefModel, PerSquare
from belief.queries import gold_chance, wumpus_chance
from planners.assumptions import must_climb
from planners.heuristics.leaving import rough_steps_to_explore
from wumpus.board import WALL
from wumpus.jit.kernels import kernel
from wumpus.jit.structs import Struct
from wumpus.terms import Indices

_NEGLIGIBLE = 1e-9  # as a probability
_SHARE_OF_TURNS = 0.35  # among the steps of exploring
_LEAST_REACH = 0.01  # a square less likely than this to be reached leads nowhere


class HeuristicParameters(NamedTuple):
    """The tuned constants, chosen with `benchmarks/all_games.py --tuning`."""

    overlap: float = 0.5  # how far two ways into a square count as independent chances
    armed_threat: float = 0.3  # how much of an obstacle the wumpus is while the agent has an arrow
    steps_per_square: float = 2.2  # without slip
    slip_delay: float = 0.7  # how much slower exploring is if every move slips
    slip_risk: float = 0.6  # deaths for each new square, if every move slips and every square is deadly
    slips_per_neighbour: float = 0.5  # the share of slips that go towards any one neighbour
    p_survive_risk: float = 0.7  # for a risk that is taken when no safe square is left
    squares_per_risk: float = 4.0  # how many squares such a risk opens up
    least_time_price: float = 2.0  # in thousandths of a gold, so that putting a risk off is never free
    time_price_near_limit: float = 3.0  # in thousandths of a gold, once the steps left are counted
    doubt_markdown: float = 0.55  # the largest penalty for doubt about the agent's square, as a share
    contrast: float = 0.25  # the share of the differences between safe squares' values that is believed
    early_shot: float = 0.08  # the penalty for a shot while safe squares are left, as a share of a gold


@dataclass(frozen=True)
class LeafHeuristic(Struct):
    """The constants, and one thread's working memory."""

    parameters: HeuristicParameters
    dangers: PerSquare  # the chance of a hazard, whose breeze or stench would stop safe exploring
    reach: PerSquare  # the chance that safe steps lead there
    queue: Indices  # of squares, for the breadth-first search
    arrivals: Components  # room for `fill_arrivals`


def new_heuristic(model: BeliefModel) -> LeafHeuristic:
    """The tuned heuristic, with fresh working memory for the model's board."""
    n_squares = len(model.only)
    return LeafHeuristic(
        HeuristicParameters(),
        dangers=np.empty(n_squares),
        reach=np.empty(n_squares),
        queue=np.empty(n_squares, np.int64),
        arrivals=np.empty(N_ARRIVALS, component_dtype(model.only.dtype)),
    )


class Prospects(NamedTuple):
    """What lies ahead of an agent that goes on exploring."""

    n_reachable: float  # the new squares that safe steps will reach
    steps_per_square: float
    p_gold: float  # on each new square
    kill_reward: float  # the points for kills, for each new square
    cost: float  # the points that each new square costs, in steps and in the risk of slips
    is_last_gold: bool  # whether finding a gold ends the exploring
    p_fatal_slip: float  # on the way off this square
    at_stake: float  # the points that such a slip would lose
    p_survive_risk: float  # once no safe square is left
    p_gold_before_risk: float  # of finding a gold after one risk, before the next


@kernel
def prospects_of(heuristic: LeafHeuristic, component: Component, model: BeliefModel) -> Prospects:
    """The prospects of an agent that knows what this component knows."""
    rules = model.rules
    rewards = rules.rewards
    parameters = heuristic.parameters
    n_unvisited = max(count(model.inside[component.board] & ~component.visited), 1)
    p_slip = 1 - rules.slip_chances[component.candidate, 0]
    n_dangers, n_wumpuses = _fill_dangers(heuristic, component, model)

    p_fatal_slip = 0.0
    for beside in rules.adjacent_on[component.board][component.square]:
        if beside != WALL:
            p_fatal_slip += parameters.slips_per_neighbour * p_slip * heuristic.dangers[beside]
    carried = rewards.gold * component.golds_held if rules.wins_by_climbing else 0
    at_stake = float(carried - rewards.death)

    steps_per_square = parameters.steps_per_square * (1 + parameters.slip_delay * p_slip)
    walking = -steps_per_square * (rewards.move + _SHARE_OF_TURNS * (rewards.turn - rewards.move))
    slipping = parameters.slip_risk * p_slip * at_stake * n_dangers / n_unvisited

    n_reachable = _expected_reach(heuristic, component, model)
    p_gold = gold_chance(component, model)
    is_last_gold = component.n_golds == 1
    n_opened = min(parameters.squares_per_risk, max(n_unvisited - n_reachable, 0.0))
    p_still_exploring = 1 - n_reachable * p_gold if is_last_gold else 1.0
    p_gold_before_risk = p_gold * n_opened / max(p_still_exploring, p_gold, _NEGLIGIBLE)

    return Prospects(
        n_reachable=n_reachable,
        steps_per_square=steps_per_square,
        p_gold=p_gold,
        kill_reward=max(rewards.kill, 0) * min(n_wumpuses, component.arrows) / n_unvisited,
        cost=walking + slipping,
        is_last_gold=is_last_gold,
        p_fatal_slip=p_fatal_slip,
        at_stake=0.0 if must_climb(rules) else at_stake,  # it runs that risk anyway, to get home
        p_survive_risk=parameters.p_survive_risk,
        p_gold_before_risk=min(p_gold_before_risk, 0.5),
    )


@kernel
def exploration_value(prospects: Prospects, steps: float, gold: float, death: float) -> float:
    """The expected score of exploring for at most so many steps, over that of leaving now.

    `gold` and `death` are the points for finding a gold and for dying, also over leaving now.
    """
    n_squares = min(prospects.n_reachable, max(steps - 1, 0) / prospects.steps_per_square)
    n_found = n_squares * prospects.p_gold
    p_done = n_found if prospects.is_last_gold else 0.0
    cost = prospects.cost * (1 - p_done / 2)  # the last gold spares half of the squares, on average
    gain = n_found * gold + n_squares * (prospects.kill_reward - cost)

    has_time_for_risks = steps > 2 * prospects.steps_per_square * (prospects.n_reachable + 2)
    if has_time_for_risks:  # one after another until a gold or a death, which is a geometric series
        p_survive, p_gold = prospects.p_survive_risk, prospects.p_gold_before_risk
        one_risk = p_survive * p_gold * gold + (1 - p_survive) * death
        all_risks = one_risk / (1 - p_survive * (1 - p_gold))
        gain += max(all_risks, 0.0) * max(1 - p_done, 0.0)
    return max((1 - prospects.p_fatal_slip) * gain - prospects.p_fatal_slip * prospects.at_stake, 0.0)


@kernel
def price_of_time(
    heuristic: LeafHeuristic, component: Component, model: BeliefModel, steps_left: int
) -> float:
    """The points of exploration value that each step uses up: its slope, where no risk is taken."""
    prospects = prospects_of(heuristic, component, model)
    gold = float(model.rules.rewards.gold)
    more_steps = rough_steps_to_explore(component, model, steps_left + 2)
    fewer_steps = rough_steps_to_explore(component, model, steps_left - 2)
    with_more = exploration_value(prospects, more_steps, gold, -np.inf)
    with_fewer = exploration_value(prospects, fewer_steps, gold, -np.inf)
    return (with_more - with_fewer) / 4


@kernel
def slipperiness(component: Component, model: BeliefModel) -> float:
    """How much slip matters: from 0 without slip to 1 at an fp of 0.8 or less."""
    return min(5 * (1 - model.rules.slip_chances[component.candidate, 0]), 1.0)


@kernel
def _fill_dangers(heuristic: LeafHeuristic, component: Component, model: BeliefModel) -> tuple[float, float]:
    """Fill in `heuristic.dangers`. Returns their sum, and the expected number of live wumpuses."""
    dangers = heuristic.dangers
    fill_chances(model, pits_of(component, model), dangers)
    threat = heuristic.parameters.armed_threat if component.arrows else 1.0
    n_dangers = 0.0
    n_wumpuses = 0.0
    for square in range(len(dangers)):
        p_wumpus = wumpus_chance(component, model, square)
        dangers[square] += (1 - dangers[square]) * threat * p_wumpus
        n_dangers += dangers[square]
        n_wumpuses += p_wumpus
    return n_dangers, n_wumpuses


@kernel
def _expected_reach(heuristic: LeafHeuristic, component: Component, model: BeliefModel) -> float:
    """How many new squares safe steps will reach. This overwrites `heuristic.dangers`.

    It searches breadth first from the safe squares of the frontier. A square leads on to its neighbours with
    the chance that it has no breeze and no stench.
    """
    dangers, reach, queue = heuristic.dangers, heuristic.reach, heuristic.queue
    adjacent = model.rules.adjacent_on[component.board]
    for square in range(len(reach)):
        reach[square] = 0.0

    n_queued = 0
    frontier = frontier_of(component, model)
    while frontier:
        square, frontier = first(frontier), without_first(frontier)
        has_only_a_wumpus = has(component.wumpus, square) and not has(component.pits, square)
        if dangers[square] < _NEGLIGIBLE or (component.arrows > 0 and has_only_a_wumpus):
            reach[square] = 1.0
            queue[n_queued] = square
            n_queued += 1

    n_reached = 0.0
    n_expanded = 0
    while n_expanded < n_queued:
        square = queue[n_expanded]
        n_expanded += 1
        p_onward = reach[square] * (1 - dangers[square])
        n_reached += p_onward
        dangers[square] = 0  # whoever comes by way of it knows it to be clear
        for beside in adjacent[square]:
            if beside != WALL:
                p_onward *= 1 - dangers[beside]
        for beside in adjacent[square]:
            if p_onward > _LEAST_REACH and beside != WALL and not has(component.visited, beside):
                if reach[beside] == 0:
                    queue[n_queued] = beside
                    n_queued += 1
                chance = p_onward / (1 - dangers[beside])  # its own danger is counted when it is expanded
                better, worse = max(reach[beside], chance), min(reach[beside], chance)
                reach[beside] = better + heuristic.parameters.overlap * worse * (1 - better)
    return n_reached
