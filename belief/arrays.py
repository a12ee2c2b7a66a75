"""The one view of beliefs that other layers' kernels take."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from belief.bitset import unpack
from belief.factored import Components
from wumpus.jit.kernels import Array

Offsets = Array  # [belief], and one more: belief i is components[offsets[i] : offsets[i + 1]]


class BeliefArrays(NamedTuple):
    """Exact beliefs with the same rules and steps left. Read the arrays, and never change them."""

    components: Components
    offsets: Offsets
    steps_left: int
    fp: float | None  # None while it is one of several candidates

    def at(self, belief: int) -> Components:
        return self.components[self.offsets[belief] : self.offsets[belief + 1]]

    def each(self) -> Iterator[Components]:
        return (self.components[low:high] for low, high in pairwise(self.offsets.tolist()))

    def shared(self, field: str) -> Array:
        """[belief]: a field of its first component, for what all of them agree on."""
        return self.components[field][self.offsets[:-1]]

    def are_on_gold(self) -> Array:
        """[belief]: whether a gold lies where the agent is."""
        squares = self.shared("square")
        return unpack(self.shared("gold_lying"), squares.max() + 1)[np.arange(len(squares)), squares]

    def have_seen_gold(self) -> Array:
        """[belief]: whether there is surely no more of it to find."""
        return ~np.logical_or.reduceat(self.components["n_golds"] != 0, self.offsets[:-1])

    def fp_weights(self, n_candidates: int) -> Array:
        """[belief, candidate]: its probability."""
        cells, n_beliefs = self.owners() * n_candidates + self.components["candidate"], len(self.offsets) - 1
        return np.bincount(cells, self.components["weight"], n_beliefs * n_candidates).reshape(
            -1, n_candidates
        )

    def chosen(self, flags: Array) -> BeliefArrays:
        """The beliefs that have their flag set."""
        offsets = np.append(0, np.diff(self.offsets)[flags].cumsum())
        return self._replace(components=self.components[flags[self.owners()]], offsets=offsets)

    def given_candidate(self, candidate: int, fp: float) -> BeliefArrays:
        """Each belief conditioned on this candidate's being the true fp."""
        return self._given(self.components["candidate"] == candidate)._replace(fp=fp)

    def given_heading(self) -> BeliefArrays:
        """Each belief conditioned on one of the headings that it allows.

        After a random start on a square board the four are rotations of each other, so nothing is lost.
        """
        return self._given(self.components["heading"] == self.shared("heading")[self.owners()])

    def _given(self, kept: Array) -> BeliefArrays:
        components, owners = self.components[kept], self.owners()[kept]
        components["weight"] /= np.bincount(owners, components["weight"])[owners]
        return self._replace(components=components, offsets=np.append(0, np.bincount(owners).cumsum()))

    def owners(self) -> Array:
        """[component]: its belief."""
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))
