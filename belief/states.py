"""The exact belief as a distribution over whole states: drawing them, and the probability of one.

A draw picks a component by its weight, and then a layout from each of its factors. The probability of a state
is a sum over the components that agree with it, of the weight times the probabilities of its three layouts.
What a merged component has forgotten, such as the start, is equally likely on every square that has room.
"""

from __future__ import annotations

import math
from itertools import combinations, compress
from typing import Any

import numpy as np

from belief.apart import chance_apart, has_clash
from belief.base import BeliefTooLarge
from belief.bitset import Mask, Masks, by_value, count, emptied, pack, unpack, without_first
from belief.bitset import first as first_square
from belief.factored import Component, Components, placed_of
from belief.hazards import Factor, draw_layout
from belief.layouts import Layouts, count_layouts, layout_chances, list_layouts
from belief.model import BeliefModel
from belief.queries import draw_things
from wumpus import Heading, Rules, State, StateBatch
from wumpus.board import Board
from wumpus.dynamics import (
    GOLDS,
    HAS_DEAD_WUMPUS,
    HAS_GOLD,
    HAS_PIT,
    HAS_WUMPUS,
    INDEPENDENT,
    PITS,
    WUMPUSES,
    square_flags,
)
from wumpus.initial_states import begin_state
from wumpus.jit.kernels import Array, inlined_kernel, kernel, widen
from wumpus.state import NOWHERE, Things
from wumpus.state_batch import Caves, Records
from wumpus.support.checks import MAX_SEED
from wumpus.support.random_streams import draw
from wumpus.terms import OUTCOMES, Indices, Seeds, Square

MAX_WEIGHED = 20_000_000  # probabilities in memory, for one pose of the agent

_POSE_FIELDS = ["board", "start", "square", "heading"]
_KINDS = PITS, WUMPUSES, GOLDS


def have_forgotten(components: Components, model: BeliefModel) -> Array:
    """Return for each component whether merging has lost where the agent, a wumpus or a gold began."""
    visited, gold, lying = (unpack(components[f], len(model.only)) for f in ("visited", "gold", "gold_lying"))
    lacks_gold = (gold & visited).sum(axis=1) != components["golds_held"] + lying.sum(axis=1)
    return lacks_gold | components["forgot_start"] | (components["n_forgotten_dead"] > 0)


class StateDistribution:
    """A mixture, seen as a distribution over `State`s.

    `known` has the fields that the agent knows, and so all its states share, such as `steps` and `bump`.
    """

    def __init__(self, components: Components, model: BeliefModel, rules: Rules, **known: Any) -> None:
        self._components = components
        self._model = model
        self._rules = rules
        self._known = known
        self._board = rules.bounding_board
        self._squares = self._board.squares
        self._sizes = [board.size for board in rules.boards]

    def sample(self, n: int, rng: np.random.Generator) -> tuple[StateBatch, StateBatch]:
        """Return n independent draws of the present state, and the state in which each began."""
        chosen = rng.choice(len(self._components), n, p=self._components["weight"])
        now, first = StateBatch.empty(self._rules, n), StateBatch.empty(self._rules, n)
        seeds = rng.integers(MAX_SEED, size=n)
        _draw_states(
            self._components, self._model, chosen, seeds, now.records, now.caves, first.records, first.caves
        )
        known = self._known
        now.records["steps"] = known["steps"]
        now.records["score"] = known["score"]
        now.records["event"] = State(NOWHERE, **known).event
        now.records["outcome"] = OUTCOMES.index(known["outcome"])
        return now, first

    def _state(self, component: Component, pits: frozenset[Square], things: Things) -> State:
        """Return the state with these pits and things, and with the agent where the component has it."""
        return State(
            pits,
            things=things,
            start=self._squares[component["start"]],
            square=self._squares[component["square"]],
            heading=Heading(component["heading"]),
            size=None if self._rules.size else self._sizes[component["board"]],
            **self._known,
        )

    def probability(self, state: State) -> float:
        """Return the probability that this is the present state."""
        live, dead, golds, _ = state.things
        is_on_board = all(
            self._board.holds(*square) for square in state.pits | live | dead | golds | {state.start}
        )
        if not is_on_board or state.start in state.pits | live | dead:
            return 0.0
        components = self._agreeing_with(state)
        total = 0.0
        for n_forgotten in np.unique(components["n_forgotten_dead"]).tolist():
            alike = components[components["n_forgotten_dead"] == n_forgotten]
            for forgotten in combinations(dead, n_forgotten):
                total += self._weight_of(state, dead.difference(forgotten), alike)
        return total

    def _weight_of(self, state: State, dead: frozenset[Square], components: Components) -> float:
        """Return what components add to a state's probability, if they recall just these dead wumpuses."""
        live, all_dead, golds, _ = state.things
        their_dead = unpack(components["dead"], self._board.n_squares)
        same_dead = (their_dead == square_flags(self._board, dead)).all(axis=1)
        components = components[np.where(components["wumpus_alive"], same_dead, not live)]
        layouts = [square_flags(self._board, squares)[None] for squares in (state.pits, live | dead, golds)]
        chances = np.prod([self._chances(components, kind, layouts[kind])[0] for kind in _KINDS], axis=0)
        if self._rules.apart:
            _given_no_clash(components, self._model, pack(np.concatenate(layouts)), chances)

        n_squares = (Board.of(state.size) if state.size else self._board).n_squares
        chances[components["forgot_start"]] /= max(n_squares - len(state.pits | live | dead), 1)
        n_ways = math.comb(max(n_squares - len(live | dead) - 1, 0), len(all_dead - dead))
        return float(components["weight"] @ chances) / max(n_ways, 1)

    def _agreeing_with(self, state: State) -> Components:
        """Return the components that agree with a state on all but where the things lie."""
        things = state.things
        components = self._components[self._components["square"] == self._board.index_of(state.square)]
        components["start"][components["forgot_start"]] = self._board.index_of(state.start)
        _, firsts, pose_of = np.unique(components[_POSE_FIELDS], return_index=True, return_inverse=True)
        pose_fits = [self._state(components[i], state.pits, things) == state for i in firsts]
        same_pose = np.array(pose_fits, np.bool_)[pose_of]
        return components[same_pose & (components["golds_held"] == things.golds_held)]

    def _chances(self, components: Components, kind: int, layouts: Layouts) -> Array:
        """Return at [layout, component] the probability that things of a kind, dead or alive, now lie so."""
        return layout_chances(components, self._model, kind, layouts, _placed_now(components, kind))

    def most_probable(self) -> State:
        """Return the state with the highest probability. That is a sum over components, so it weighs all."""
        if self._rules.apart:
            raise ValueError("most_probable_state does not cover the rule apart")
        components = self._components
        # A component that has forgotten a square spreads its weight over far more states than the others.
        components = components[~components["forgot_start"] & (components["n_forgotten_dead"] == 0)]
        if not len(components):
            raise BeliefTooLarge("this approximate belief has forgotten too much to have a likeliest state")
        # Components share no state unless they agree on the pose, the golds held and the kills.
        dead = unpack(components["dead"], self._board.n_squares) & components["wumpus_alive"][:, None]
        keys = np.column_stack([*(components[name] for name in (*_POSE_FIELDS, "golds_held")), dead])
        group_of = np.unique(keys, axis=0, return_inverse=True)[1].ravel()
        winners = [self._best_among(components[group_of == group]) for group in range(group_of.max() + 1)]
        _, state = max(winners, key=lambda winner: winner[0])
        return state

    def _best_among(self, components: Components) -> tuple[float, State]:
        """Return the highest probability and its state, for components that differ only in their factors."""
        layouts = self._all_layouts(components)
        p_pits, p_wumpuses, p_golds = (self._chances(components, kind, layouts[kind]) for kind in _KINDS)
        p_others = p_wumpuses.T[:, :, None] * p_golds.T[:, None, :]  # [component, wumpuses, golds]
        chances = np.tensordot(p_pits * components["weight"], p_others, 1)  # [pits, wumpuses, golds]
        best = np.unravel_index(chances.argmax(), chances.shape)
        pits, wumpuses, golds = (self._flagged(layouts[kind][best[kind]]) for kind in _KINDS)

        first = components[0]
        if first["wumpus_alive"]:
            dead = self._flagged(unpack(components["dead"], self._board.n_squares)[0])
        else:
            dead = wumpuses
        things = Things(wumpuses - dead, dead, golds, int(first["golds_held"]))
        return chances.max(), self._state(first, pits, things)

    def _all_layouts(self, components: Components) -> list[Layouts]:
        """Return for each kind every way to put its things where some component has room for them."""
        n_squares = self._board.n_squares
        choices = []
        for kind, field in zip(_KINDS, ("pits", "wumpus", "gold"), strict=True):
            flags = unpack(components[field], n_squares) | unpack(_placed_now(components, kind), n_squares)
            room: Any = flags.any(axis=0)
            n_things = self._model.rules.counts[kind]
            if n_things == INDEPENDENT:
                counts = range(room.sum() + 1)
            else:
                n_held = int(components["golds_held"][0]) if kind == GOLDS else 0
                counts = range(n_things - n_held, n_things - n_held + 1)
            choices.append((room, counts))

        n_pits, n_wumpuses, n_golds = (count_layouts(room, counts) for room, counts in choices)
        if (n_pits + len(components)) * n_wumpuses * n_golds + n_pits * len(components) > MAX_WEIGHED:
            raise ValueError(
                f"finding the most probable state would weigh over {MAX_WEIGHED:,} of them on this board; "
                "use a smaller one, or draw a state"
            )
        return [np.concatenate(list(list_layouts(room, counts, MAX_WEIGHED))) for room, counts in choices]

    def _flagged(self, flags: Array) -> frozenset[Square]:
        return frozenset(compress(self._squares, flags))


@kernel
def _draw_states(
    components: Components,
    model: BeliefModel,
    chosen: Indices,
    seeds: Seeds,
    records: Records,
    caves: Caves,
    first_records: Records,
    first_caves: Caves,
) -> None:
    """Draw a state from each of the `chosen` components, with the state in which it began."""
    for i, index in enumerate(chosen):
        component = components[index]
        pits, wumpuses, golds = draw_things(component, model, seeds[i])
        live = wumpuses if component.wumpus_alive else emptied(wumpuses)
        dead = wumpuses & ~live | component.dead

        # Deal what the component has forgotten, if anything.
        start = widen(component.start)
        inside = model.inside[component.board]
        if component.forgot_start and bool(inside & ~(pits | live | dead)):
            start = first_square(
                _scattered(model, inside & ~(pits | live | dead), widen(1), draw(seeds[i], 4))
            )
        room = inside & ~(live | dead | model.only[start])
        dead |= _scattered(model, room, widen(component.n_forgotten_dead), draw(seeds[i], 5))
        first_golds = golds | _origins_of_seen_golds(component, model, room & ~golds, draw(seeds[i], 6))

        first = first_records[i]
        first.board = component.board
        first.candidate = component.candidate
        first.square = start
        first.heading = component.start_heading
        _put(first_caves[i], pits, HAS_PIT)
        _put(first_caves[i], live | dead, HAS_WUMPUS)
        _put(first_caves[i], first_golds, HAS_GOLD)
        begin_state(model.rules, first, first_caves[i])

        records[i] = first
        state = records[i]
        state.square = component.square
        state.heading = component.heading
        state.arrows = component.arrows
        state.golds_held = component.golds_held
        state.golds_left = count(golds | component.gold_lying)
        state.wumpuses_left = count(live)
        _put(caves[i], pits, HAS_PIT)
        _put(caves[i], live, HAS_WUMPUS)
        _put(caves[i], dead, HAS_DEAD_WUMPUS)
        _put(caves[i], golds | component.gold_lying, HAS_GOLD)


@kernel
def _origins_of_seen_golds(component: Component, model: BeliefModel, room: Mask, seed: int) -> Mask:
    """Return where the golds began that a component has seen. Those that it has forgotten fall in `room`."""
    origins = by_value(placed_of(component, GOLDS))
    n_seen = component.golds_held + count(component.gold_lying)
    while count(origins) > n_seen:  # it has forgotten a released gold, which now counts as unseen
        origins = without_first(origins)
    return origins | _scattered(model, room & ~origins, n_seen - count(origins), seed)


@kernel
def _scattered(model: BeliefModel, room: Mask, n: int, seed: int) -> Mask:
    """Return n of these squares at random, or all of them if they are fewer."""
    return draw_layout(model, Factor(room, emptied(room), min(n, count(room)), 0.0), seed)


@inlined_kernel
def _put(cave: Array, squares: Mask, bit: int) -> None:
    """Put a thing on each of these squares."""
    while squares:
        cave[first_square(squares)] |= bit
        squares = without_first(squares)


@kernel
def _given_no_clash(components: Components, model: BeliefModel, layouts: Masks, chances: Array) -> None:
    """Condition each component's chance of these three layouts on the rule `apart`, in place."""
    for i, component in enumerate(components):
        unseen_golds = layouts[GOLDS] & ~component.gold_lying
        if has_clash(component, model, layouts[PITS], layouts[WUMPUSES], unseen_golds):
            chances[i] = 0
        elif chances[i]:
            chances[i] /= chance_apart(model.clashes, model, component)


def _placed_now(components: Components, kind: int) -> Masks:
    """Return for each component the squares where things of a kind are known to lie now."""
    if kind == WUMPUSES:
        return components["dead"]
    if kind == GOLDS:
        return components["gold_lying"]
    return np.zeros_like(components["pits"])
