"""What `WumpusBelief` asks of the distribution over states that it holds.

There are three kinds. `mixture.Mixture` is exact and fast, for the rules that it lists. The two in `general`
need only the dynamics: one lists every state, and the other samples them. A distribution never changes, so
beliefs can share it. Actions and percepts are given as their codes.
"""

from __future__ import annotations

from typing import NamedTuple, Protocol

import numpy as np

from belief.base import Marginals
from wumpus import Action, State, StateBatch
from wumpus.jit.kernels import Array, inlined_kernel
from wumpus.support.random_streams import draw

BEFORE_ACTING = len(Action)  # in place of the action that goes with a game's first percept

PerceptChances = Array  # [percept code]: its probability
Fingerprint = tuple[int, int]


class Sensed(NamedTuple):
    """What is known of the squares on which the agent has been. Each field has a flag for each square."""

    visited: Array  # for certain
    breezy: Array  # for certain
    smelly: Array
    maybe_breezy: Array
    maybe_smelly: Array


class Distribution(Protocol):
    """The probability of each state of a game, given a history."""

    @property
    def is_exact(self) -> bool:
        """Whether nothing has been sampled or merged."""

    @property
    def is_over(self) -> bool:
        """Whether the step limit or the least score has ended the game."""

    @property
    def weights(self) -> Array:
        """The probability of each of its parts, which are components or states."""

    def field(self, name: str) -> Array:
        """Return each part's heading, arrows, golds_held, wumpus_alive, board or candidate for fp."""

    def after(self, action: int, percept: int) -> tuple[Distribution | None, float]:
        """Return the distribution after a step, and the likelihood; or None and 0.

        The likelihood is the probability of the percept, and of the game going on unless it is surely over.
        """

    def successors(self, action: int) -> list[tuple[int, float, Distribution, float]]:
        """Return each percept that can follow an action, its probability, and what `after` would return."""

    def given_candidate(self, candidate: int) -> Distribution:
        """Return the distribution, given that this candidate for fp is the true one."""

    def fingerprint(self) -> Fingerprint:
        """Return a hash that is equal for equal distributions, whatever their order and rounding errors."""

    def marginals(self) -> Marginals:
        """Return the probability of each of `base.MARGINALS` on each square."""

    def sensed(self) -> Sensed:
        """Return what is known of the squares on which the agent has been."""

    def percept_chances(self, action: int) -> PerceptChances:
        """Return the probability that the game goes on after an action with each percept."""

    def expected_reward(self, action: int) -> float:
        """Return the mean reward of an action."""

    def outcome_chances(self, action: int) -> Array:
        """Return at GOLD, DEATH and CLIMBED the probability that a step with this action ends the game so."""

    def sample(self, n: int, rng: np.random.Generator) -> StateBatch:
        """Return `n` independent draws of the present state."""

    def sample_with_first(self, n: int, rng: np.random.Generator) -> tuple[StateBatch, StateBatch]:
        """Return `n` independent draws of the present state, and the state in which each began."""

    def p_state(self, state: State) -> float:
        """Return the probability that this is the present state."""

    def most_probable_state(self) -> State:
        """Return a state with the highest probability."""

    def entropy(self) -> float:
        """Return the entropy of the world as it was at the start, in bits."""

    def information_gain(self, action: int) -> float:
        """Return the mutual information of that world and an action's outcome, in bits."""


@inlined_kernel
def with_part(fingerprint: Fingerprint, part_hash: int, weight: float) -> Fingerprint:
    """Return a fingerprint with one more part. It adds up the parts' hashes, so their order is lost."""
    rounded = round(weight * 1e10)
    return fingerprint[0] + draw(part_hash, rounded), fingerprint[1] + draw(rounded, part_hash)
