"""Evidence in the textbook's form: the percept on each visited square, with no actions between them.

Nothing in the cave moves, so the way from one square to the next does not matter. The agent is put on each
square in turn, and the mixture is conditioned on its surviving there and on what it sensed.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from belief import priors
from belief.base import ImpossiblePercept
from belief.conditioning import SENSES
from belief.distribution import BEFORE_ACTING
from belief.evidence import Step
from belief.mixture import Mixture
from belief.no_room import no_room_advice, rules_without
from wumpus import Action, Heading, Percept
from wumpus.board import Board
from wumpus.terms import PERCEPTS, SCREAM, Square, percept_code


def as_steps(percepts: Mapping[Square, Percept], board: Board, heading: Heading) -> tuple[Step, ...]:
    """Check the percept of each visited square, and return them as steps before the first action."""
    visits = []
    for square, percept in percepts.items():
        code = percept_code(percept)
        index = board.index_of(board.checked("a square", square))
        if code & SCREAM:
            raise ValueError(f"the scream on {square} needs its shot: give that to update(action, percept)")
        visits.append(Step(0, Action.NO_OP, code, index, heading))
    return tuple(visits)


def conditioned_in_turn(prior: Mixture, visits: Sequence[Step]) -> list[tuple[Mixture, float]]:
    """Return the mixture after each visit, with that visit's likelihood, or raise ImpossiblePercept."""
    found = list(_while_possible(prior, visits))
    if len(found) == len(visits):
        return found

    def fits_without(things: Sequence[str]) -> bool:
        fps = tuple(prior.model.rules.slip_chances[:, 0].tolist())
        try:
            emptier = Mixture.prior(rules_without(prior.rules, things), fps, None, None, approximate=False)
            return len(list(_while_possible(emptier, visits))) == len(visits)
        except ValueError:  # the rules need these things, or the mixture is too large without them
            return False

    refuted = visits[len(found)]
    square = prior.rules.bounding_board.square_at(refuted.square)
    raise ImpossiblePercept(
        f"{PERCEPTS[refuted.percept]} on {square} fits no world, given the squares before it"
        f"{no_room_advice(prior.rules, fits_without)}"
    )


def _while_possible(prior: Mixture, visits: Sequence[Step]) -> Iterator[tuple[Mixture, float]]:
    """Yield the mixture after each visit and its likelihood, up to the first visit that fits no world."""
    initial = prior.initial
    if prior.rules.random_start:  # the game began on the first square
        start = visits[0].square, visits[0].heading
        initial = priors.initial_components(prior.model, [start], prior.rules.boards.values())
    mixture = replace(prior, initial=initial, components=initial)
    for visit in visits:
        moved = priors.put_on(mixture.components, mixture.model, visit.square)
        moved["heading"] = visit.heading
        after, likelihood = replace(mixture, components=moved).after(BEFORE_ACTING, visit.percept & SENSES)
        if after is None:
            return
        mixture = after
        yield mixture, likelihood
