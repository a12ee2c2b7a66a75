"""Histories to ask about: short random walks, with what the agent sensed on the way.

No world is ever drawn. Each percept is drawn from the belief, given that the game goes on, so the agent
neither dies nor finds the gold, either of which would leave nothing to reason about.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from belief import WumpusBelief
from planners.agents.language.words import percept_in_words
from wumpus import Action, Heading, Percept
from wumpus.dead_reckoning import first_situation, situation_after
from wumpus.terms import Square

_MAX_MOVES = 9
_CHANCE_OF_A_SHOT = 0.12  # on smelling the wumpus
# The walk's weights for what it goes towards.
_NEW_SQUARE = 1.0
_VISITED_SQUARE = 0.25
_WALL = 0.04
# The actions that make each number of clockwise quarter turns.
_TURNS: tuple[list[Action], ...] = ([], [Action.TURN_RIGHT], [Action.TURN_RIGHT] * 2, [Action.TURN_LEFT])

Step = tuple[Action | None, Percept]  # the first has no action


class History(NamedTuple):
    """An agent's actions and percepts, and its belief after them."""

    steps: Sequence[Step]
    belief: WumpusBelief

    def likeliest_square(self) -> Square:
        """Return the square on which the agent most likely is."""
        return self.belief.rules.board.square_at(int(self.belief.grid("agent").argmax()))

    def reckoned_squares(self) -> list[Square]:
        """Return where the agent was after each step, if it never slipped."""
        rules = self.belief.rules
        situation = first_situation(rules)
        squares = []
        for action, percept in self.steps:
            if action is not None:
                situation = situation_after(rules, situation, action, percept)
            squares.append(situation.square)
        return squares


def random_history(prior: WumpusBelief, rng: np.random.Generator) -> History:
    """Return a random walk of up to nine moves from this belief, which is left as it is."""
    belief = prior.copy()
    first = _draw_percept(belief, Action.NO_OP, rng) or Percept()
    belief.observe(first)
    steps: list[Step] = [(None, first)]
    history = History(steps, belief)
    for action in _walk(history, rng):
        if belief.steps_left <= 1:
            break
        percept = _draw_percept(belief, action, rng)
        if percept is None:
            break
        belief.update(action, percept)
        steps.append((action, percept))
    return history


def _walk(history: History, rng: np.random.Generator) -> Iterator[Action]:
    """Yield the actions of a walk that prefers new squares. The caller adds each to `history` in turn."""
    belief = history.belief
    visited = set()

    def weight_of(neighbour: Square | None) -> float:
        if neighbour is None:
            return _WALL
        return _VISITED_SQUARE if neighbour in visited else _NEW_SQUARE

    for _ in range(rng.integers(1, _MAX_MOVES + 1)):
        square = history.likeliest_square()
        visited.add(square)
        direction = _weighted_index([weight_of(neighbour) for neighbour in belief.rules.beside(square)], rng)
        yield from _TURNS[(direction - (belief.heading or Heading.NORTH)) % 4]
        _, last_percept = history.steps[-1]
        if last_percept.stench and belief.has_arrow and rng.random() < _CHANCE_OF_A_SHOT:
            yield Action.SHOOT
        yield Action.GO_FORWARD
    yield from _TURNS[rng.choice([0, 0, 1, 3])]  # half of the walks end with a turn


def _draw_percept(belief: WumpusBelief, action: Action, rng: np.random.Generator) -> Percept | None:
    """Return a percept with no glitter that may follow this action, or None if there is none."""
    probabilities = belief.percept_probabilities(action)
    percepts = [percept for percept in probabilities if not percept.glitter]
    if not percepts:
        return None
    return percepts[_weighted_index([probabilities[percept] for percept in percepts], rng)]


def _weighted_index(weights: Sequence[float], rng: np.random.Generator) -> int:
    return rng.choice(len(weights), p=np.array(weights) / np.sum(weights))


def history_in_words(steps: Sequence[Step]) -> str:
    """Return the paragraph of a question that tells its history."""
    lines = ["Your actions so far, each with all that you sensed after it. The game has not ended."]
    for number, (action, percept) in enumerate(steps):
        when = "At the start:" if action is None else f"{number}. {action.name}."
        lines.append(f"{when} {percept_in_words(percept)}")
    return "\n".join(lines)
