"""The kinds of question. Each makes a draft from a history, or None if that one has no clear answer."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from belief import ImpossiblePercept, WumpusBelief
from belief.base import AGENT, MARGINALS, PIT, SAFE, WUMPUS
from belief.factored import Components
from belief.queries import marginals_of
from experiments.quiz.histories import History, Steps
from experiments.quiz.questions import FPS, STOP, square_text
from planners.agents.utility import Search, planner_for
from planners.base import update_belief
from wumpus import Action, Heading, Rules
from wumpus.dynamics import heading_after
from wumpus.support.parallel import worker_count
from wumpus.support.progress import LoggedProgress
from wumpus.terms import Square

_CLEAR_LEAD = 0.1  # of the likeliest answer's probability over the next
_CLEAR_POINTS = 0.5  # of the best action's value over the next
# Far enough apart that no number is within the tolerance of two.
_PROBABILITY_RANGES = ((0.0, 0.0), (0.11, 0.35), (0.46, 0.89), (1.0, 1.0))


class Draft(NamedTuple):
    steps: Steps
    question: str
    answer: str | float
    answer_class: Hashable  # a balanced set has one question of each
    alike_in: Hashable  # and they have this in common, as well as the last percept
    rests_on: Callable[[Components], Any] | None  # what the needed facts must fix; None for a contradiction
    details: Mapping[str, Any] = {}


class Kind(NamedTuple):
    draft: Callable[[History, np.random.Generator], Draft | None]
    n_classes: int
    fps: tuple[float | None, ...]  # the sets take these in turn


def _safe(history: History, rng: np.random.Generator) -> Draft | None:
    if not (square := _frontier_square(history, rng)):
        return None
    answer = "yes" if history.belief.p_safe(square) == 1 else "no"
    question = (
        f"Is it certain, from all this, that {square_text(square)} holds neither a pit nor a live wumpus?"
    )
    return Draft(
        history.steps, question, answer, answer, square, _marginals(history, SAFE, square), {"square": square}
    )


def _probability(history: History, rng: np.random.Generator) -> Draft | None:
    if not (square := _frontier_square(history, rng)):
        return None
    marginal, thing = ((PIT, "a pit"), (WUMPUS, "a live wumpus"))[rng.integers(2)]
    chance = round(float(history.belief.grid(MARGINALS[marginal])[square[1] - 1, square[0] - 1]), 12)
    ranges = [each for each in _PROBABILITY_RANGES if each[0] <= chance <= each[1]]
    question = f"What is the probability, given all this, that {square_text(square)} holds {thing}?"
    details = {"square": square, "hazard": MARGINALS[marginal]}
    return (
        Draft(
            history.steps,
            question,
            chance,
            ranges[0],
            marginal,
            _marginals(history, marginal, square),
            details,
        )
        if ranges
        else None
    )


def _location(history: History, rng: np.random.Generator) -> Draft | None:
    """Most are of games in which the percepts give a slip away, so that dead reckoning does not do."""
    is_as_planned = history.square == _dead_reckoning(history)
    if not _has_clear_leader(history.belief.grid("agent").ravel(), _CLEAR_LEAD) or (
        is_as_planned and rng.random() > 0.1
    ):
        return None
    answer, question = square_text(history.square), "On which square are you most likely to be now?"
    return Draft(history.steps, question, answer, answer, None, _marginals(history, AGENT, history.square))


def _fp(history: History, rng: np.random.Generator) -> Draft | None:
    posterior = list(history.belief.fp_posterior.values())
    if not _has_clear_leader(posterior, _CLEAR_LEAD):
        return None
    answer = list(FPS)[int(np.argmax(posterior))]
    question = (
        "The probability that GO_FORWARD goes ahead is the same throughout the game. "
        f"At the start it was equally likely to be each of {', '.join(FPS)}. "
        "Which is it most likely to be, given all this?"
    )
    return Draft(
        history.steps,
        question,
        answer,
        answer,
        None,
        lambda parts: np.bincount(parts["candidate"], parts["weight"], len(FPS)),
    )


def _possible(history: History, rng: np.random.Generator) -> Draft | None:
    """Whatever the answer, one sense is reversed on one square, for as long as the agent is there."""
    squares = _squares_reckoned(history)
    square, sense = squares[rng.integers(len(squares))], ("stench", "breeze")[rng.integers(2)]
    if any(percept.scream for _, percept in history.steps):
        return None
    steps = [
        (action, percept._replace(**{sense: not getattr(percept, sense)}) if here == square else percept)
        for (action, percept), here in zip(history.steps, squares, strict=True)
    ]
    belief, answer, rests_on = WumpusBelief(history.belief.rules), "no", None
    with suppress(ImpossiblePercept):
        for step in steps:
            update_belief(belief, *step)
        answer, rests_on = "yes", _hazards(history)
    return Draft(
        steps,
        "Could this history have happened under these rules, in any cave at all?",
        answer,
        answer,
        None,
        rests_on,
    )


def _action(history: History, rng: np.random.Generator) -> Draft | None:
    """NO_OP only delays the best action, so in its place is the choice to stop for good."""
    belief, rules = history.belief, history.belief.rules
    if not (planner := _planner(rules)).is_exact(belief):
        raise ValueError(
            "the best action is exact only in small games that uba has solved; leave out the kind 'action'"
        )
    useful = [Action.GO_FORWARD, Action.TURN_LEFT, Action.TURN_RIGHT, Action.SHOOT, Action.CLIMB]
    values = {
        action.name: round(value, 2)
        for action, value in planner.action_values(belief).items()
        if action in useful
    }
    values |= {STOP: 0.0} if rules.rewards.no_op == 0 else {}
    if not _has_clear_leader(list(values.values()), _CLEAR_POINTS):
        return None
    answer = max(values, key=values.__getitem__)
    question = (
        f"You have {belief.steps_left} actions left. "
        "Which choice now gives the highest expected score, if you play perfectly afterwards?"
        + f" {STOP} means NO_OP for the rest of the game."
        * (STOP in values)
    )
    return Draft(history.steps, question, answer, answer, None, _hazards(history), {"values": values})


KINDS = {
    "safe": Kind(_safe, 2, (1.0,)),
    "probability": Kind(_probability, len(_PROBABILITY_RANGES), (1.0, 1.0, 0.8)),
    "location": Kind(_location, 4, (0.8, 0.5)),
    "fp": Kind(_fp, len(FPS), (None,)),
    "possible": Kind(_possible, 2, (1.0,)),
    "action": Kind(_action, 4, (1.0,)),
}


@lru_cache(maxsize=1)
def _planner(rules: Rules) -> Search:
    return planner_for(WumpusBelief(rules), worker_count(None), LoggedProgress())


def _has_clear_leader(values: Any, lead: float) -> bool:
    second, first = np.sort(values)[-2:]
    return bool(first - second >= lead)


def _frontier_square(history: History, rng: np.random.Generator) -> Square | None:
    """One beside the agent's path, but not on it."""
    path, board = set(_squares_reckoned(history)), history.belief.rules.board
    squares = sorted({each for square in path for each in board.beside(square) if each} - path)
    return squares[rng.integers(len(squares))] if squares else None


def _squares_reckoned(history: History) -> list[Square]:
    """Where the agent was after each step, if it never slipped."""
    rules = history.belief.rules
    squares, heading = [rules.start], Heading[rules.heading.upper()].value
    for action, percept in history.steps[1:]:
        assert action is not None
        heading, moves = heading_after(heading, action), action == Action.GO_FORWARD and not percept.bump
        squares.append((moves and rules.board.beside(squares[-1])[heading]) or squares[-1])
    return squares


def _dead_reckoning(history: History) -> Square:
    return _squares_reckoned(history)[-1]


def _marginals(history: History, marginal: int, square: Square) -> Callable[[Components], Any]:
    index = history.belief.rules.board.index_of(square)
    return lambda components: marginals_of(components, history.belief.model)[marginal, index]


def _hazards(history: History) -> Callable[[Components], Any]:
    return lambda components: marginals_of(components, history.belief.model)[[PIT, WUMPUS]]
