"""The six kinds of question.

Each kind is a function from a history to a draft of a question about it, with the exact answer from the
belief. It returns None if that history has no clear answer. `KINDS` lists them.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from belief import ImpossiblePercept, WumpusBelief
from belief.base import AGENT, MARGINALS, PIT, SAFE, WUMPUS
from belief.factored import Components
from belief.queries import marginals_of
from experiments.decisions.judge import Judge
from experiments.quiz.histories import History, Step
from experiments.quiz.questions import FPS, STOP
from planners.base import update_belief
from wumpus import Action
from wumpus.support.progress import LoggedProgress
from wumpus.terms import Square, square_text

_CLEAR_PROBABILITY = 0.1  # by which the likeliest answer must lead the next
_CLEAR_POINTS = 0.5  # by which the best action's value must lead the next
_KEEP_IF_RECKONED = 0.1  # the chance of keeping a question of location that dead reckoning answers
# Far enough apart that no number is within the tolerance of two.
_PROBABILITY_RANGES = ((0.0, 0.0), (0.11, 0.35), (0.46, 0.89), (1.0, 1.0))
# NO_OP only delays the best action, so in its place is the choice to stop for good.
_ACTION_CHOICES = (Action.GO_FORWARD, Action.TURN_LEFT, Action.TURN_RIGHT, Action.SHOOT, Action.CLIMB)

Query = Callable[[Components], Any]  # from a belief's mixture to some of its probabilities


class Draft(NamedTuple):
    """A question before it has found its place in a balanced set."""

    steps: Sequence[Step]
    question: str
    answer: str | float
    answer_class: Hashable  # a balanced set has one question of each
    query: Query | None  # the probabilities that the answer follows from; None if from a contradiction
    subject: Hashable = None  # the questions of a set have this in common, as well as the last percept
    details: Mapping[str, Any] = {}  # further fields of the question


class Kind(NamedTuple):
    """How the questions of one kind are made."""

    draft: Callable[[History, np.random.Generator], Draft | None]
    n_classes: int  # of answers, and so the size of a set
    fps: tuple[float | None, ...]  # the sets take these in turn; None hides it


def _safe(history: History, rng: np.random.Generator) -> Draft | None:
    """Ask whether a square on the frontier is provably safe."""
    square = _frontier_square(history, rng)
    if square is None:
        return None
    answer = "yes" if history.belief.p_safe(square) == 1 else "no"
    return Draft(
        history.steps,
        f"Is it certain, from all this, that {square_text(square)} holds neither a pit nor a live wumpus?",
        answer,
        answer_class=answer,
        query=_marginal_query(history, SAFE, square),
        subject=square,
        details={"square": list(square)},
    )


def _probability(history: History, rng: np.random.Generator) -> Draft | None:
    """Ask how likely a pit, or the wumpus, is on a square of the frontier."""
    square = _frontier_square(history, rng)
    if square is None:
        return None
    marginal, hazard = ((PIT, "a pit"), (WUMPUS, "a live wumpus"))[rng.integers(2)]
    x, y = square
    probability = round(float(history.belief.grid(MARGINALS[marginal])[y - 1, x - 1]), 12)
    for low, high in _PROBABILITY_RANGES:
        if low <= probability <= high:
            return Draft(
                history.steps,
                f"What is the probability, given all this, that {square_text(square)} holds {hazard}?",
                probability,
                answer_class=(low, high),
                query=_marginal_query(history, marginal, square),
                subject=marginal,
                details={"square": list(square), "hazard": MARGINALS[marginal]},
            )
    return None


def _location(history: History, rng: np.random.Generator) -> Draft | None:
    """Ask where the agent most likely is, mostly in games in which the percepts give a slip away."""
    if not _has_clear_leader(history.belief.grid("agent").ravel(), _CLEAR_PROBABILITY):
        return None
    square = history.likeliest_square()
    if square == history.reckoned_squares()[-1] and rng.random() > _KEEP_IF_RECKONED:
        return None
    return Draft(
        history.steps,
        "On which square are you most likely to be now?",
        square_text(square),
        answer_class=square,
        query=_marginal_query(history, AGENT, square),
    )


def _fp(history: History, rng: np.random.Generator) -> Draft | None:
    """Ask which of three forward probabilities is the likeliest."""
    posterior = list(history.belief.fp_posterior.values())
    if not _has_clear_leader(posterior, _CLEAR_PROBABILITY):
        return None
    answer = list(FPS)[int(np.argmax(posterior))]
    question = (
        "The probability that GO_FORWARD goes ahead is the same throughout the game. "
        f"At the start it was equally likely to be each of {', '.join(FPS)}. "
        "Which is it most likely to be, given all this?"
    )
    return Draft(history.steps, question, answer, answer_class=answer, query=_fp_query)


def _possible(history: History, rng: np.random.Generator) -> Draft | None:
    """Ask whether a history could have happened, having reversed one sense on one square throughout."""
    squares = history.reckoned_squares()
    square = squares[rng.integers(len(squares))]
    sense = ("stench", "breeze")[rng.integers(2)]
    if any(percept.scream for _, percept in history.steps):
        return None
    steps = []
    for (action, percept), here in zip(history.steps, squares, strict=True):
        if here == square:
            percept = percept._replace(**{sense: not getattr(percept, sense)})
        steps.append((action, percept))

    question = "Could this history have happened under these rules, in any cave at all?"
    belief = WumpusBelief(history.belief.rules)
    try:
        for action, percept in steps:
            update_belief(belief, action, percept)
    except ImpossiblePercept:
        return Draft(steps, question, "no", answer_class="no", query=None)
    return Draft(steps, question, "yes", answer_class="yes", query=_hazards_query(history))


def _action(history: History, rng: np.random.Generator) -> Draft | None:
    """Ask for the action with the highest expected score."""
    belief = history.belief
    if not _judge().is_exact(belief):
        raise ValueError(
            "the best action is exact only in small games that uba has solved; leave out the kind 'action'"
        )
    values = {
        action.name: round(value, 2)
        for action, value in _judge().action_values(belief).items()
        if action in _ACTION_CHOICES
    }
    question = (
        f"You have {belief.steps_left} actions left. "
        "Which choice now gives the highest expected score, if you play perfectly afterwards?"
    )
    if belief.rules.rewards.no_op == 0:
        values[STOP] = 0.0
        question += f" {STOP} means NO_OP for the rest of the game."
    if not _has_clear_leader(list(values.values()), _CLEAR_POINTS):
        return None
    answer = max(values, key=values.__getitem__)
    query = _hazards_query(history)
    return Draft(
        history.steps, question, answer, answer_class=answer, query=query, details={"values": values}
    )


KINDS = {
    "safe": Kind(_safe, n_classes=2, fps=(1.0,)),
    "probability": Kind(_probability, n_classes=len(_PROBABILITY_RANGES), fps=(1.0, 1.0, 0.8)),
    "location": Kind(_location, n_classes=4, fps=(0.8, 0.5)),
    "fp": Kind(_fp, n_classes=len(FPS), fps=(None,)),
    "possible": Kind(_possible, n_classes=2, fps=(1.0,)),
    "action": Kind(_action, n_classes=4, fps=(1.0,)),
}


@cache
def _judge() -> Judge:
    """Return the one judge, which keeps the search for the rules that it last saw."""
    return Judge(LoggedProgress(), max_searches=1)


def _has_clear_leader(values: Any, lead: float) -> bool:
    second, first = np.sort(values)[-2:]
    return bool(first - second >= lead)


def _frontier_square(history: History, rng: np.random.Generator) -> Square | None:
    """Return a random square beside the agent's path but not on it, or None if there is none."""
    path = set(history.reckoned_squares())
    rules = history.belief.rules
    frontier = sorted(
        {neighbour for square in path for neighbour in rules.beside(square) if neighbour} - path
    )
    if not frontier:
        return None
    return frontier[rng.integers(len(frontier))]


def _marginal_query(history: History, marginal: int, square: Square) -> Query:
    """Return the query for one probability on one square."""
    index = history.belief.rules.board.index_of(square)
    return lambda components: marginals_of(components, history.belief.model)[marginal, index]


def _hazards_query(history: History) -> Query:
    """Return the query for the probabilities of a pit and of the wumpus on every square."""
    return lambda components: marginals_of(components, history.belief.model)[[PIT, WUMPUS]]


def _fp_query(components: Components) -> Any:
    """Return the probability of each candidate for fp."""
    return np.bincount(components["candidate"], components["weight"], len(FPS))
