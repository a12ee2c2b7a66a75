"""Expectimax for an agent that knows its square and cannot slip, while the gold is unseen.

Only three things are worth deciding: to walk somewhere and step onto a new square, to walk somewhere and
shoot, or to leave. With a memo the search goes to the end of the game. Without, it ends at the `outlook`
wherever a branch has become unlikely.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from belief._filter import meet_pits, meet_wumpus, shoot
from belief._masks import Mask, count, emptied, has
from belief._model import Model, around
from belief._queries import safety
from planners._open.memo import NO_MEMO, Memo, key_of, slot_of, store
from planners._open.outlook import Outlook, prospect
from planners._open.walks import FAR, WALK, safe_squares, steps_home, survey
from wumpus._jit import Array, Record, kernel, widen

LEAVE = -1

_LEVELS = 24  # more than a solved game has new squares and shots
_ROOT_SLACK = 2  # how many steps further than the nearest safe square another may be, and still be tried
_DETOUR = 10.0  # the most points that taking a risk now, and not after the safe squares, can save


class Search(NamedTuple):
    model: Model
    outlook: Outlook
    memo: Memo  # NO_MEMO, unless the search is to be exact
    cut: float  # a branch with less than this share of the effort is a leaf
    seen: Array  # [square, heading]
    walks: Array  # [level, walk]
    children: Array  # [level, percept]


def new_search(model: Model, outlook: Outlook, cut: float) -> Search:
    n_squares = len(model.only)
    walks, children = np.empty((_LEVELS, 4 * n_squares), WALK), np.empty((_LEVELS, 4), outlook.imagined.dtype)
    return Search(model, outlook, NO_MEMO, cut, np.zeros((n_squares, 4), np.bool_), walks, children)


@kernel
def chart_value(
    search: Search, part: Record, gold_chance: float, level: int, steps: int, effort: float
) -> tuple[float, int]:
    """The expected score to come, and the best of `walks[level]`, or LEAVE.

    `gold_chance` is that of a glitter on the square just entered. `effort` is shared out among the options,
    and among their outcomes by probability.
    """
    model, memo = search.model, search.memo
    exact, key = len(memo.keys) > 0, key_of(part, gold_chance > 0)
    if exact and level > 0:
        slot = slot_of(memo, key)
        if memo.keys[slot] == key or memo.room[0] < 0:
            return memo.values[slot], LEAVE

    safe, walks = safe_squares(part, model, search.outlook.dangers), search.walks[level]
    home = steps_home(part, model, safe, search.seen, walks) if model.classic else 0
    best, with_gold = _leaving(search, home, steps)
    best_walk = LEAVE
    if effort < search.cut or level + 1 == _LEVELS:
        best += prospect(search.outlook, part, model, steps - home - model.classic)
    elif gold_chance < 1:
        n_options = _shortlist(search, part, safe, level)
        for i in range(n_options):
            walk, children = walks[i], search.children[level]
            left = steps - walk.steps - (not walk.arrives)
            if left < 1 or _is_hopeless(search, part, walk, best):
                continue
            n, value = (
                _step(search, part, walk, children) if walk.arrives else _shot(search, part, walk, children)
            )
            glitter = 1 / count(part.gold) if walk.arrives else 0.0
            for child in children[:n]:
                share = effort * child.mass / n_options
                value += child.mass * chart_value(search, child, glitter, level + 1, left, share)[0]
            if value > best:
                best, best_walk = value, i

    value = gold_chance * with_gold + (1 - gold_chance) * best
    if exact and level > 0:
        store(memo, key, value)
    return value, best_walk


@kernel
def _leaving(search: Search, home: int, steps: int) -> tuple[float, float]:
    """What it is worth to explore no more: empty-handed, and with the gold underfoot."""
    rewards = search.outlook.rewards
    if not search.model.classic:
        return 0.0, float(rewards.gold)
    waiting, walk = float(steps * rewards.no_op), float((home + 1) * rewards.step)
    return max(walk, waiting), walk + rewards.gold if home + 2 <= steps else waiting


@kernel
def _shortlist(search: Search, part: Record, safe: Mask, level: int) -> int:
    """Move the walks worth trying to the front, and count them. One that does not arrive ends in a shot.

    An inexact search takes no risk while there are safe squares, and below the root goes to the nearest.
    """
    model, walks, exact = search.model, search.walks[level], len(search.memo.keys) > 0
    frontier = around(model, part.visited) & ~part.visited
    stuck = not frontier & safe
    targets, slack = (frontier, FAR) if exact or stuck else (frontier & safe, _ROOT_SLACK * (level == 0))
    n_walks = survey(model, part, part.visited, targets, slack, search.seen, walks)
    choosy = exact or stuck or level == 0
    may_shoot = choosy and part.has_arrow and bool(part.wumpus & frontier)  # which means that it was smelt
    kept, entered, aimed_at = 0, emptied(safe), emptied(safe)
    for walk in walks[:n_walks]:
        square, keep = widen(walk.square), False
        if walk.arrives and has(safe, square):
            keep = choosy or kept == 0
        elif walk.arrives and (exact or not has(entered, square)):
            keep = _may_be_worth_its_risk(search, part, square, stuck)
            entered |= model.only[square]
        elif may_shoot and has(part.visited, square):
            hits = model.line_of_fire[square, walk.heading] & part.wumpus
            keep = bool(hits if exact else hits & ~aimed_at)
            aimed_at |= hits
        if keep:
            walks[kept] = walk
            kept += 1
    return kept


@kernel
def _may_be_worth_its_risk(search: Search, part: Record, square: int, stuck: bool) -> bool:
    """While safe squares remain, the gold on one of them would make the risk needless."""
    rewards, risk = search.outlook.rewards, 1 - safety(part, search.model, square)
    return risk < 0.5 and (stuck or risk * (rewards.gold - rewards.death) / count(part.gold) < _DETOUR)


@kernel
def _is_hopeless(search: Search, part: Record, walk: Record, best: float) -> bool:
    """Whether a step would lose to `best` even if the gold were certain to follow."""
    rewards = search.outlook.rewards
    survival = safety(part, search.model, widen(walk.square)) if walk.arrives else 1.0
    return walk.steps * rewards.step + survival * rewards.gold + (1 - survival) * (rewards.death + 1) <= best


@kernel
def _step(search: Search, part: Record, walk: Record, children: Array) -> tuple[int, float]:
    """Fill in a chart for each percept on the new square. Returns their number and the expected reward."""
    model, rewards, square = search.model, search.outlook.rewards, widen(walk.square)
    n, survival = 0, 0.0
    for breeze in False, True:
        children[n] = part
        felt = children[n]
        felt.mass, felt.square, felt.heading = 1.0, square, walk.heading
        felt.visited |= model.only[square]
        felt.gold &= ~model.only[square]
        meet_pits(felt, model, square, breeze)
        children[n + 1] = felt
        for stench, child in enumerate(children[n : n + 1 + part.wumpus_alive]):
            if part.wumpus_alive:  # a dead one's stench says nothing about what matters
                meet_wumpus(child, model, square, stench == 1)
            if child.mass > 0:
                survival += child.mass
                children[n] = child
                n += 1
    return n, (walk.steps - 1 + survival) * rewards.step + (1 - survival) * rewards.death


@kernel
def _shot(search: Search, part: Record, walk: Record, children: Array) -> tuple[int, float]:
    n = 0
    for hit in False, True:
        children[n] = part
        child = children[n]
        child.mass, child.square, child.heading = 1.0, walk.square, walk.heading
        shoot(child, search.model, hit)
        n += child.mass > 0
    return n, float(walk.steps * search.outlook.rewards.step + search.outlook.rewards.arrow)
