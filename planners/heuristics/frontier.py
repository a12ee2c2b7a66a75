"""The leaf heuristic: the expected score from exploring further, compared with leaving now.

It is the value of a simple policy. Visit the new squares that safe steps will reach, as far as time allows.
Then, if that pays, go on over the others at their average risk. `prospects_of` estimates how many squares
there are of each kind, and `exploration_value` adds up what they pay and cost.

Under slip a square with a breeze or a stench is itself a risk, because the move off it may go astray. The
last section prices that, for a search that knows which square the agent is about to enter.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from belief.apart import Clashes, content_weights, weigh_contents
from belief.bitset import count, first, has, without_first
from belief.factored import Component, frontier_of, pits_of
from belief.hazards import fill_chances
from belief.model import BeliefModel, PerSquare
from belief.queries import gold_chance, wumpus_chance
from wumpus.board import WALL
from wumpus.dynamics import HAS_GOLD, HAS_PIT, HAS_WUMPUS, PITS, WUMPUSES
from wumpus.jit.kernels import Array, allocating_kernel, inlined_kernel, kernel, widen
from wumpus.jit.structs import Struct
from wumpus.terms import LEFT_TURN, RIGHT_TURN, Indices

NEGLIGIBLE = 1e-9  # as a probability
_AMPLE_STEPS_PER_SQUARE = 3
_LEAST_REACH = 0.01  # a square less likely than this to be reached leads nowhere

Hazards = Array  # [PITS or WUMPUSES, square]: the chance of a pit, or of a live wumpus
Ways = tuple[float, float, float, float]  # [heading]: a chance on the neighbour that way, or 0 for a wall


class Tuning(NamedTuple):
    """All the tuned constants of the searches without a table. The last five are the general search's."""

    steps_per_square: float = 2.3  # of exploring without slip
    armed_threat: float = 0.3  # how much of a wumpus's danger is left while the agent has an arrow
    extra_slip: float = 1.3  # a factor on slip in relaxed values, for the wrong moves of an agent in doubt
    time_price: float = 0.02  # of a step, as a share of the gold that a new square holds on average
    doubt_penalty: float = 0.08  # the share of a leaf's value that goes in full doubt, without slip
    delay_penalty: float = 0.05  # the share that goes while the agent has yet to enter a new square
    trust: float = 0.65  # the weight of a branch's search; the rest stays with its leaf, and errors cancel


@dataclass(frozen=True)
class LeafHeuristic(Struct):
    """The constants, and one thread's working memory. `prospects_of` fills in the first two arrays."""

    tuning: Tuning
    hazards: Hazards
    dangers: PerSquare  # the chance of either hazard, where a wumpus counts for less if it can be shot
    p_clear: PerSquare  # the chance of no danger, for the breadth-first search
    reach: PerSquare  # the chance that safe steps lead there
    queue: Indices  # of squares


def new_heuristic(model: BeliefModel) -> LeafHeuristic:
    """The tuned heuristic, with fresh working memory for the model's board."""
    n_squares = len(model.only)
    return LeafHeuristic(
        Tuning(),
        hazards=np.empty((2, n_squares)),
        dangers=np.empty(n_squares),
        p_clear=np.empty(n_squares),
        reach=np.empty(n_squares),
        queue=np.empty(n_squares, np.int64),
    )


class Prospects(NamedTuple):
    """What a new square holds and costs, on average."""

    n_harmless: float  # the new squares that hold no hazard, whether or not safe steps will reach them
    danger: float  # the chance that a new square kills an agent that enters it blindly
    p_gold: float  # on one that does not
    is_last_gold: bool  # whether finding a gold ends the exploring
    kill_reward: float  # the points for kills
    steps_per_square: float
    cost: float  # the points that those steps cost


@kernel
def prospects_of(heuristic: LeafHeuristic, component: Component, model: BeliefModel) -> Prospects:
    """The prospects of an agent that knows what this component knows."""
    rules = model.rules
    rewards = rules.rewards
    hazards, dangers = heuristic.hazards, heuristic.dangers
    fill_chances(model, pits_of(component, model), hazards[PITS])
    threat = wumpus_threat(heuristic, component)
    n_pits = 0.0
    n_wumpuses = 0.0
    n_dangers = 0.0
    for square in range(len(dangers)):
        p_pit, p_wumpus = hazards[PITS, square], wumpus_chance(component, model, square)
        hazards[WUMPUSES, square] = p_wumpus
        dangers[square] = p_pit + (1 - p_pit) * threat * p_wumpus
        n_pits += p_pit
        n_wumpuses += p_wumpus
        n_dangers += dangers[square]

    n_unvisited = max(count(model.inside[component.board] & ~component.visited), 1)
    p_gold = gold_chance(component, model)
    if component.n_golds > 0:  # under the rule `apart`, so many golds share fewer squares
        n_barred = n_pits * rules.clashes[HAS_PIT | HAS_GOLD]
        n_barred += n_wumpuses * rules.clashes[HAS_WUMPUS | HAS_GOLD]
        p_gold = min(p_gold * (n_unvisited / max(n_unvisited - n_barred, 1.0)), 1.0)

    p_slip = effective_slip(component, model)
    steps_per_square = heuristic.tuning.steps_per_square / (1 - p_slip)
    n_turns = heuristic.tuning.steps_per_square / 3  # of those steps; slip adds only moves
    move = rewards.move + p_slip / 2 * (rewards.bump - rewards.move)  # along a wall, half of the slips bump
    return Prospects(
        n_harmless=n_unvisited - n_dangers,
        danger=n_dangers / n_unvisited,
        p_gold=p_gold,
        is_last_gold=component.n_golds == 1,
        kill_reward=max(rewards.kill, 0) * min(n_wumpuses, component.arrows) / n_unvisited,
        steps_per_square=steps_per_square,
        cost=-(n_turns * rewards.turn + (steps_per_square - n_turns) * move),
    )


@inlined_kernel
def effective_slip(component: Component, model: BeliefModel) -> float:
    """The probability that a move does not go its likeliest way. It is largest at fp 1/3."""
    chances = model.rules.slip_chances[component.candidate]
    return 1 - max(chances[0], chances[1])  # the two sides are alike


@kernel
def after_one_square(prospects: Prospects) -> Prospects:
    """The prospects with one harmless square fewer."""
    return Prospects(max(prospects.n_harmless - 1, 0.0), *prospects[1:])


@kernel
def wumpus_threat(heuristic: LeafHeuristic, component: Component) -> float:
    """How much of a wumpus's danger counts: all of it, unless the agent can shoot."""
    return heuristic.tuning.armed_threat if component.arrows else 1.0


@kernel
def expected_reach(heuristic: LeafHeuristic, component: Component, model: BeliefModel) -> float:
    """How many new squares safe steps will reach. Call `prospects_of` first. It fills in `heuristic.reach`.

    It searches breadth first from the safe squares of the frontier. A square leads on to its neighbours with
    the chance that it has no breeze and no stench.
    """
    p_clear, reach, queue = heuristic.p_clear, heuristic.reach, heuristic.queue
    adjacent = model.rules.adjacent_on[component.board]
    for square in range(len(reach)):
        reach[square] = 0.0
        p_clear[square] = 1 - heuristic.dangers[square]

    n_queued = 0
    frontier = frontier_of(component, model)
    while frontier:
        square, frontier = first(frontier), without_first(frontier)
        can_be_shot_clear = component.arrows > 0 and heuristic.hazards[PITS, square] == 0
        if p_clear[square] > 1 - NEGLIGIBLE or can_be_shot_clear:
            reach[square] = 1.0
            queue[n_queued] = square
            n_queued += 1

    n_reached = 0.0
    n_expanded = 0
    while n_expanded < n_queued:
        square = queue[n_expanded]
        n_expanded += 1
        p_onward = reach[square] * p_clear[square]
        n_reached += p_onward
        p_clear[square] = 1.0  # whoever comes by way of it knows that
        for beside in adjacent[square]:
            if beside != WALL:
                p_onward *= p_clear[beside]
        for beside in adjacent[square]:
            if p_onward > _LEAST_REACH and beside != WALL and not has(component.visited, beside):
                if reach[beside] == 0:
                    queue[n_queued] = beside
                    n_queued += 1
                chance = p_onward / p_clear[beside]  # its own danger is counted when it is expanded
                reach[beside] += (1 - reach[beside]) * chance
    return n_reached


@kernel
def exploration_value(
    prospects: Prospects, n_reachable: float, steps: float, gold: float, death: float
) -> float:
    """The expected score of exploring for at most so many steps, over that of leaving now.

    Safe steps reach `n_reachable` new squares. `gold` and `death` are the points for finding a gold and for
    dying, also over leaving now.
    """
    n_safe = squares_in_time(prospects, n_reachable, steps)
    n_risky = max(squares_in_time(prospects, prospects.n_harmless, steps) - n_safe, 0.0)
    safe = n_safe * _square_value(prospects, n_safe / 2, gold, 0.0)
    risky = n_risky * _square_value(prospects, n_safe + n_risky / 2, gold, prospects.danger * death)
    risky /= 1 + prospects.danger * n_risky / 2  # a death cuts them short
    return max(safe + max(risky, 0.0), 0.0)


@inlined_kernel
def squares_in_time(prospects: Prospects, n_squares: float, steps: float) -> float:
    """How many of these squares the steps will visit: a smooth minimum, since the last ones lie far apart."""
    n_affordable = max(steps, 0.0) / prospects.steps_per_square
    return n_squares * n_affordable / math.sqrt(n_squares**2 + n_affordable**2 + NEGLIGIBLE)


@kernel
def has_ample_steps(model: BeliefModel, steps: int) -> bool:
    """Whether there is time to visit every square, so that their order costs a few steps, and no gold."""
    return steps >= _AMPLE_STEPS_PER_SQUARE * len(model.only)


@inlined_kernel
def _square_value(prospects: Prospects, n_before: float, gold: float, risk: float) -> float:
    """The expected score of a new square that has `n_before` others ahead of it, and this risk in points."""
    p_needed = max(1 - n_before * prospects.p_gold, 0.0) if prospects.is_last_gold else 1.0
    return prospects.p_gold * gold + prospects.kill_reward + p_needed * (risk - prospects.cost)


@allocating_kernel
def chances_on_entering(
    clashes: Clashes | None, model: BeliefModel, component: Component, square: int, rough: tuple[float, float]
) -> tuple[float, float]:
    """The exact chance of surviving a new square, and of a gold there if so. It is slow under `apart`.

    Without that rule the `rough` chances, from one factor at a time, are exact already.
    """
    if clashes is None:
        return rough
    deadly = HAS_PIT | HAS_WUMPUS if component.wumpus_alive else HAS_PIT
    weights = weigh_contents(component, model, content_weights(clashes, model, component), widen(square))
    total = 0.0
    safe = 0.0
    with_gold = 0.0
    for content, weight in enumerate(weights):
        total += weight
        if not content & deadly:
            safe += weight
            if content & HAS_GOLD:
                with_gold += weight
    if safe == 0:
        return 0.0, 0.0
    return safe / total, with_gold / safe


# The risk of slipping off a square


@inlined_kernel
def chances_beside(chances: PerSquare, neighbours: Indices) -> Ways:
    """The chances on a square's four `neighbours`, which are a row of the table of adjacent squares."""
    north, east, south, west = neighbours[0], neighbours[1], neighbours[2], neighbours[3]
    return (
        chances[north] if north != WALL else 0.0,
        chances[east] if east != WALL else 0.0,
        chances[south] if south != WALL else 0.0,
        chances[west] if west != WALL else 0.0,
    )


@inlined_kernel
def warning_chance(hazards: Ways) -> float:
    """The chance of a breeze or a stench from one of these hazards, taken as independent."""
    return 1 - (1 - hazards[0]) * (1 - hazards[1]) * (1 - hazards[2]) * (1 - hazards[3])


@inlined_kernel
def risk_towards(dangers: Ways, heading: int, p_slip: float) -> float:
    """The chance that a move with this heading is fatal."""
    aside = dangers[(heading + LEFT_TURN) % 4] + dangers[(heading + RIGHT_TURN) % 4]
    return (1 - p_slip) * dangers[heading] + p_slip / 2 * aside


@inlined_kernel
def least_risk(dangers: Ways, neighbours: Indices, p_slip: float) -> float:
    """The chance that the safest move off a square is fatal."""
    risk = 1.0
    for heading in range(4):
        if neighbours[heading] != WALL:
            risk = min(risk, risk_towards(dangers, heading, p_slip))
    return risk
