"""Expectimax for an agent that knows its square and cannot slip, while the gold is unseen.

Only three things are worth deciding: to walk somewhere and step onto a new square, to walk somewhere and
shoot, or to leave. With a transposition table the search goes to the end of the game. Without, it ends at the
leaf heuristic wherever a branch has become unlikely.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from belief.bayes_filter import N_ARRIVALS, fill_arrivals, observe_shot
from belief.bitset import Mask, count, emptied, has
from belief.factored import Component, Components, frontier_of, total_weight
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
from planners.heuristics.frontier import LeafHeuristic, exploration_value, prospects_of
from planners.heuristics.shortest_paths import FAR, NO_ACTION, PATH, Path, list_paths, safe_squares, way_home
from wumpus import Action, Rules
from wumpus.jit.kernels import Array, kernel, widen
from wumpus.jit.structs import Struct
from wumpus.rules import varies_only

LEAVE = -1

_SUPPORTED = (
    *("fp", "size", "pits", "pit_probability", "max_steps", "random_start", "start", "heading"),
    *("rewards", "gold_paid_on", "ends_on_collecting", "may_climb", "may_release", "least_score", "sizes"),
    *("pit_region", "arrows", "arrow_range", "hide_size"),
    *("stench_outlives_wumpus", "stench_on_wumpus_square", "gold_may_be_on_start"),
)

_LEVELS = 24  # more than a solved game has new squares and shots
_ROOT_SLACK = 2  # how many steps further than the nearest safe square another may be, and still be tried
_DETOUR = 10.0  # the most steps that taking a risk now, and not after the safe squares, can save


@dataclass(frozen=True)
class DeterministicSearch(Struct):
    model: BeliefModel
    heuristic: LeafHeuristic
    transpositions: TranspositionTable  # NO_TRANSPOSITIONS, unless the search is to be exact
    cut: float  # a branch with less than this share of the effort is a leaf
    trusted: Array  # [1]: squares that any option may use, whatever their risk. Only a bound has any.
    seen: Array  # [square, heading]
    paths: Array  # [level, path]
    children: Array  # [level, percept]


def supports(rules: Rules) -> bool:
    """Where the gold need not be carried out, stopping must be free."""
    may_stop = rules.mechanics.wins_by_climbing or rules.rewards.no_op == 0
    is_plain = has_one_step_cost(rules) and ends_with_the_gold(rules) and rules.arrows in (0, 1)
    return varies_only(rules, _SUPPORTED) and is_plain and may_stop


def holds_throughout(rules: Rules) -> bool:
    """Whether the agent knows its square from the first step to the last."""
    return supports(rules) and rules.fp == 1 and rules.size is not None and not rules.random_start


def new_search(model: BeliefModel, heuristic: LeafHeuristic, cut: float) -> DeterministicSearch:
    n_squares = len(model.only)
    paths, children = (
        np.empty((_LEVELS, 4 * n_squares), PATH),
        np.empty((_LEVELS, 4), heuristic.arrivals.dtype),
    )
    trusted, seen = np.zeros(1, model.only.dtype), np.zeros((n_squares, 4), np.bool_)
    return DeterministicSearch(model, heuristic, NO_TRANSPOSITIONS, cut, trusted, seen, paths, children)


@kernel
def deterministic_value(search: DeterministicSearch, component: Component, steps: int) -> tuple[float, int]:
    """The expected score to come, and the best of `paths[0]`, or LEAVE."""
    return _value(search, component, 0.0, widen(0), steps, 1.0)


@kernel
def _value(
    search: DeterministicSearch,
    component: Component,
    gold_chance: float,
    level: int,
    steps: int,
    effort: float,
) -> tuple[float, int]:
    """The same on any level.

    `gold_chance` is that of a glitter on the square just entered. `effort` is shared out among the options,
    and among their outcomes by probability.
    """
    model, transpositions = search.model, search.transpositions
    exact, key = len(transpositions.keys) > 0, key_of(component, gold_chance > 0)
    if exact and level > 0:
        slot = slot_of(transpositions, key)
        if transpositions.keys[slot] == key or transpositions.room[0] < 0:
            return transpositions.values[slot], LEAVE

    safe, paths = (
        safe_squares(component, model, search.heuristic.dangers) | search.trusted[0],
        search.paths[level],
    )
    home = way_home(component, model, safe, search.seen, paths)[0] if model.rules.wins_by_climbing else 0
    best, with_gold = _leaving(search, home, steps)
    best_path = LEAVE
    if effort < search.cut or level + 1 == _LEVELS:
        prospects, left = (
            prospects_of(search.heuristic, component, model),
            steps - home - model.rules.wins_by_climbing,
        )
        best += exploration_value(
            prospects, float(left), float(model.rules.rewards.gold), model.rules.rewards.death - best
        )
    elif gold_chance < 1:
        n_options = _list_options(search, component, safe, level)
        for i in range(n_options):
            path, children = paths[i], search.children[level]
            left = steps - path.steps - (not path.arrives)
            if left < 1 or _can_prune(search, component, path, best):
                continue
            value = (
                _step(search, component, path, children)
                if path.arrives
                else _shot(search, component, path, children)
            )
            glitter = 1 / count(component.gold) if path.arrives else 0.0
            for child in children[: N_ARRIVALS if path.arrives else 2]:
                if child.weight > 0:
                    share = effort * child.weight / n_options
                    value += child.weight * _value(search, child, glitter, level + 1, left, share)[0]
            if value > best:
                best, best_path = value, i

    value = gold_chance * with_gold + (1 - gold_chance) * best
    if exact and level > 0:
        store(transpositions, key, value)
    return value, best_path


@kernel
def _leaving(search: DeterministicSearch, home: int, steps: int) -> tuple[float, float]:
    """What it is worth to explore no more: empty-handed, and with the gold underfoot."""
    rewards = search.model.rules.rewards
    if not search.model.rules.wins_by_climbing:
        return 0.0, float(rewards.gold)
    waiting, climbing = float(steps * rewards.no_op), float((home + 1) * rewards.step)
    return max(climbing, waiting), climbing + rewards.gold if home + 2 <= steps else waiting


@kernel
def leaving_action(search: DeterministicSearch, component: Component, steps: int) -> int:
    """That of an agent that explores no more. NO_ACTION if safe steps cannot bring a seen gold out."""
    model, rewards = search.model, search.model.rules.rewards
    safe = safe_squares(component, model, search.heuristic.dangers)
    home, action = way_home(component, model, safe, search.seen, search.paths[0])
    if component.gold_lying or (component.golds_held and home >= steps):
        return NO_ACTION
    pays = component.golds_held or (home + 1) * rewards.step > steps * rewards.no_op
    return action if model.rules.wins_by_climbing and pays else Action.NO_OP.value


@kernel
def _list_options(search: DeterministicSearch, component: Component, safe: Mask, level: int) -> int:
    """Move the paths worth trying to the front, and count them. One that does not arrive ends in a shot.

    An inexact search takes no risk while there are safe squares, and below the root goes to the nearest.
    """
    model, paths, exact = search.model, search.paths[level], len(search.transpositions.keys) > 0
    frontier = frontier_of(component, model)
    stuck = not frontier & safe
    targets, slack = (frontier, FAR) if exact or stuck else (frontier & safe, _ROOT_SLACK * (level == 0))
    n_paths = list_paths(model, component, component.visited, targets, slack, search.seen, paths)
    tries_all = exact or stuck or level == 0
    was_smelt = bool(component.wumpus & (frontier | search.trusted[0]))
    may_shoot = tries_all and component.arrows and was_smelt
    kept, entered, aimed_at = 0, emptied(safe), emptied(safe)
    for path in paths[:n_paths]:
        square, keep = widen(path.square), False
        if path.arrives and has(safe, square):
            keep = tries_all or kept == 0
        elif path.arrives and (exact or not has(entered, square)):
            keep = _may_be_worth_its_risk(search, component, square, stuck)
            entered |= model.only[square]
        elif may_shoot and has(component.visited, square):
            hits = model.line_of_fire[square, path.heading] & component.wumpus
            keep = bool(hits if exact else hits & ~aimed_at)
            aimed_at |= hits
        if keep:
            paths[kept] = path
            kept += 1
    return kept


@kernel
def _may_be_worth_its_risk(
    search: DeterministicSearch, component: Component, square: int, stuck: bool
) -> bool:
    """While safe squares remain, the gold on one of them would make the risk needless."""
    rewards, risk = search.model.rules.rewards, 1 - safety(component, search.model, square)
    loss = risk * (rewards.gold - rewards.death)
    return loss < rewards.gold and (stuck or loss / count(component.gold) < _DETOUR * -rewards.step)


@kernel
def _can_prune(search: DeterministicSearch, component: Component, path: Path, best: float) -> bool:
    """Whether a step would lose to `best` even if the gold were certain to follow."""
    rewards = search.model.rules.rewards
    survival = safety(component, search.model, widen(path.square)) if path.arrives else 1.0
    at_best = survival * rewards.gold + (1 - survival) * (rewards.death - rewards.step)
    return path.steps * rewards.step + at_best <= best


@kernel
def _step(search: DeterministicSearch, component: Component, path: Path, children: Components) -> float:
    """Fill in a component for each percept on the new square. Returns the expected reward."""
    fill_arrivals(component, search.model, widen(path.square), children)
    rewards, survival = search.model.rules.rewards, total_weight(children)
    for child in children:
        child.heading = path.heading
    return (path.steps - 1 + survival) * rewards.step + (1 - survival) * rewards.death


@kernel
def _shot(search: DeterministicSearch, component: Component, path: Path, children: Components) -> float:
    """Likewise, for a miss and a hit."""
    rewards = search.model.rules.rewards
    for hit in range(2):
        children[hit] = component
        child = children[hit]
        child.weight, child.square, child.heading = 1.0, path.square, path.heading
        observe_shot(children[hit:], search.model, hit == 1)
    return float(path.steps * rewards.step + rewards.arrow)
