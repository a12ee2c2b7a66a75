"""Expectimax for an agent that knows its square and cannot slip, while the gold is unseen.

Only three things are worth deciding: to walk somewhere and step onto a new square, to walk somewhere and
shoot, or to leave. So an option is a whole path, and a belief is a single component. With a transposition
table the search goes to the end of the game. Without, it ends at the leaf heuristic wherever a branch has
become unlikely.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from belief.bitset import Mask, count, emptied, has
from belief.conditioning import N_ARRIVALS, fill_arrivals, observe_shot
from belief.factored import Component, Components, component_dtype, frontier_of, total_weight
from belief.model import BeliefModel
from belief.queries import safety
from planners.assumptions import ends_with_the_gold, has_one_step_cost
from planners.expectimax.deterministic.transpositions import (
    NO_TRANSPOSITIONS,
    TranspositionTable,
    key_of,
    slot_of,
    store,
)
from planners.heuristics.frontier import (
    LeafHeuristic,
    expected_reach,
    exploration_value,
    has_ample_steps,
    new_heuristic,
    prospects_of,
)
from planners.heuristics.leaving import leaving_values, way_home
from planners.heuristics.shortest_paths import FAR, PATH, Path, list_paths, safe_squares
from wumpus import Rules
from wumpus.coverage import Coverage
from wumpus.jit.kernels import Array, kernel, widen
from wumpus.jit.structs import Struct

LEAVE = -1  # in place of an option

COVERAGE = Coverage(
    "the search without slip",
    (
        *("fp", "size", "pits", "pit_probability", "max_steps", "random_start", "start", "heading"),
        *("rewards", "gold_paid_on", "ends_on_collecting", "may_climb", "may_release", "least_score"),
        *("sizes", "hide_size", "walls", "pit_region", "arrow_range", "may_leave_without_gold"),
        *("stench_outlives_wumpus", "stench_on_wumpus_square", "gold_may_be_on_start"),
    ),
    limits={"arrows": lambda rules: rules.arrows == 0},
)

_LEVELS = 24  # more than a solved game has new squares and shots
_ROOT_SLACK = 2  # how many steps further than the nearest safe square another may be, and still be tried
_DETOUR = 10.0  # the most steps that taking a risk now, and not after the safe squares, can save


@dataclass(frozen=True)
class DeterministicSearch(Struct):
    """All that the search's kernels take, for one thread."""

    model: BeliefModel
    heuristic: LeafHeuristic
    transpositions: TranspositionTable  # NO_TRANSPOSITIONS, unless the search is to be exact
    cut: float  # a branch with less than this share of the effort is a leaf
    trusted: Array  # [1]: squares that any option may use, whatever their risk. Only a bound has any.
    seen: Array  # [square, heading], for `list_paths`
    paths: Array  # [level, path]
    children: Array  # [level, percept]


def supports(rules: Rules) -> bool:
    """Whether the search holds for these rules, given no slip and a known square."""
    if not COVERAGE.covers(rules):
        return False
    can_stop = rules.wins_by_climbing or rules.rewards.no_op == 0
    return can_stop and has_one_step_cost(rules) and ends_with_the_gold(rules)


def new_search(model: BeliefModel, cut: float) -> DeterministicSearch:
    """A search with fresh working memory, no transposition table and no trusted square."""
    n_squares = len(model.only)
    return DeterministicSearch(
        model,
        new_heuristic(model),
        NO_TRANSPOSITIONS,
        cut,
        trusted=np.zeros(1, model.only.dtype),
        seen=np.zeros((n_squares, 4), np.bool_),
        paths=np.empty((_LEVELS, 4 * n_squares), PATH),
        children=np.empty((_LEVELS, N_ARRIVALS), component_dtype(model.only.dtype)),
    )


@kernel
def deterministic_value(
    search: DeterministicSearch, component: Component, steps: int, shot_steps: int, effort: float
) -> tuple[float, int]:
    """The expected score to come, and the best option: an index into `search.paths[0]`, or LEAVE.

    A shot uses up `shot_steps` of the steps. The work is in proportion to `effort`, which is at most 1.
    """
    return _value(search, component, 0.0, widen(0), steps, shot_steps, max(effort, search.cut))


@kernel
def _value(
    search: DeterministicSearch,
    component: Component,
    p_gold: float,
    level: int,
    steps: int,
    shot_steps: int,
    effort: float,
) -> tuple[float, int]:
    """The expected score to come from a knowledge state, and the index of its best path, or LEAVE.

    `p_gold` is the chance of a glitter on the square just entered. `effort` is shared out equally among the
    options, and by probability among their outcomes.
    """
    model = search.model
    rules = model.rules
    transpositions = search.transpositions
    remembers = len(transpositions.keys) > 0 and level > 0  # the root needs its option too
    key = key_of(component, p_gold > 0)
    if remembers:
        slot = slot_of(transpositions, key)
        if transpositions.keys[slot] == key or transpositions.room[0] < 0:
            return transpositions.values[slot], LEAVE

    safe = safe_squares(component, model, search.heuristic.dangers) | search.trusted[0]
    paths = search.paths[level]
    steps_home = 0
    steps_to_explore = steps
    if rules.wins_by_climbing:
        steps_home, _ = way_home(component, model, safe, search.seen, paths)
        steps_to_explore = steps - steps_home - 1
    best, with_gold = leaving_values(model, steps_home, steps)
    best_option = LEAVE

    if effort < search.cut or level + 1 == _LEVELS:
        prospects = prospects_of(search.heuristic, component, model)
        death = rules.rewards.death - best
        gold = _gain_from_gold(model, steps)
        n_reachable = expected_reach(search.heuristic, component, model)
        best += exploration_value(prospects, n_reachable, steps_to_explore - 1.0, gold, death)
    elif p_gold < 1:
        children = search.children[level]
        n_options = _list_options(search, component, safe, level, steps)
        for option in range(n_options):
            path = paths[option]
            steps_after = steps - path.steps if path.arrives else steps - path.steps - shot_steps
            if steps_after < 1 or _cannot_beat(search, component, path, best):
                continue
            if path.arrives:
                value, n_children = _step(search, component, path, children)
                p_gold_there = 1 / count(component.gold)
            else:
                value, n_children = _shot(search, component, path, children)
                p_gold_there = 0.0
            for child in children[:n_children]:
                if child.weight > 0:
                    share = effort * child.weight / n_options
                    onward, _ = _value(search, child, p_gold_there, level + 1, steps_after, shot_steps, share)
                    value += child.weight * onward
            if value > best:
                best, best_option = value, option

    value = p_gold * with_gold + (1 - p_gold) * best
    if remembers:
        store(transpositions, key, value)
    return value, best_option


@kernel
def _list_options(
    search: DeterministicSearch, component: Component, safe: Mask, level: int, steps: int
) -> int:
    """Put the paths worth trying at the front of `search.paths[level]`. Returns their number.

    A path that does not arrive on a new square ends in a shot. While there are safe squares, an inexact
    search takes no risk, and only goes to the nearest, except at the root when steps are scarce.
    """
    model = search.model
    paths = search.paths[level]
    is_exact = len(search.transpositions.keys) > 0
    frontier = frontier_of(component, model)
    is_stuck = not frontier & safe
    compares_routes = level == 0 and not has_ample_steps(model, steps)
    targets = frontier
    slack = FAR
    if not (is_exact or is_stuck):
        targets = frontier & safe
        slack = _ROOT_SLACK if compares_routes else 0
    n_paths = list_paths(model, component, component.visited, targets, slack, search.seen, paths)

    tries_all = is_exact or is_stuck or compares_routes
    was_smelt = bool(component.wumpus & (frontier | search.trusted[0]))
    may_shoot = tries_all and component.arrows > 0 and was_smelt
    # An inexact search tries only the shortest path to each risky square, and to a shot at each suspect.
    entered, aimed_at = emptied(safe), emptied(safe)
    n_kept = 0
    for path in paths[:n_paths]:
        square = widen(path.square)
        keep = False
        if path.arrives and has(safe, square):
            keep = tries_all or n_kept == 0
        elif path.arrives and (is_exact or not has(entered, square)):
            keep = _may_be_worth_its_risk(search, component, square, steps, is_stuck)
            entered |= model.only[square]
        elif may_shoot and has(component.visited, square):
            in_line = model.line_of_fire[square, path.heading] & component.wumpus
            keep = bool(in_line if is_exact else in_line & ~aimed_at)
            aimed_at |= in_line
        if keep:
            paths[n_kept] = path
            n_kept += 1
    return n_kept


@kernel
def _may_be_worth_its_risk(
    search: DeterministicSearch, component: Component, square: int, steps: int, is_stuck: bool
) -> bool:
    """Whether to try a risky square: its expected loss must be less than the gain from the gold.

    While safe squares remain, the gold on one of them would make the risk needless. Taking it early must
    then lose less than the walk that it saves.
    """
    rewards = search.model.rules.rewards
    loss = (1 - safety(component, search.model, square)) * (rewards.gold - rewards.death)
    if loss >= _gain_from_gold(search.model, steps):
        return False
    return is_stuck or loss / count(component.gold) < _DETOUR * -rewards.step


@kernel
def _gain_from_gold(model: BeliefModel, steps: int) -> float:
    """What the gold is worth over giving up. An agent that may not leave without it is spared the wait."""
    rewards = model.rules.rewards
    if model.rules.may_leave_without_gold:
        return float(rewards.gold)
    return float(rewards.gold - steps * rewards.no_op)


@kernel
def _cannot_beat(search: DeterministicSearch, component: Component, path: Path, best: float) -> bool:
    """Whether an option would not beat `best` even if the gold were certain to follow."""
    rewards = search.model.rules.rewards
    survival = safety(component, search.model, widen(path.square)) if path.arrives else 1.0
    at_best = survival * rewards.gold + (1 - survival) * (rewards.death - rewards.step)
    return path.steps * rewards.step + at_best <= best


@kernel
def _step(
    search: DeterministicSearch, component: Component, path: Path, children: Components
) -> tuple[float, int]:
    """Fill in a child for each percept on a new square. Returns the expected reward and their number."""
    rewards = search.model.rules.rewards
    fill_arrivals(component, search.model, widen(path.square), children)
    for child in children:
        child.heading = path.heading
    survival = total_weight(children)
    return (path.steps - 1 + survival) * rewards.step + (1 - survival) * rewards.death, N_ARRIVALS


@kernel
def _shot(
    search: DeterministicSearch, component: Component, path: Path, children: Components
) -> tuple[float, int]:
    """Fill in a child for a miss and one for a hit. Returns the reward and their number."""
    rewards = search.model.rules.rewards
    for hit in range(2):
        children[hit] = component
        child = children[hit]
        child.weight = 1.0
        child.square, child.heading = path.square, path.heading
        observe_shot(children[hit:], search.model, hit == 1)
    return float(path.steps * rewards.step + rewards.arrow), 2
