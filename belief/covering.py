"""Making a mixture smaller without ruling out any state, by merging its lightest components.

Two components with the same pose merge into one that covers both: it knows only what they both know. Its
suspects are the union of theirs, and its visited squares and clues are the intersection. So every state that
was possible stays possible, and the filter never meets a true percept that it cannot explain. The result is
an ordinary component, which learns again from the percepts that follow.

They may also disagree about the past: where the game began, or where a wumpus died. Keeping those apart would
take a component for each answer and each pose, so the merged one forgets them, and says so in its fields
`forgot_start` and `n_forgotten_dead`.
"""

from __future__ import annotations

import numpy as np

from belief.bitset import Mask, by_value, count, digest, emptied, first, without_first
from belief.conditioning import senses_on
from belief.factored import NONE, Component, Components, factor_of, new_slots, pits_of
from belief.hazards import weigh
from belief.model import BeliefModel
from wumpus.dynamics import GOLDS, HAS_GOLD, HAS_WUMPUS, INDEPENDENT
from wumpus.jit.kernels import Array, allocating_kernel, inlined_kernel, kernel, widen
from wumpus.support.random_streams import draw

# A merged component keeps only this share of its parts' weight. With all of it, ignorance would pile up over
# a long game, and an agent would lose its way. It still takes over if the percepts refute the others.
_SHARE_KEPT = 0.03
_LEAST_WEIGHT = 1e-100  # so that merging again and again never rounds it to 0


def merged_to(components: Components, model: BeliefModel, most: int) -> tuple[Components, float]:
    """Merge the lightest components until `most` are left. The heaviest `most // 2` are never merged.

    More are left if the others have too many poses among them, since each pose needs a component.

    Returns a new, normalised mixture, and the total weight of the components that have been merged.
    """
    heaviest_first = components.take(np.argsort(-components["weight"], kind="stable"))
    is_merged = np.zeros(len(components), np.bool_)
    _merge_lightest(heaviest_first, model, most, is_merged)

    weights = heaviest_first["weight"]
    merged_weight = float(weights[is_merged].sum())
    weights[is_merged] = np.maximum(weights[is_merged] * _SHARE_KEPT, _LEAST_WEIGHT)
    kept = heaviest_first.compress(weights > 0)
    kept["weight"] /= kept["weight"].sum()
    return kept, merged_weight


@allocating_kernel
def _merge_lightest(components: Components, model: BeliefModel, most: int, is_merged: Array) -> None:
    """Merge in place, from the end of the array. One of each pair is flagged, and the other gets weight 0."""
    keys = np.empty(len(components), np.int64)
    slots = new_slots(len(components))  # a hash table: for each key, the component that covers it so far
    n_left = len(components)
    for i in range(len(components) - 1, most // 2 - 1, -1):
        if n_left <= most:
            break
        keys[i] = _key_of(components[i], model)
        slot = keys[i] & (len(slots) - 1)
        while slots[slot] != NONE and keys[slots[slot]] != keys[i]:
            slot = (slot + 1) & (len(slots) - 1)
        if slots[slot] != NONE:
            lighter = components[slots[slot]]
            _cover(components[i], lighter, model)
            lighter.weight = 0.0
            is_merged[slots[slot]] = False
            is_merged[i] = True
            n_left -= 1
        slots[slot] = i

    for i, component in enumerate(components):
        if is_merged[i]:
            component.layouts = weigh(model, pits_of(component, model))


@kernel
def _key_of(component: Component, model: BeliefModel) -> int:
    """Return a hash of all that no component can leave in doubt. Those with the same key can be merged."""
    key = draw(component.square | component.heading << 16 | component.candidate << 24, component.board)
    squares = _never_forgotten(component, model)
    while squares:
        square = first(squares)
        squares = without_first(squares)
        key = draw(key + square, senses_on(component, model, square))
    for kind, chance in enumerate(model.rules.chances):
        if chance == 1:  # such a thing is on every suspect, so a union would claim more and not less
            certain = factor_of(component, model, kind).suspects
            key = draw(key, digest(certain | component.gold_lying if kind == GOLDS else certain))
    return key


@inlined_kernel
def _never_forgotten(component: Component, model: BeliefModel) -> Mask:
    """Return the squares that must stay visited. The agent's own is one.

    So is one with a released gold, if the rule `apart` would deny that a gold lies there, on a dead wumpus.
    """
    squares = by_value(model.only[component.square])
    if model.rules.clashes[HAS_WUMPUS | HAS_GOLD]:
        squares |= component.gold_lying & ~component.gold
    return squares


@kernel
def _cover(cover: Component, other: Component, model: BeliefModel) -> None:
    """Widen `cover` to allow all the states of another component with the same key, and add its weight."""
    visited = _sensed_alike(cover, other, model) | _never_forgotten(cover, model)
    cover.weight += other.weight
    if other.forgot_start or other.start != cover.start:
        cover.forgot_start = True

    cover.pits |= other.pits
    cover.breezy &= other.breezy & visited

    cover.wumpus |= other.wumpus
    cover.smelly &= other.smelly & visited
    cover.n_forgotten_dead += count(cover.dead & ~other.dead)
    cover.dead &= other.dead
    if cover.n_wumpuses != other.n_wumpuses:  # they are not counted, and only one knows that some are left
        cover.n_wumpuses = INDEPENDENT

    # A gold on a square that is no longer visited counts as unseen again.
    unseen = (_gold_suspects(cover) | _gold_suspects(other)) & ~visited
    if model.rules.counts[GOLDS] != INDEPENDENT:
        cover.n_golds += count(cover.gold_lying & ~visited)
    elif cover.n_golds != other.n_golds or bool((cover.gold_lying | other.gold_lying) & ~visited):
        cover.n_golds = INDEPENDENT
    cover.gold = unseen | (cover.gold & other.gold & visited)
    cover.gold_lying &= visited
    cover.visited = visited


@inlined_kernel
def _gold_suspects(component: Component) -> Mask:
    """Return the squares on which a gold may lie now."""
    return (component.gold & ~component.visited) | component.gold_lying


@kernel
def _sensed_alike(a: Component, b: Component, model: BeliefModel) -> Mask:
    """Return the squares that both components have visited, and on which they have the same percept."""
    squares = a.visited & b.visited
    alike = emptied(squares)
    while squares:
        square = widen(first(squares))
        squares = without_first(squares)
        if senses_on(a, model, square) == senses_on(b, model, square):
            alike |= model.only[square]
    return alike
