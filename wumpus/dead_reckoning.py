"""Dead reckoning: the agent's square, heading, arrows and golds, worked out from its actions and percepts.

It takes every move to go straight ahead. Without slip that is certain, and with slip the square is a guess.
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
    knows_walls = rules.size is not None and not rules.random_start
    board = rules.board if knows_walls else None
    square, heading = pose_after(before.square, before.heading, action, percept.bump, board)
    return Situation(
        square=square,
        heading=heading,
        arrows=arrows_after_shot(before.arrows) if action == Action.SHOOT else before.arrows,
        golds_held=before.golds_held + golds_lifted(rules, before, action),
        steps=before.steps + 1,
        glitter=percept.glitter,
    )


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
