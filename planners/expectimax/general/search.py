"""Expectimax over the agent's doubt about its pose.

Each of the likeliest knowledge states gets its relaxed MDP values, which assume that the agent knows its
pose. The search finds how much of them is lost because it does not: one macro-action has to serve every pose
that the agent may be in. So a node adds up each pose's *advantage*, the value of the macro-action less that
of the pose, and then the losses of the nodes after each percept. At depth 1 that is QMDP (Littman, Cassandra
and Kaelbling, 1995).

A pose that enters a new square is *off the map*. Its value stays what it was there, and the search follows it
only for its breezes and stenches, and for the risk of slipping away from them in the wrong direction.

Nothing is normalised: a node's loss is times its probability.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from belief.bitset import has
from belief.conditioning import senses_on
from belief.factored import Components, same_knowledge
from belief.model import BeliefModel, PerSquare
from belief.queries import safety
from planners.expectimax.general.relaxed_mdp import (
    Objective,
    Relaxation,
    add_shots,
    faces_suspect,
    may_shoot,
    new_relaxation,
    shot_price,
    solve_without_shots,
)
from planners.heuristics.frontier import (
    NEGLIGIBLE,
    Ways,
    chances_beside,
    effective_slip,
    least_risk,
    risk_towards,
    warning_chance,
    wumpus_threat,
)
from planners.heuristics.leaving import climbing_reward
from planners.macro_actions import CLIMB, SHOT, STOP, TURNS_NEEDED, MacroValues, largest
from planners.merging import thin, thinned_to
from wumpus.board import WALL
from wumpus.dynamics import PITS, WUMPUSES, arrows_after_shot, destination, may_leave, way_of
from wumpus.jit.kernels import Array, Record, allocating_kernel, inlined_kernel, kernel, widen
from wumpus.jit.structs import Struct
from wumpus.terms import BREEZE, BUMP, GLITTER, N_SLIPS, STENCH

_LEAST_LEVELS = 64  # with up to this many steps left, on any board, each number of them has its own values

# A belief is thinned to as many components as have room in _VALUES_KEPT, within these limits. Those that slip
# makes are much alike, so half as many will do.
_FEWEST_COMPONENTS, _MOST_COMPONENTS = 8, 48
_VALUES_KEPT = 1_000_000

_N_PERCEPTS = 2 * BUMP  # those with no scream
_MAX_CHILDREN = 3 * N_SLIPS  # of a pose: a new square has a breeze, or else a stench, or neither
_CUT = 0.03  # a branch less likely than this is a leaf at any depth
_LIGHT = 0.02  # poses with less than this share of a branch are merged
_ROUNDING = 1e-7

_POSE = np.dtype(
    [
        ("weight", np.float64),  # probability from the root of the search
        ("value", np.float64),  # relaxed
        ("state", np.int16),  # which of the search's knowledge states
        ("square", np.int16),
        ("heading", np.int8),
        ("percept", np.int8),  # that leads here
        ("is_off_map", np.bool_),
    ],
    align=True,
)
Pose = Record
Poses = Array  # [pose] of _POSE: a belief in the search


@dataclass(frozen=True)
class MixtureSearch(Struct):
    """All that the search's kernels take, for one thread."""

    relaxation: Relaxation
    states: Components  # [knowledge state]
    hazards: Array  # [knowledge state]: its Hazards
    may_shoot: Array  # [knowledge state]: whether a shot is worth trying
    values: Array  # [knowledge state, level, square, heading]: the relaxed MDP values
    shooting: Array  # [knowledge state, level, square, heading]: the values just after a shot from there
    fewest_steps: Array  # [square, heading]: the shortest certain walk that has taken the first pose there
    hidden_risks: Array  # [macro-action]: what merging hides of the very next step's risk, in points
    p_squares: PerSquare  # all 0 between uses


def new_mixture_search(model: BeliefModel) -> MixtureSearch:
    """A search with fresh working memory."""
    n_squares = len(model.only)
    steps_across = model.width + n_squares // model.width
    n_levels = 1 + min(max(_LEAST_LEVELS, 3 * steps_across), model.rules.max_steps)
    shape = n_levels, n_squares, 4
    most = _MOST_COMPONENTS if model.rules.slip_chances[:, 0].max() == 1 else _MOST_COMPONENTS // 2
    n_states = 1 + int(np.clip(_VALUES_KEPT // np.prod(shape), _FEWEST_COMPONENTS, most))
    relaxation = new_relaxation(model, n_levels)
    return MixtureSearch(
        relaxation,
        states=np.empty(n_states, relaxation.cases.dtype),
        hazards=np.zeros((n_states, *relaxation.heuristic.hazards.shape)),
        may_shoot=np.zeros(n_states, np.bool_),
        values=np.zeros((n_states, *shape)),
        shooting=np.zeros((n_states, *shape)),
        fewest_steps=np.empty((n_squares, 4), np.int64),
        hidden_risks=np.zeros(CLIMB + 1),
        p_squares=np.zeros(n_squares),
    )


@allocating_kernel
def mixture_value(
    search: MixtureSearch, components: Components, objective: Objective, depth: int
) -> tuple[float, int]:
    """A belief's expected score to come, and the best macro-action, CLIMB or STOP.

    `depth` counts the macro-actions that can have more than one outcome.
    """
    model = search.relaxation.model
    merged = thinned_to(components, len(search.states) - 1)
    poses = _solve_components(search, merged, objective)
    relaxed = 0.0
    for pose in poses:
        relaxed += pose.weight * pose.value

    for macro in range(SHOT):
        search.hidden_risks[macro] = 0.0
    if len(merged) < len(components):
        at_stake = relaxed - objective.prices.death
        _add_risks(components, model, at_stake, search.hidden_risks)
        _add_risks(merged, model, -at_stake, search.hidden_risks)

    for square in range(len(search.fewest_steps)):
        for heading in range(4):
            search.fewest_steps[square, heading] = objective.steps + 1
    search.fewest_steps[poses[0].square, poses[0].heading] = 0
    is_certain = len(poses) > 0  # True, but a literal would make numba compile a second `_search`
    gain, macro = _search(search, objective, poses, widen(0), is_certain, depth)
    return relaxed + gain, macro


@allocating_kernel
def _solve_components(search: MixtureSearch, components: Components, objective: Objective) -> Poses:
    """Split each component into a pose and a knowledge state, which it may share, and solve those."""
    relaxation = search.relaxation
    states = search.states
    poses: Poses = np.zeros(len(components), _POSE)
    n_states = 0
    any_may_shoot = False
    for i, component in enumerate(components):
        state = 0
        while state < n_states and not same_knowledge(states[state], component):
            state += 1
        if state == n_states:
            n_states += 1
            states[state] = component
            search.may_shoot[state] = objective.explores and may_shoot(relaxation, component, objective.steps)
            any_may_shoot |= search.may_shoot[state]
        pose = poses[i]
        pose.weight = component.weight
        pose.state = state
        pose.square, pose.heading = component.square, component.heading

    for state in range(n_states):
        values, shooting = search.values[state], search.shooting[state]
        if any_may_shoot and len(poses) > 1:  # a shot that serves another pose may only waste the arrow here
            relaxation.cases[0] = states[state]
            relaxation.cases[0].arrows = arrows_after_shot(widen(states[state].arrows))
            solve_without_shots(relaxation, relaxation.cases[0], objective, shooting)
        mdp = solve_without_shots(relaxation, states[state], objective, values)
        for kind in PITS, WUMPUSES:
            for square, chance in enumerate(relaxation.heuristic.hazards[kind]):
                search.hazards[state, kind, square] = chance
        if search.may_shoot[state]:
            add_shots(relaxation, states[state], objective, mdp, values, shooting)

    for pose in poses:
        pose.value = search.values[pose.state, objective.top_level, pose.square, pose.heading]
    return poses


@allocating_kernel
def _search(
    search: MixtureSearch, objective: Objective, poses: Poses, used: int, is_certain: bool, depth: int
) -> tuple[float, int]:
    """The value of the belief `poses` less its relaxed value, after `used` steps; and its best macro-action.

    `is_certain` says that those steps could have had no other outcome. Such a walk takes no depth. Looking
    deeper only finds more losses, so the macro-actions are searched in order of their advantage.
    """
    children = np.empty(_MAX_CHILDREN * len(poses), _POSE)
    branch = np.empty(_MAX_CHILDREN * len(poses), _POSE)
    advantages = np.empty(CLIMB + 1)
    best = _fill_advantages(search, objective, poses, used, advantages)
    best_macro = STOP
    is_first = True
    while True:
        macro = largest(advantages)
        value = advantages[macro]
        advantages[macro] = -np.inf
        if value <= best + _ROUNDING:
            return best, best_macro
        if SHOT <= macro < CLIMB:  # it is not searched, so it must not win only because the others were
            if is_first:
                return value - _penalty(search, objective, poses), macro
            continue
        is_first = False

        used_after = used + _length(macro)
        n_children = _fill_children(search, objective, poses, used_after, macro, children)
        stays_certain = is_certain and macro < SHOT and _has_one_outcome(search, poses, children[:n_children])
        if stays_certain:
            if used_after >= search.fewest_steps[children[0].square, children[0].heading]:
                continue
            search.fewest_steps[children[0].square, children[0].heading] = used_after

        depth_after = depth if stays_certain else depth - 1
        trust = search.relaxation.heuristic.tuning.trust if objective.explores and not stays_certain else 1.0
        for percept in range(_N_PERCEPTS):
            if percept & GLITTER or value <= best or used_after >= objective.steps:
                continue
            n, weight = _gather(children[:n_children], percept, branch)
            if n == 0:
                continue
            loss = _penalty(search, objective, branch[:n])
            if depth_after > 0 and weight >= _CUT:
                n = thin(branch[:n], _LIGHT * weight, branch)
                deeper, _ = _search(search, objective, branch[:n], used_after, stays_certain, depth_after)
                loss += trust * (max(-deeper, 0.0) - loss)
            value -= loss
        if value > best:
            best, best_macro = value, macro


@kernel
def _gather(children: Poses, percept: int, branch: Poses) -> tuple[int, float]:
    """Copy the children with this percept to the front of `branch`. Returns their number and weight."""
    n = 0
    weight = 0.0
    for child in children:
        if child.percept == percept:
            branch[n] = child
            weight += child.weight
            n += 1
    return n, weight


@kernel
def _penalty(search: MixtureSearch, objective: Objective, poses: Poses) -> float:
    """An estimate of what a leaf will lose of its value from exploring, beyond the depth of the search.

    Doubt about the square will cost something, and the more so the more slip keeps it up. So will the next
    new square, whose losses the search has seen only for the poses that are off the map. Were that left out,
    it would always pay to put it off.
    """
    if not objective.explores:
        return 0.0
    rules = search.relaxation.model.rules
    tuning = search.relaxation.heuristic.tuning
    weight = 0.0
    lost_in_doubt = 0.0
    delayed = 0.0
    for pose in poses:
        state = search.states[pose.state]
        carried = rules.rewards.gold * state.golds_held if rules.wins_by_climbing else 0
        value = pose.weight * max(pose.value - carried, 0.0)
        p_slip = effective_slip(state, search.relaxation.model)
        lost_in_doubt += value * (tuning.doubt_penalty + tuning.extra_slip * p_slip**2)
        if not pose.is_off_map and p_slip > 0:
            delayed += value
        weight += pose.weight
        search.p_squares[pose.square] += pose.weight

    doubt = 1.0  # the chance that two poses, drawn at random, are on different squares
    for pose in poses:
        doubt -= (search.p_squares[pose.square] / weight) ** 2
        search.p_squares[pose.square] = 0.0
    return doubt * lost_in_doubt + tuning.delay_penalty * delayed


# Advantages


@kernel
def _fill_advantages(
    search: MixtureSearch, objective: Objective, poses: Poses, used: int, advantages: MacroValues
) -> float:
    """Fill in each macro-action's advantage, or -inf if it is pointless. Returns the advantage of STOP."""
    waiting = (objective.steps - used) * search.relaxation.model.rules.rewards.no_op
    for macro in range(CLIMB + 1):
        advantages[macro] = -search.hidden_risks[macro] if used == 0 else 0.0

    stopping = 0.0
    useful = 0  # a bit for each macro-action that does something for some pose
    for pose in poses:
        if pose.is_off_map:
            stopping += _add_off_map(search, objective, pose, waiting, advantages)
            useful |= (1 << SHOT) - 1
        else:
            stopping += pose.weight * (waiting - pose.value)
            useful |= _add_on_map(search, objective, pose, used, advantages)

    for macro in range(CLIMB + 1):
        if not useful >> macro & 1 or used + _length(macro) > objective.steps:
            advantages[macro] = -np.inf
    return stopping


@inlined_kernel
def _add_on_map(
    search: MixtureSearch, objective: Objective, pose: Pose, used: int, advantages: MacroValues
) -> int:
    """Add a pose's advantages, by its relaxed MDP values. Returns a bit for each useful macro-action."""
    model = search.relaxation.model
    rules = model.rules
    prices = objective.prices
    state = search.states[pose.state]
    values = search.values[pose.state]
    here = widen(pose.square)
    useful = 0
    for macro in range(SHOT):
        turns = TURNS_NEEDED[macro]
        faced = (pose.heading + macro) % 4
        level = max(objective.top_level - used - turns - 1, 0)
        turned = turns * prices.turn - pose.value
        stepping = turned
        for slip in range(N_SLIPS):
            chance = rules.slip_chances[state.candidate, slip]
            square, bump = destination(rules.adjacent_on[state.board], here, faced, slip)
            stepping += chance * ((prices.bump if bump else prices.step) + values[level, square, faced])
            if chance > 0 and not bump:  # a certain bump would only put the choice off
                useful |= 1 << macro
        advantages[macro] += pose.weight * stepping

        level = max(objective.top_level - used - turns - objective.shot_steps, 0)
        shooting = turned + shot_price(model, objective) + search.shooting[pose.state, level, here, faced]
        advantages[SHOT + macro] += pose.weight * shooting
        if search.may_shoot[pose.state] and faces_suspect(state, model, here, faced):
            useful |= 1 << (SHOT + macro)

    if _climbs_out(search, pose):
        climbing = climbing_reward(model, widen(state.golds_held))
        useful |= 1 << CLIMB
    else:  # a CLIMB that fails costs a step, and tells the agent where it is not
        level = max(objective.top_level - used - 1, 0)
        climbing = prices.step + rules.rewards.climb - rules.rewards.move + values[level, here, pose.heading]
    advantages[CLIMB] += pose.weight * (climbing - pose.value)
    return useful


@inlined_kernel
def _add_off_map(
    search: MixtureSearch, objective: Objective, pose: Pose, waiting: float, advantages: MacroValues
) -> float:
    """Add what each step risks over the safest, for a pose off the map. Returns its advantage of STOP."""
    rules = search.relaxation.model.rules
    state = search.states[pose.state]
    neighbours = rules.adjacent_on[state.board, pose.square]
    p_slip = 1 - rules.slip_chances[state.candidate, 0]
    dangers = _dangers_beside(search, pose)
    least = least_risk(dangers, neighbours, p_slip)
    at_stake = pose.value - objective.prices.death
    best = max(pose.value - least * at_stake, waiting)
    for macro in range(SHOT):
        faced = (pose.heading + macro) % 4
        risk = risk_towards(dangers, faced, p_slip)
        if neighbours[faced] == WALL:  # after a bump it has still to leave
            risk += (1 - p_slip) * least
        advantages[macro] += pose.weight * min(pose.value - risk * at_stake - best, 0.0)
    return pose.weight * (waiting - best)


@inlined_kernel
def _dangers_beside(search: MixtureSearch, pose: Pose) -> Ways:
    """The chance of a death on each neighbour of a pose's square, given its percept."""
    if not pose.percept & (BREEZE | STENCH):
        return 0.0, 0.0, 0.0, 0.0
    state = search.states[pose.state]
    pits, wumpuses = _hazards_beside(search, pose, widen(pose.square))
    by_pit = 1.0 if pose.percept & BREEZE else 0.0
    by_wumpus = wumpus_threat(search.relaxation.heuristic, state) if pose.percept & STENCH else 0.0
    if not has(state.visited, widen(pose.square)):  # then the percept is news, and Bayes' rule applies
        by_pit /= max(warning_chance(pits), NEGLIGIBLE)
        by_wumpus /= max(warning_chance(wumpuses), NEGLIGIBLE)
    return (
        min(by_pit * pits[0] + by_wumpus * wumpuses[0], 1.0),
        min(by_pit * pits[1] + by_wumpus * wumpuses[1], 1.0),
        min(by_pit * pits[2] + by_wumpus * wumpuses[2], 1.0),
        min(by_pit * pits[3] + by_wumpus * wumpuses[3], 1.0),
    )


@inlined_kernel
def _hazards_beside(search: MixtureSearch, pose: Pose, square: int) -> tuple[Ways, Ways]:
    """The chances of a pit and of a live wumpus on a square's neighbours, in a pose's knowledge state."""
    neighbours = search.relaxation.model.rules.adjacent_on[search.states[pose.state].board, square]
    hazards = search.hazards[pose.state]
    return chances_beside(hazards[PITS], neighbours), chances_beside(hazards[WUMPUSES], neighbours)


# Successors


@kernel
def _fill_children(
    search: MixtureSearch, objective: Objective, poses: Poses, used: int, macro: int, children: Poses
) -> int:
    """Fill in the poses after a step or CLIMB, once `used` steps are gone. Returns their number."""
    model = search.relaxation.model
    rules = model.rules
    level = max(objective.top_level - used, 0)
    n = 0
    for pose in poses:
        if macro == CLIMB:
            if not _climbs_out(search, pose):
                _move(search, pose, level, widen(pose.square), widen(pose.heading), children[n])
                children[n].percept = 0
                n += 1
            continue
        state = search.states[pose.state]
        faced = (pose.heading + macro) % 4
        for slip in range(N_SLIPS):
            chance = rules.slip_chances[state.candidate, slip]
            if chance == 0:
                continue
            square, bump = destination(rules.adjacent_on[state.board], widen(pose.square), faced, slip)
            child = children[n]
            _move(search, pose, level, square, faced, child)
            child.weight *= chance
            if has(state.visited, square):
                child.percept = senses_on(state, model, square) | bump
                n += 1
            elif bump:
                child.percept = pose.percept | bump
                n += 1
            elif objective.explores:
                n += _split_by_percept(search, objective, pose, way_of(faced, slip), children[n:])
    return n


@inlined_kernel
def _move(search: MixtureSearch, pose: Pose, level: int, square: int, heading: int, moved: Pose) -> None:
    """Fill in `moved`, but for its percept, as the pose on another square with another heading."""
    moved.weight = pose.weight
    moved.value = pose.value if pose.is_off_map else search.values[pose.state, level, square, heading]
    moved.state = pose.state
    moved.square, moved.heading = square, heading
    moved.is_off_map = pose.is_off_map


@inlined_kernel
def _split_by_percept(
    search: MixtureSearch, objective: Objective, pose: Pose, way: int, children: Poses
) -> int:
    """Turn `children[0]`, which went this way onto a new square, into a child for each percept there."""
    entered = children[0]
    square = widen(entered.square)
    if pose.is_off_map:
        p_safe = 1 - _dangers_beside(search, pose)[way]
    else:
        hazards = search.hazards[pose.state]
        p_safe = (1 - hazards[PITS, square]) * (1 - hazards[WUMPUSES, square])
    if p_safe < NEGLIGIBLE:
        return 0
    if not pose.is_off_map:  # the relaxed value counts the risk that has now been survived
        entered.value = (entered.value - (1 - p_safe) * objective.prices.death) / p_safe
    entered.is_off_map = True

    pits, wumpuses = _hazards_beside(search, pose, square)
    p_breeze = warning_chance(pits)
    p_stench = (1 - p_breeze) * warning_chance(wumpuses)
    weight = entered.weight * p_safe
    n = 0
    for percept, chance in (0, 1 - p_breeze - p_stench), (STENCH, p_stench), (BREEZE, p_breeze):
        if chance > NEGLIGIBLE:
            children[n] = entered
            children[n].weight = weight * chance
            children[n].percept = percept
            n += 1
    return n


@inlined_kernel
def _climbs_out(search: MixtureSearch, pose: Pose) -> bool:
    """Whether CLIMB ends the game from a pose on the map."""
    rules = search.relaxation.model.rules
    state = search.states[pose.state]
    is_on_exit = rules.may_climb and pose.square == state.exit and not pose.is_off_map
    return is_on_exit and may_leave(rules, state.golds_held > 0)


@kernel
def _length(macro: int) -> int:
    """The number of steps that a macro-action takes."""
    return 1 if macro == CLIMB else TURNS_NEEDED[macro % 4] + 1


@kernel
def _has_one_outcome(search: MixtureSearch, poses: Poses, children: Poses) -> bool:
    """Whether a step takes each pose to one visited square, and reveals nothing."""
    if len(children) != len(poses):
        return False
    for child in children:
        fp = search.relaxation.model.rules.slip_chances[search.states[child.state].candidate, 0]
        if fp < 1 or child.is_off_map or child.percept != children[0].percept:
            return False
    return True


@kernel
def _add_risks(components: Components, model: BeliefModel, points: float, risks: MacroValues) -> None:
    """Add to each macro-action's risk so many points, times the probability that its step is fatal."""
    for component in components:
        for way, square in enumerate(model.rules.adjacent_on[component.board, component.square]):
            if square == WALL or has(component.visited, widen(square)):
                continue
            risk = points * component.weight * (1 - safety(component, model, widen(square)))
            for slip in range(N_SLIPS):
                macro = (way - way_of(widen(component.heading), slip)) % 4  # it goes that way by this slip
                risks[macro] += risk * model.rules.slip_chances[component.candidate, slip]
