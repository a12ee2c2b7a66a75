"""How a game was thrown away, where no single step is to blame.

Turning on the spot costs a point, and so does stepping off the gold, since uba would come back for it. But an
agent that turns until its steps run out, or never comes back, loses the whole game. Such a lapse lasts from
some step to the end. This module finds it from the true game alone, which takes no belief and no search.
"""

from __future__ import annotations

from collections import Counter
from enum import Enum
from typing import NamedTuple

from experiments.decisions.replay import Recording
from wumpus import Action, Game
from wumpus.terms import Square

_ROUNDS_OF_A_LOOP = 3  # under slip, a second try at the same move is no loop


class Lapse(Enum):
    """The kinds of lapse. Each value is the rest of a sentence that begins with "It"."""

    GOLD_LEFT = "sensed a gold and left it lying"
    LOOP = "went round in a loop until its steps ran out"
    STOPPED = "stopped, or climbed out with no gold"


class Stretch(NamedTuple):
    """The end of a game, from the step on which a lapse may have begun."""

    lapse: Lapse
    step: int  # how many actions came before it


def lapse_in(recording: Recording) -> Stretch | None:
    """Play a recording, and return its lapse if it has one. A game that the agent did not finish has none."""
    game, actions = recording
    glitters: dict[Square, int] = {}  # the step on which each gold was first sensed
    visited = {game.square}
    last_progress = 0  # the step after the last new square, shot or gold in hand
    most_held = 0
    repeats: Counter[object] = Counter()  # of each pose and action, since then
    percept = game.percept
    square = game.square
    for step, action in enumerate(actions):
        if percept.glitter and square in game.golds:
            glitters.setdefault(square, step)
        if action != Action.NO_OP:
            repeats[square, game.heading, action] += 1
        fires = action == Action.SHOOT and game.has_arrow and game.arrows < float("inf")
        percept = game.step(action)
        square = game.square
        holds_more = action == Action.GRAB and game.golds_held > most_held
        if fires or holds_more or square not in visited:
            visited.add(square)
            most_held = max(most_held, game.golds_held)
            last_progress = step + 1
            repeats.clear()

    if game.outcome is None:
        return None
    left = [step for square, step in glitters.items() if square in game.golds]
    if left:
        return Stretch(Lapse.GOLD_LEFT, min(left))
    if _has_stopped(game, actions[-1]):
        return Stretch(Lapse.STOPPED, last_progress)
    if game.outcome == "timeout" and max(repeats.values(), default=0) >= _ROUNDS_OF_A_LOOP:
        return Stretch(Lapse.LOOP, last_progress)
    return None


def _has_stopped(game: Game, last_action: Action) -> bool:
    return game.outcome == "climbed" or (game.outcome == "timeout" and last_action == Action.NO_OP)
