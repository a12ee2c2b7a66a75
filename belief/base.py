"""What any belief offers a planner."""

from __future__ import annotations

import copy
from collections.abc import Hashable
from typing import Protocol, TypeVar, runtime_checkable

from wumpus import Action, Percept, Rules, State
from wumpus.jit.kernels import Array
from wumpus.rules import legal_action
from wumpus.support.random_streams import Randomness
from wumpus.terms import Square

MARGINALS = ("pit", "wumpus", "gold", "agent", "safe")
PIT, WUMPUS, GOLD, AGENT, SAFE = range(len(MARGINALS))

Marginals = Array  # [one of MARGINALS, square]: its probability there

Self = TypeVar("Self", bound="Belief")


@runtime_checkable
class Belief(Protocol):
    """A distribution over states, given the history. A subclass gets the methods from `copy` on for free."""

    @property
    def rules(self) -> Rules:
        """The rules as the agent was told them."""

    @property
    def steps_left(self) -> int:
        """How many more actions the rules allow."""

    @property
    def last_percept(self) -> Percept | None:
        """None before the first."""

    def observe(self, percept: Percept) -> None:
        """Take in the first percept, which comes before any action."""

    def update(self, action: Action | str, percept: Percept) -> None:
        """Take in an action and the percept that followed. That the game went on is evidence too."""

    def percept_probabilities(self, action: Action | str) -> dict[Percept, float]:
        """The percepts that can follow an action. What is missing from 1 is death, a win or climbing out."""

    def expected_reward(self, action: Action | str) -> float:
        """What an action is expected to add to the score."""

    def key(self) -> Hashable:
        """Equal for beliefs with the same knowledge and steps left, whatever history led to them."""

    def sample_states(self, n: int, rng: Randomness = None) -> list[State]:
        """`n` independent draws of the present state. `rng` is a numpy Generator or a seed."""

    def marginals(self) -> Marginals:
        """The rows of `grid` as one array, with squares counted row by row. Do not change it."""

    def copy(self: Self) -> Self:
        """An independent belief."""
        return copy.deepcopy(self)

    def updated(self: Self, action: Action | str, percept: Percept) -> Self:
        """As `update`, but it returns a new belief and leaves this one as it is."""
        after = self.copy()
        after.update(action, percept)
        return after

    def p_death(self, action: Action | str) -> float:
        """The probability that this action is fatal."""
        if legal_action(self.rules, action) != Action.GO_FORWARD:
            return 0.0
        risk = 1 - sum(self.percept_probabilities(action).values())
        return risk if risk > 1e-12 else 0.0

    def p_pit(self, square: Square) -> float:
        """The probability of a pit on this square."""
        return _marginal_at(self, PIT, square)

    def p_wumpus(self, square: Square) -> float:
        """The probability of a live wumpus on this square."""
        return _marginal_at(self, WUMPUS, square)

    def p_gold(self, square: Square) -> float:
        """The probability that a gold lies on this square. Carried gold lies on none."""
        return _marginal_at(self, GOLD, square)

    def p_agent(self, square: Square) -> float:
        """The probability that the agent is on this square."""
        return _marginal_at(self, AGENT, square)

    def p_safe(self, square: Square) -> float:
        """The probability of neither a pit nor a live wumpus on this square."""
        return _marginal_at(self, SAFE, square)

    def grid(self, what: str) -> Array:
        """Each square's probability of "pit", "wumpus", "gold", "agent" or "safe", at [y - 1, x - 1]."""
        if what not in MARGINALS:
            raise ValueError(f"there is no grid of {what!r}; choose from {', '.join(MARGINALS)}")
        return self.marginals()[MARGINALS.index(what)].reshape(-1, self.rules.bounding_board.width).copy()


def _marginal_at(belief: Belief, marginal: int, square: Square) -> float:
    board = belief.rules.bounding_board
    return float(belief.marginals()[marginal, board.index_of(board.checked("a square", square))])
