"""Why a square is safe or not, in sentences.

A sentence makes a claim, such as "A pit is on (3,1)", and lists the facts that it rests on. `belief.evidence`
finds them: they are enough to give the claim's probability, and none of them can go.
"""

from __future__ import annotations

import math
from typing import Any

from belief.base import PIT, SAFE, WUMPUS, Marginals
from belief.bayes_filter import WENT_ON
from belief.evidence import Evidence, Fact
from belief.factored import Components
from belief.queries import marginals_of
from wumpus import Action, Percept, Slip
from wumpus.board import Board
from wumpus.coverage import BASIC_SETTINGS, Coverage
from wumpus.dynamics import WUMPUSES, RuleTables
from wumpus.terms import SCREAM, square_text

# Under other rules an explanation has its claims, but cannot say which facts they rest on.
COVERAGE = Coverage("the reasons in an explanation", BASIC_SETTINGS | {"walls"})

_MAX_LISTED = 12  # of the facts that bear on a probability

_SENSE_NAMES = {1 << bit: name for bit, name in enumerate(Percept._fields)}


class Explainer:
    """Writes the sentences about one square, which is given as its index on the board.

    `evidence` is None if the history cannot be taken apart into facts.
    """

    def __init__(self, evidence: Evidence | None, rules: RuleTables, board: Board, square: int) -> None:
        self._evidence = evidence
        self._rules = rules
        self._board = board
        self._square = square

    def sentences(self, marginals: Marginals) -> list[str]:
        """Return one sentence for a safe square, or else one each for pit and wumpus, the likelier first."""
        chances = marginals[:, self._square]
        if chances[SAFE] == 1:
            return [self._sentence(SAFE, 1.0)]
        hazards = sorted((PIT, WUMPUS), key=lambda hazard: -chances[hazard])
        return [self._sentence(hazard, float(chances[hazard])) for hazard in hazards]

    def _sentence(self, marginal: int, chance: float) -> str:
        """Return the claim that this marginal has this probability on the square, with its reasons."""
        if self._evidence is None:
            return f"{self._claim(marginal, chance)}, given the whole history."
        n_wumpuses = self._rules.counts[WUMPUSES]
        screams = [fact for fact in self._evidence.facts if fact.sense == SCREAM and fact.felt]
        if marginal == WUMPUS and screams and len(screams) == n_wumpuses:
            return f"{'The' if n_wumpuses == 1 else 'Every'} wumpus is dead: {self._in_words(screams)}."

        claim = self._claim(marginal, chance)
        reasons = self._reasons(self._evidence, marginal, chance)
        if reasons is None:
            return f"{claim}, given the whole history, which cannot be taken apart within the budget."
        facts, all_needed = reasons
        if not facts:
            return f"{claim}, by the rules alone."
        if chance in (0, 1):
            caveat = "" if all_needed else " (not all may be needed)"
            return f"{claim}: {self._in_words(facts)}{caveat}."
        listed = sorted(facts, key=lambda fact: (*_rank(fact), self._distance(fact)))[:_MAX_LISTED]
        more = f", and {len(facts) - len(listed)} more" if len(facts) > len(listed) else ""
        return f"{claim}, given {self._in_words(listed)}{more}."

    def _claim(self, marginal: int, chance: float) -> str:
        """Return the first part of a sentence, such as "A pit is on (2,2) with probability 0.862"."""
        square = self._name(self._square)
        if marginal == SAFE:
            return f"{square} is safe"
        if marginal == PIT:
            claim = f"A pit is on {square}" if chance else f"There is no pit on {square}"
        elif self._rules.counts[WUMPUSES] == 1:
            claim = f"The wumpus is on {square}" if chance else f"The wumpus is not on {square}"
        else:
            claim = f"A live wumpus is on {square}" if chance else f"There is no live wumpus on {square}"
        if chance in (0, 1):
            return claim
        if chance < 0.9995:  # any more would be rounded to 1
            return f"{claim} with probability {chance:.3g}"
        return f"{claim} with probability above 0.999"

    def _reasons(self, evidence: Evidence, marginal: int, chance: float) -> tuple[list[Fact], bool] | None:
        """Return facts that give this probability, and whether all are needed; None if that is too costly."""
        is_certain = chance in (0, 1)

        def holds(components: Components) -> bool:
            found = float(marginals_of(components, evidence.model)[marginal, self._square])
            return found == chance if is_certain else math.isclose(found, chance, rel_tol=1e-9)

        facts = sorted(evidence.facts, key=self._dropping_order)
        return evidence.reduce(facts, holds, forced=is_certain)

    def _dropping_order(self, fact: Fact) -> tuple[Any, ...]:
        """Sort senses before the bare visits that they imply, and far or late facts before the others."""
        return fact.sense == WENT_ON, -self._distance(fact), -fact.row

    def _distance(self, fact: Fact) -> float:
        """Return how far from the square a fact was sensed. One from an unknown square is farthest of all."""
        if fact.square is None:
            return self._board.n_squares
        return math.dist(self._board.square_at(fact.square), self._board.square_at(self._square))

    def _in_words(self, facts: list[Fact]) -> str:
        """Return a list of facts as words, such as "stench on (1,2), none on (2,1)"."""
        ordered = sorted(facts, key=lambda fact: (*_rank(fact), fact.row, fact.sense))
        return ", ".join(map(self._phrase, ordered, [None, *ordered]))

    def _phrase(self, fact: Fact, previous: Fact | None) -> str:
        """Return one fact as words, in a list where it follows `previous`."""
        when = f"at step {fact.step.number}"
        where = when if fact.square is None else f"on {self._name(fact.square)}"
        if fact.sense == WENT_ON:
            if fact.square is not None:
                return f"the agent has been {where}"
            if fact.step.action == Action.CLIMB:
                return f"a CLIMB that failed {when}"
            return f"still alive {when}"
        if fact.sense == SCREAM:
            return f"{'a' if fact.felt else 'no'} scream after the shot {when}"
        if fact.felt:
            return f"{_SENSE_NAMES[fact.sense]} {where}"
        # Where the path is hidden the lists are long, and "none" would be far from the sense that it means.
        rules = self._rules
        path_is_hidden = rules.random_start or (rules.slip_chances[:, Slip.AHEAD] < 1).any()
        if previous and previous.sense == fact.sense and not path_is_hidden:
            return f"none {where}"
        return f"no {_SENSE_NAMES[fact.sense]} {where}"

    def _name(self, square: int) -> str:
        return square_text(self._board.square_at(square))


def _rank(fact: Fact) -> tuple[bool, bool]:
    """Sort what was felt first, then what was absent, and bare visits last."""
    return fact.sense == WENT_ON, not fact.felt
