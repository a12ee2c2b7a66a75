"""What any belief offers a planner, and the errors that it raises.

A belief is the probability of each state of the game, given the actions and percepts so far (Russell and
Norvig, section 17.4). A planner that uses only the members of `Belief` works with every kind of belief.
"""

from __future__ import annotations

import copy
from collections.abc import Hashable
from typing import Protocol, TypeVar, runtime_checkable

from wumpus import Action, Percept, Rules, State, StateBatch
from wumpus.jit.kernels import Array
from wumpus.rules import legal_action
from wumpus.support.random_streams import Randomness
from wumpus.terms import Square

MARGINALS = ("pit", "wumpus", "gold", "agent", "safe")
PIT, WUMPUS, GOLD, AGENT, SAFE = range(len(MARGINALS))

ROUNDING = 1e-12  # probabilities that add up to within this of 1 are taken to add up to 1

Marginals = Array  # [one of MARGINALS, square]: its probability there

Self = TypeVar("Self", bound="Belief")


class ImpossiblePercept(ValueError):
    """No world that fits the rules and the history could have given this percept.

    The message names the step and the percept. The belief stays as it was.
    """


class BeliefTooLarge(ValueError):
    """An exact answer would take more memory or time than its limit allows.

    The message names the limit. The belief stays as it was.
    """


@runtime_checkable
class Belief(Protocol):
    """A probability distribution over the states of a game, given the actions and percepts so far.

    Pass the first percept to `observe`, and then each action with the percept that followed it to `update`.
    Squares are `(x, y)` from `(1, 1)`, and an action can be given by its name.

    To write a belief of your own, subclass this and define `rules`, `steps_left`, `last_percept`, `observe`,
    `update`, `percept_probabilities`, `expected_reward`, `key`, `sample_states` and `marginals`. You inherit
    `copy`, `updated`, `successors`, `sample_batch`, `grid` and the `p_` methods.
    """

    @property
    def rules(self) -> Rules:
        """The rules as the agent was told them: without an fp or a size that is hidden from it."""

    @property
    def steps_left(self) -> int:
        """How many more actions the rules allow."""

    @property
    def last_percept(self) -> Percept | None:
        """The latest percept, or None before the first."""

    def observe(self, percept: Percept) -> None:
        """Condition the belief on the first percept of a game, in place.

        Args:
            percept: What the agent senses before its first action.

        Raises:
            ImpossiblePercept: If no world gives this percept at the start.
            ValueError: If the belief has already been updated with an action.
        """

    def update(self, action: Action | str, percept: Percept) -> None:
        """Move the belief on by one step, in place. That the game went on is evidence too.

        Args:
            action: What the agent did.
            percept: What it sensed afterwards. Do not pass in the percept that comes with a death, a win or
                climbing out.

        Raises:
            ImpossiblePercept: If no world that fits the history gives this percept after this action.
            ValueError: If the rules have no such action, or no step is left.
        """

    def percept_probabilities(self, action: Action | str) -> dict[Percept, float]:
        """Predict what the agent will sense after an action.

        Args:
            action: The action to consider. The belief does not change.

        Returns:
            The probability of each percept that can follow. What is missing from 1 is the probability that
                the action ends the game, by death, a win or climbing out.

        Raises:
            ValueError: If the rules have no such action.
        """

    def expected_reward(self, action: Action | str) -> float:
        """Predict what one action will add to the score.

        Args:
            action: The action to consider. The belief does not change.

        Returns:
            The mean reward of that one step, with the chance of a death or a win counted in.

        Raises:
            ValueError: If the rules have no such action.
        """

    def key(self) -> Hashable:
        """Identify the belief, so that a search can cache its value.

        Returns:
            A hashable value that is equal for beliefs with the same knowledge and steps left, whatever
                history led to them.
        """

    def sample_states(self, n: int, rng: Randomness = None) -> list[State]:
        """Draw present states from the belief, such as for a Monte-Carlo planner.

        Args:
            n: How many to draw.
            rng: A seed or a numpy Generator. With None, each call draws differently.

        Returns:
            `n` independent draws, which `Model` can step.

        Raises:
            ValueError: If `n` is negative, or above the limit of draws in one call.
        """

    def marginals(self) -> Marginals:
        """Get the five grids of probabilities at once.

        Returns:
            An array with a row each for pit, wumpus, gold, agent and safe, and a column for each square,
                counted row by row from (1, 1). The belief may keep it, so do not change it.
        """

    def copy(self: Self) -> Self:
        """Copy the belief.

        Returns:
            An equal belief, which can be updated without changing this one.
        """
        return copy.deepcopy(self)

    def updated(self: Self, action: Action | str, percept: Percept) -> Self:
        """Look one step ahead, and leave this belief as it is.

        Args:
            action: What the agent would do.
            percept: What it would sense afterwards.

        Returns:
            A new belief, updated with that action and percept.

        Raises:
            ImpossiblePercept: If no world that fits the history gives this percept after this action.
            ValueError: If the rules have no such action, or no step is left.
        """
        after = self.copy()
        after.update(action, percept)
        return after

    def successors(self: Self, action: Action | str) -> list[tuple[Percept, float, Self]]:
        """Look one step ahead along every percept, and leave this belief as it is.

        Args:
            action: What the agent would do.

        Returns:
            Each percept that can follow, its probability, and the belief after it. What is missing from 1 is
                the probability that the action ends the game, by death, a win or climbing out.

        Raises:
            ValueError: If the rules have no such action, or no step is left.
        """
        chances = self.percept_probabilities(action)
        return [(percept, chance, self.updated(action, percept)) for percept, chance in chances.items()]

    def sample_batch(self, n: int, rng: Randomness = None) -> StateBatch:
        """Draw present states from the belief, as arrays.

        Args:
            n: How many to draw.
            rng: A seed or a numpy Generator. With None, each call draws differently.

        Returns:
            `n` independent draws, which `Model.step_batch` can step.

        Raises:
            ValueError: If `n` is negative, or above the limit of draws in one call.
        """
        return StateBatch.of(self.sample_states(n, rng), self.rules)

    def p_death(self, action: Action | str) -> float:
        """Get the risk of an action.

        Args:
            action: The action to consider. Unless wumpuses move, only GO_FORWARD has a risk.

        Returns:
            The probability that the agent dies in that step, slips included.

        Raises:
            ValueError: If the rules have no such action.
        """
        if legal_action(self.rules, action) in (Action.GRAB, Action.SHOOT, Action.CLIMB):
            if self.rules.wumpus_moves:
                raise NotImplementedError(
                    "this step may end in a win or a death: define p_death to tell which"
                )
            return 0.0
        risk = 1 - sum(self.percept_probabilities(action).values())
        return risk if risk > ROUNDING else 0.0

    def p_pit(self, square: Square) -> float:
        """Ask whether a square holds a pit.

        Args:
            square: Its (x, y), counted from (1, 1).

        Returns:
            The probability of a pit there.

        Raises:
            ValueError: If the square is off the board.
        """
        return _marginal_at(self, PIT, square)

    def p_wumpus(self, square: Square) -> float:
        """Ask whether a square holds a live wumpus.

        Args:
            square: Its (x, y), counted from (1, 1).

        Returns:
            The probability of a live wumpus there. A dead one does not count.

        Raises:
            ValueError: If the square is off the board.
        """
        return _marginal_at(self, WUMPUS, square)

    def p_gold(self, square: Square) -> float:
        """Ask whether a gold lies on a square.

        Args:
            square: Its (x, y), counted from (1, 1).

        Returns:
            The probability of a gold there. A gold that the agent carries lies on no square.

        Raises:
            ValueError: If the square is off the board.
        """
        return _marginal_at(self, GOLD, square)

    def p_agent(self, square: Square) -> float:
        """Ask whether the agent is on a square, which slip or a random start can leave in doubt.

        Args:
            square: Its (x, y), counted from (1, 1).

        Returns:
            The probability that the agent is there.

        Raises:
            ValueError: If the square is off the board.
        """
        return _marginal_at(self, AGENT, square)

    def p_safe(self, square: Square) -> float:
        """Ask whether the agent would survive on a square.

        Args:
            square: Its (x, y), counted from (1, 1).

        Returns:
            The probability of neither a pit nor a live wumpus there.

        Raises:
            ValueError: If the square is off the board.
        """
        return _marginal_at(self, SAFE, square)

    def grid(self, what: str) -> Array:
        """Get one kind of probability for all squares.

        Args:
            what: "pit", "wumpus", "gold", "agent" or "safe".

        Returns:
            A new array with the probability for square (x, y) at [y - 1, x - 1]. Where the size is hidden,
                it covers every board that the rules allow.

        Raises:
            ValueError: If `what` is none of those five words.
        """
        if what not in MARGINALS:
            raise ValueError(f"there is no grid of {what!r}; choose from {', '.join(MARGINALS)}")
        row = self.marginals()[MARGINALS.index(what)]
        return row.reshape(-1, self.rules.bounding_board.width).copy()


def _marginal_at(belief: Belief, marginal: int, square: Square) -> float:
    board = belief.rules.bounding_board
    return float(belief.marginals()[marginal, board.index_of(board.checked("a square", square))])


def game_over(rules: Rules, steps: int) -> ValueError:
    """Return the error for an update that comes after the game has ended on this many steps."""
    if steps < rules.max_steps:
        return ValueError(f"the game is over: the score is below the least, {rules.least_score}")
    return ValueError(f"the game is over: the rules allow {rules.max_steps} steps")
