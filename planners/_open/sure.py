"""Expectimax for an agent that knows its square and cannot slip, while the gold is unseen.

Only three things are worth deciding: to walk somewhere and step onto a new square, to walk somewhere and
shoot, or to leave. With a memo the search goes to the end of the game. Without, it ends at the `outlook`
wherever a branch has become unlikely.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from belief._filter import meet_pits, meet_wumpus, shoot
from belief._masks import Mask, by_value, count, emptied, has
from belief._model import Model, around
from belief._queries import safety
from planners._open.memo import NO_MEMO, Memo, key_of, slot_of, store
from planners._open.outlook import Outlook, prospect
from planners._open.walks import ANY_WALK, FAR, WALK, safe_squares, steps_home, survey
from wumpus._jit import Array, Record, kernel, widen

LEAVE = -1

_LEVELS = 24  # more than a solved game has new squares and shots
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
    search: Search, part: Record, gold_chance: float, level: int, steps: int, effort: float, favoured: int
) -> tuple[float, int]:
    """The expected score to come, and the best of `walks[level]`, or LEAVE. A walk that does not arrive shoots.

    `gold_chance` is that of a glitter on the square just entered. Unless the search is exact, it tries only one
    safe square: the nearest, or the one that the `favoured` walk arrives on.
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
        n_options = _shortlist(search, part, safe, favoured, walks)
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
                value += (
                    child.mass
                    * chart_value(search, child, glitter, level + 1, left, share, widen(ANY_WALK))[0]
                )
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
def _shortlist(search: Search, part: Record, safe: Mask, favoured: int, walks: Array) -> int:
    """Move the walks worth trying to the front, and return their number."""
    model, exact = search.model, len(search.memo.keys) > 0
    frontier = around(model, part.visited) & ~part.visited
    stuck, smelt = not frontier & safe, bool(part.wumpus & frontier)
    slack = FAR if exact or stuck or favoured != ANY_WALK else 0
    targets = frontier if exact or stuck else frontier & safe
    n_walks = survey(
        model,
        by_value(part.visited),
        targets,
        widen(part.square),
        widen(part.heading),
        slack,
        search.seen,
        walks,
    )
    kept, entered, aimed_at = 0, emptied(safe), emptied(safe)
    for walk in walks[:n_walks]:
        square = widen(walk.square)
        if not walk.arrives:
            hits = model.line_of_fire[square, walk.heading] & part.wumpus
            keep = part.has_arrow and smelt and has(part.visited, square) and bool(hits)
            keep = keep and (exact or (stuck and bool(hits & ~aimed_at)))
            aimed_at = aimed_at | hits if keep else aimed_at
        elif not has(safe, square):
            keep = (exact or not has(entered, square)) and (
                stuck or _risk_of_haste(search, part, square) < _DETOUR
            )
        else:
            keep = exact or (kept == 0 if favoured == ANY_WALK else 4 * square + walk.heading == favoured)
        if walk.arrives:
            entered |= model.only[square]
        if keep:
            walks[kept] = walk
            kept += 1
    return kept


@kernel
def _risk_of_haste(search: Search, part: Record, square: int) -> float:
    """What is lost by taking a risk that the gold on a safe square would have made needless."""
    rewards = search.outlook.rewards
    return (1 - safety(part, search.model, square)) * (rewards.gold - rewards.death) / count(part.gold)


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
