"""The beliefs of many games that are played in lockstep.

Games with the same actions and percepts so far have the same belief. So a batch keeps each distinct belief
once, updates them all in one call of the filter, and a planner decides once for all the games that share one.
"""

from __future__ import annotations

import copy
import mmap
import weakref

import numpy as np

from belief.arrays import BeliefArrays
from belief.base import ImpossiblePercept
from belief.bayes_filter import update_many
from belief.bitset import count, first, without_first
from belief.factored import Components, Offsets, joined
from belief.rewards import add_rewards
from belief.wumpus_belief import WumpusBelief
from wumpus import Action
from wumpus.jit.kernels import Array, allocating_kernel
from wumpus.terms import PERCEPTS, ActionCodes, Indices, PerceptCodes

Flags = Array  # [game] of bool

_N_ACTIONS = len(Action)
_N_PERCEPTS = len(PERCEPTS)


class BeliefBatch:
    """The beliefs of `n_games` games, which all begin as `prior`.

    The prior's budget holds for each belief.

    Attributes:
        components: The distinct beliefs, end to end.
        offsets: Belief `i` is `components[offsets[i] : offsets[i + 1]]`.
        belief_of: For each game, the index of its belief.
        approximate: For each belief, whether it has merged any components to stay within the budget.
        scores: For each belief, the score so far, if the rules have a least score.
    """

    def __init__(self, prior: WumpusBelief, n_games: int) -> None:
        self._prior = prior
        self.components = prior.components
        self.offsets = np.array([0, len(self.components)])
        self.belief_of = np.zeros(n_games, np.int64)
        self.approximate = np.array([not prior.is_exact])
        self.scores = prior.arrays().scores
        if prior.rules.least_score is not None and prior.last_percept is None:
            self.scores -= prior.rules.rewards.no_op  # the NO_OP that goes with the first percept is free
        self._spare_buffers: list[Array] = []  # which it shares with the batches that split from it

    def __len__(self) -> int:
        """Return the number of distinct beliefs."""
        return len(self.offsets) - 1

    def arrays(self, steps_left: int) -> BeliefArrays:
        """Return the distinct beliefs as a planner takes them."""
        return BeliefArrays(self.components, self.offsets, steps_left, self._prior.rules.fp, self.scores)

    def branch(self, games: Indices) -> None:
        """Go on with a copy of each of these games, numbered afresh from 0."""
        self.belief_of = self.belief_of[games]

    def split(self, games: Indices) -> tuple[Flags, BeliefBatch]:
        """Move the later half of the beliefs, of which there must be two, to a new batch.

        Returns which of these games go with them, and that batch. The games keep their numbers.
        """
        first_moved = min(np.searchsorted(self.offsets, self.offsets[-1] / 2), len(self) - 1)
        middle = self.offsets[first_moved]
        other = copy.copy(self)
        other.components = joined([self.components[middle:]])  # a copy, so as not to hold on to a buffer
        other.offsets = self.offsets[first_moved:] - middle
        self.components = self.components[:middle]
        self.offsets = self.offsets[: first_moved + 1]
        self.approximate, other.approximate = np.split(self.approximate, [first_moved])
        self.scores, other.scores = np.split(self.scores, [first_moved])
        moved = self.belief_of[games] >= first_moved
        self.belief_of[games[moved]] -= first_moved  # the two share it, and each writes only its own games
        return moved, other

    def update(self, games: Indices, actions: ActionCodes, percepts: PerceptCodes) -> None:
        """Move these games on a step, and forget the others' beliefs. The first percept goes with NO_OP."""
        model = self._prior.model
        steps = np.empty((len(games), 3), np.int64)  # each distinct step makes one new belief
        n_steps, n_components = _find_distinct_steps(
            self.offsets, self.belief_of, games, actions.astype(np.int64), percepts.astype(np.int64), steps
        )
        steps = steps[:n_steps]
        parents = steps[:, 0]
        children = self._room_for(model.max_successors * n_components)
        offsets = update_many(self.components, self.offsets, model, steps, children, np.empty(len(steps)))
        self.approximate = self.approximate[parents]
        self.scores = self.scores[parents]
        if self._prior.rules.least_score is not None:
            add_rewards(self.components, self.offsets, model, steps, self.scores)
        self.components, self.offsets = self._within_budget(children[: offsets[-1]], offsets)

    def _room_for(self, n_components: int) -> Components:
        """Return an array for this many components, in a buffer that is spare again once nothing uses it.

        Fresh memory is slow to write. And most of the room is never written, so a buffer is mapped apart from
        the heap, where only its pages in use take memory.
        """
        n_bytes = max(n_components, 1) * self.components.itemsize
        try:
            buffer = self._spare_buffers.pop()
        except IndexError:  # a test beforehand could be outdated by another thread
            buffer = np.empty(0, np.uint8)
        if len(buffer) < n_bytes:
            buffer = np.frombuffer(mmap.mmap(-1, 4 * n_bytes, access=mmap.ACCESS_COPY), np.uint8)
        room = np.frombuffer(buffer.data[:n_bytes], self.components.dtype)
        weakref.finalize(room, self._spare_buffers.append, buffer)  # every slice of `room` keeps it alive
        return room

    def _within_budget(self, children: Components, offsets: Offsets) -> tuple[Components, Offsets]:
        """Return the beliefs that an update gave, with the large ones merged down to the budget."""
        budget = self._prior.budget
        sizes = offsets[1:] - offsets[:-1]
        if not sizes.all():
            raise ImpossiblePercept("a game's percept fits no world that the agent's rules allow")
        (too_large,) = (sizes > budget.max_parts).nonzero()
        if not len(too_large):
            return children, offsets
        beliefs = np.split(children, offsets[1:-1])
        for i in too_large:
            beliefs[i], merged_weight = budget.fit(beliefs[i], self._prior.model, step=0)
            self.approximate[i] |= merged_weight > 0
        return joined(beliefs), np.cumsum([0, *map(len, beliefs)])

    def update_some(self, games: Indices, actions: ActionCodes, percepts: PerceptCodes) -> BeliefBatch:
        """Move these games on a step, while the others keep their beliefs. Returns a batch of these games."""
        some = copy.copy(self)
        some.branch(games)
        some.update(np.arange(len(games)), actions, percepts)
        self._adopt(games, some)
        return some

    def restart(self, games: Indices) -> None:
        """Give these games the prior again."""
        self._adopt(games, BeliefBatch(self._prior, len(games)))

    def _adopt(self, games: Indices, other: BeliefBatch) -> None:
        """Give these games the beliefs of another batch's games, and drop the beliefs that no game has."""
        self.belief_of[games] = len(self) + other.belief_of
        sizes = np.concatenate([np.diff(self.offsets), np.diff(other.offsets)])
        in_use = np.bincount(self.belief_of, minlength=len(sizes)) > 0
        new_index = in_use.cumsum() - 1
        self.components = joined([self.components, other.components]).compress(in_use.repeat(sizes))
        self.offsets = np.append(0, sizes[in_use].cumsum())
        self.belief_of = new_index[self.belief_of]
        self.approximate = np.concatenate([self.approximate, other.approximate])[in_use]
        self.scores = np.concatenate([self.scores, other.scores])[in_use]

    def resample(self, most: int, rng: np.random.Generator) -> bool:
        """Resample each belief of over `most` components to half that, without bias.

        Returns whether any belief was so large.
        """
        sizes = np.diff(self.offsets)
        if sizes.max() <= most:
            return False
        # Systematic resampling. Each belief weighs 1, so one running sum serves them all.
        n_draws = most // 2
        weights = self.components["weight"]
        times_drawn = np.diff(np.floor(np.cumsum(weights) * n_draws + rng.random()), prepend=0)
        weights = np.where(np.repeat(sizes > most, sizes), times_drawn / n_draws, weights)
        kept = weights > 0
        self.offsets = np.cumsum([0, *np.add.reduceat(kept, self.offsets[:-1])])
        self.components = self.components[kept]
        self.components["weight"] = weights[kept]
        return True


@allocating_kernel
def _find_distinct_steps(
    offsets: Offsets, belief_of: Indices, games: Indices, actions: Array, percepts: Array, steps: Array
) -> tuple[int, int]:
    """Fill `steps` with the games' distinct rows of belief, action and percept, in sorted order.

    It sets `belief_of` to each game's row. Returns the number of rows, and of their beliefs' components.
    """
    n_beliefs = len(offsets) - 1
    seen = np.zeros((n_beliefs, _N_ACTIONS), np.int64)  # a bit for each percept that has followed
    for i, game in enumerate(games):
        if not (0 <= actions[i] < _N_ACTIONS and 0 <= percepts[i] < _N_PERCEPTS):  # numba checks no index
            raise ValueError("a game's action or percept is out of range")
        seen[belief_of[game], actions[i]] |= 1 << percepts[i]

    first_rows = np.zeros((n_beliefs, _N_ACTIONS), np.int64)
    n_rows = n_components = 0
    for belief in range(n_beliefs):
        for action in range(_N_ACTIONS):
            first_rows[belief, action] = n_rows
            unlisted = seen[belief, action]
            while unlisted:
                steps[n_rows, 0], steps[n_rows, 1], steps[n_rows, 2] = belief, action, first(unlisted)
                unlisted = without_first(unlisted)
                n_rows += 1
                n_components += offsets[belief + 1] - offsets[belief]

    for i, game in enumerate(games):
        lower_percepts = seen[belief_of[game], actions[i]] & ((1 << percepts[i]) - 1)
        belief_of[game] = first_rows[belief_of[game], actions[i]] + count(lower_percepts)
    return n_rows, n_components
