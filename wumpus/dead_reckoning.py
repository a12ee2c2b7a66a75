"""Dead reckoning: the agent's square, heading, arrows and golds, worked out from its actions and percepts.

It takes every move to go straight ahead. Without slip that is certain, and with slip the square is a guess.
It also believes each glitter, and each bump that the rules do not foretell, which noise may make wrong.
"""

from __future__ import annotations

from typing import NamedTuple

from wumpus.board import STRIDES, Board
from wumpus.dynamics import arrows_after_shot, arrows_at_start, heading_after
from wumpus.rules import Rules
from wumpus.terms import Action, Heading, Percept, Square

UNKNOWN_START: Square = (0, 0)  # with a random start, squares are counted from here


class Situation(NamedTuple):
    """What the agent knows of itself. Without slip, that takes no inference."""

    square: Square
    heading: Heading
    arrows: int  # or dynamics.UNLIMITED
    golds_held: int = 0
    steps: int = 0
    glitter: bool = False  # in the last percept


def first_situation(rules: Rules) -> Situation:
    """Return the situation before the first percept. A random start is taken as (0, 0), facing east."""
    square = UNKNOWN_START if rules.random_start else rules.start_square
    return Situation(square, rules.start_heading, arrows_at_start(rules))


def situation_after(rules: Rules, before: Situation, action: Action, percept: Percept) -> Situation:
    """Return the situation after an action and the percept that followed it."""
    board = rules.board if _knows_edges(rules) else None
    is_stopped = _is_stopped(rules, before, percept.bump)
    square, heading = pose_after(before.square, before.heading, action, is_stopped, board)
    return Situation(
        square=square,
        heading=heading,
        arrows=arrows_after_shot(before.arrows) if action == Action.SHOOT else before.arrows,
        golds_held=before.golds_held + golds_lifted(rules, before, action),
        steps=before.steps + 1,
        glitter=percept.glitter,
    )


def is_square_certain(rules: Rules) -> bool:
    """Return whether dead reckoning always has the true square, counted from a start that is hidden."""
    return rules.fp == 1 and (_knows_edges(rules) or not rules.noise_by_sense["bump"])


def _knows_edges(rules: Rules) -> bool:
    return rules.size is not None and not rules.random_start


def _is_stopped(rules: Rules, before: Situation, bump: bool) -> bool:
    """Return whether a move ahead is taken to fail, by a wall that the agent was told of or by its bump."""
    if rules.fp == 1 and _knows_edges(rules) and rules.sensor_noise:
        bump = False  # the map is surer than the sensor
    if bump or rules.random_start or not rules.walls:
        return bump
    return rules.beside(before.square)[before.heading] is None


def pose_after(
    square: Square, heading: Heading, action: Action, bump: bool, board: Board | None
) -> tuple[Square, Heading]:
    """Return the square and the heading after an action.

    A bump stops a move. So does the edge of `board`, if the agent knows where that is.
    """
    if action != Action.GO_FORWARD:
        return square, Heading(heading_after(heading, action))
    dx, dy = STRIDES[heading]
    ahead = square[0] + dx, square[1] + dy
    if bump or (board is not None and not board.holds(*ahead)):
        return square, heading
    return ahead, heading


def golds_lifted(rules: Rules, before: Situation, action: Action) -> int:
    """Return 1 if the action picks up a gold, -1 if it puts one down, and otherwise 0."""
    if action == Action.GRAB and before.glitter:
        return 1
    if action == Action.RELEASE and rules.may_release and before.golds_held and not before.glitter:
        return -1
    return 0
