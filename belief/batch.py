"""The beliefs of many games played in lockstep."""

from __future__ import annotations

import copy

import numpy as np

from belief.arrays import BeliefArrays
from belief.bayes_filter import update, update_many
from belief.errors import ImpossiblePercept
from belief.factored import joined
from belief.mixture import WumpusBelief
from belief.priors import lost
from wumpus import Action
from wumpus.jit.kernels import Array
from wumpus.terms import PERCEPTS, ActionCodes, Indices, PerceptCodes


class BeliefBatch:
    """Games with the same history share a belief, so it is updated, and decided on, only once.

    Belief `i` is `components[offsets[i] : offsets[i + 1]]`, and `belief_of[game]` is a game's `i`.
    The prior's budget holds for each belief, and one that has dropped the truth recovers by itself.
    The components are overwritten by the update after next.
    """

    def __init__(self, prior: WumpusBelief, n_games: int) -> None:
        self._prior = prior
        self.components = prior.components
        self.offsets = np.array([0, len(self.components)])
        self.belief_of = np.zeros(n_games, np.int64)
        self.approximate = np.zeros(1, np.bool_)  # [belief]
        self._buffers = [self.components[:0], self.components[:0]]

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def arrays(self, steps_left: int) -> BeliefArrays:
        return BeliefArrays(self.components, self.offsets, steps_left, self._prior.rules.fp)

    def branch(self, games: Indices) -> None:
        """Go on with a copy of each of these games, numbered afresh."""
        self.belief_of = self.belief_of[games]

    def update(self, games: Indices, actions: ActionCodes, percepts: PerceptCodes) -> None:
        """Move these games on a step, and forget the others. The first percept goes with NO_OP."""
        shape = len(self), len(Action), len(PERCEPTS)
        histories = np.ravel_multi_index((self.belief_of[games], actions, percepts), shape)
        distinct, self.belief_of[games] = np.unique(histories, return_inverse=True)
        steps = np.column_stack(np.unravel_index(distinct, shape)).astype(np.int64)
        model, parents = self._prior.model, steps[:, 0]
        children = self._next_buffer(model.max_successors * np.diff(self.offsets)[parents].sum())
        offsets = update_many(self.components, self.offsets, model, steps, children, np.empty(len(steps)))
        components = children[: offsets[-1]]
        self.approximate = self.approximate[parents]
        sizes = np.diff(offsets)
        if not (self.approximate | (sizes > 0)).all():
            raise ImpossiblePercept("a game's percept fits no world that the agent's rules allow")
        misfits = np.flatnonzero((sizes == 0) | (sizes > self._prior._budget.max_parts))
        if len(misfits):
            beliefs = np.split(components, offsets[1:-1])
            for i in misfits:
                beliefs[i], _ = self._prior._budget.fit(
                    beliefs[i] if sizes[i] else self._recovered(*steps[i]), 0
                )
            self.approximate[misfits] = True
            components, offsets = joined(beliefs), np.cumsum([0, *map(len, beliefs)])
        self.components, self.offsets = components, offsets

    def restart(self, games: Indices) -> None:
        """Give these games the prior again."""
        self._adopt(games, BeliefBatch(self._prior, len(games)))

    def update_some(self, games: Indices, actions: ActionCodes, percepts: PerceptCodes) -> BeliefBatch:
        """As `update`, but the other games keep their beliefs. Returns the new ones as a batch."""
        some = copy.copy(self)
        some.branch(games)
        some.update(np.arange(len(games)), actions, percepts)
        self._adopt(games, some)
        return some

    def _adopt(self, games: Indices, other: BeliefBatch) -> None:
        """Give these games the beliefs of another batch's, and drop the beliefs that no game has now."""
        self.belief_of[games] = len(self) + other.belief_of
        sizes = np.concatenate([np.diff(self.offsets), np.diff(other.offsets)])
        kept = np.bincount(self.belief_of, minlength=len(sizes)) > 0
        self.components = joined([self.components, other.components]).compress(kept.repeat(sizes))
        self.offsets, self.belief_of = np.append(0, sizes[kept].cumsum()), (kept.cumsum() - 1)[self.belief_of]
        self.approximate = np.concatenate([self.approximate, other.approximate])[kept]

    def resample(self, most: int, rng: np.random.Generator) -> bool:
        """Thin beliefs of over `most` components to half that, without bias. Returns whether any was."""
        sizes, n = np.diff(self.offsets), most // 2
        if sizes.max() <= most:
            return False
        weights = self.components["weight"]
        # Systematic resampling. Each belief weighs 1, so one running sum serves them all.
        draws = np.diff(np.floor(np.cumsum(weights) * n + rng.random()), prepend=0)
        weights = np.where(np.repeat(sizes > most, sizes), draws / n, weights)
        self.offsets = np.cumsum([0, *np.add.reduceat(weights > 0, self.offsets[:-1])])
        self.components = self.components[weights > 0]
        self.components["weight"] = weights[weights > 0]
        return True

    def _next_buffer(self, room: int) -> Array:
        """Two are used by turns. A new array at every step would fragment the heap, and double its size."""
        self._buffers.reverse()
        if len(self._buffers[0]) < room:
            self._buffers[0] = np.empty(4 * room, self.components.dtype)
        return self._buffers[0]

    def _recovered(self, parent: int, action: int, percept: int) -> Array:
        before, model = self.components[self.offsets[parent] : self.offsets[parent + 1]], self._prior.model
        return update(lost(before, model), model, action, percept)[0]
