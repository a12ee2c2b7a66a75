"""Many exact beliefs laid end to end in one array: the view of them that a planner's kernels take.

A planner that decides for thousands of games at once cannot afford a Python object for each belief. So it
gets their components as one array, with the offset at which each belief begins.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from belief.factored import Components, Offsets, component_dtype
from belief.model import BeliefModel
from wumpus.jit.kernels import Array


class BeliefArrays(NamedTuple):
    """Exact beliefs with the same rules and steps left. Read the arrays, and never change them."""

    components: Components
    offsets: Offsets
    steps_left: int
    fp: float | None  # None while it is one of several candidates
    scores: Array  # [belief]: the score so far, which is kept only if the rules have a least score

    def at(self, belief: int) -> Components:
        """Return the mixture of the belief with this index."""
        return self.components[self.offsets[belief] : self.offsets[belief + 1]]

    def each(self) -> Iterator[Components]:
        """Yield the mixture of each belief in turn."""
        return (self.components[start:end] for start, end in pairwise(self.offsets.tolist()))

    def owners(self) -> Array:
        """Return for each component the index of its belief."""
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))

    def shared(self, field: str) -> Array:
        """Return for each belief a field of its first component. Use it for fields on which all agree."""
        return self.components[field][self.offsets[:-1]]

    def fp_weights(self, n_candidates: int) -> Array:
        """Return at [belief, candidate] the probability of that candidate for fp."""
        return self.posteriors("candidate", n_candidates)

    def posteriors(self, field: str, n_values: int) -> Array:
        """Return at [belief, value] the probability that a field, which counts from 0, has that value."""
        n_beliefs = len(self.offsets) - 1
        cells = self.owners() * n_values + self.components[field]
        return np.bincount(cells, self.components["weight"], n_beliefs * n_values).reshape(-1, n_values)

    def chosen(self, flags: Array) -> BeliefArrays:
        """Return only the beliefs whose flag is set."""
        offsets = np.append(0, np.diff(self.offsets)[flags].cumsum())
        components = self.components[flags[self.owners()]]
        return self._replace(components=components, offsets=offsets, scores=self.scores[flags])

    def given_candidate(self, candidate: int, fp: float) -> BeliefArrays:
        """Return each belief conditioned on this candidate, whose value is `fp`."""
        return self._given(self.components["candidate"] == candidate)._replace(fp=fp)

    def given_heading(self) -> BeliefArrays:
        """Return each belief conditioned on the heading of its first component.

        After a random start on a square board the four headings are rotations of each other, so nothing is
        lost.
        """
        return self._given(self.components["heading"] == self.shared("heading")[self.owners()])

    def _given(self, kept: Array) -> BeliefArrays:
        """Return the beliefs with only the components that `kept` flags, each belief normalised."""
        components = self.components[kept]
        owners = self.owners()[kept]
        components["weight"] /= np.bincount(owners, components["weight"])[owners]
        return self._replace(components=components, offsets=np.append(0, np.bincount(owners).cumsum()))


def no_beliefs(model: BeliefModel) -> BeliefArrays:
    """Return an empty batch. Its arrays have the types that kernels are compiled for under this model."""
    components = np.empty(0, component_dtype(model.only.dtype))
    return BeliefArrays(components, np.zeros(1, np.int64), 0, None, np.empty(0, np.int64))
