"""Histories to ask about. Each percept is drawn from the belief, given that the game goes on."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from belief import WumpusBelief
from planners.agents.language.words import percept_in_words
from wumpus import Action, Heading, Percept
from wumpus.terms import Square

MAX_MOVES = 9

_TURNS: tuple[list[Action], ...] = (
    [],
    [Action.TURN_RIGHT],
    [Action.TURN_RIGHT] * 2,
    [Action.TURN_LEFT],
)  # by clockwise quarter turns
_ODDS_OF_A_WALL, _ODDS_OF_A_VISITED_SQUARE = 0.04, 0.25  # against 1 for a new square
_CHANCE_OF_A_SHOT = 0.12  # on smelling the wumpus

Steps = Sequence[tuple[Action | None, Percept]]  # the first has no action


class History(NamedTuple):
    steps: Steps
    belief: WumpusBelief

    @property
    def square(self) -> Square:
        """The agent's likeliest."""
        return self.belief.rules.board.square_at(int(self.belief.grid("agent").argmax()))


def random_history(prior: WumpusBelief, rng: np.random.Generator) -> History:
    """A walk that prefers new squares. It finds no gold, which would leave nothing to reason about."""
    belief = prior.copy()
    steps: list[tuple[Action | None, Percept]] = [
        (None, _draw(belief.percept_probabilities(Action.NO_OP), rng) or Percept())
    ]
    belief.observe(steps[0][1])
    history = History(steps, belief)
    for action in _walk(history, rng):
        percept = _draw(belief.percept_probabilities(action), rng) if belief.steps_left > 1 else None
        if percept is None:
            break
        belief.update(action, percept)
        steps.append((action, percept))
    return history


def _walk(history: History, rng: np.random.Generator) -> Iterator[Action]:
    belief, visited = history.belief, set()
    for _ in range(rng.integers(1, MAX_MOVES + 1)):
        visited.add(history.square)
        beside, heading = belief.rules.board.beside(history.square), belief.heading or Heading.NORTH
        odds = np.array(
            [
                (_ODDS_OF_A_VISITED_SQUARE if each in visited else 1) if each else _ODDS_OF_A_WALL
                for each in beside
            ]
        )
        yield from _TURNS[(rng.choice(len(odds), p=odds / odds.sum()) - heading) % 4]
        if history.steps[-1][1].stench and belief.has_arrow and rng.random() < _CHANCE_OF_A_SHOT:
            yield Action.SHOOT
        yield Action.GO_FORWARD
    yield from _TURNS[rng.choice([0, 0, 1, 3])]


def _draw(chances: dict[Percept, float], rng: np.random.Generator) -> Percept | None:
    percepts = [each for each in chances if not each.glitter]
    odds = np.array([chances[each] for each in percepts])
    return percepts[rng.choice(len(odds), p=odds / odds.sum())] if percepts else None


def history_in_words(steps: Steps) -> str:
    lines = [
        f"{'At the start:' if action is None else f'{number}. {action.name}.'} {percept_in_words(percept)}"
        for number, (action, percept) in enumerate(steps)
    ]
    return "\n".join(
        ["Your actions so far, each with all that you sensed after it. The game has not ended.", *lines]
    )
