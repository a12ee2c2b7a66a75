"""A square's verdict and its evidence, in sentences."""

from __future__ import annotations

import math
from collections.abc import Iterator

from belief.base import PIT, SAFE, WUMPUS, Marginals
from belief.explain.evidence import Evidence, Fact
from belief.explain.partial_filter import WENT_ON
from belief.factored import Components
from belief.model import BeliefModel
from belief.queries import marginals_of
from wumpus import Action, Percept
from wumpus.board import Board
from wumpus.dynamics import WUMPUSES
from wumpus.terms import SCREAM

_MAX_LISTED = 12  # of the percepts that bear on a probability

_SENSES = {1 << bit: name for bit, name in enumerate(Percept._fields)}
_VERDICTS = {
    PIT: ("There is no pit on {}", "A pit is on {}"),
    WUMPUS: ("The wumpus is not on {}", "The wumpus is on {}"),
    SAFE: ("", "{} is safe"),
}
_AMONG_SEVERAL = {WUMPUS: ("There is no live wumpus on {}", "A live wumpus is on {}")}


class Explainer:
    def __init__(self, evidence: Evidence, model: BeliefModel, board: Board, square: int) -> None:
        self._evidence, self._model, self._board, self._square = evidence, model, board, square

    def sentences(self, marginals: Marginals) -> Iterator[str]:
        chances = marginals[:, self._square]
        if chances[SAFE] == 1:
            yield self._sentence(SAFE, 1.0)
            return
        for hazard in sorted((PIT, WUMPUS), key=lambda hazard: -chances[hazard]):
            yield self._sentence(hazard, float(chances[hazard]))

    def _sentence(self, marginal: int, chance: float) -> str:
        forced = chance in (0, 1)
        n_wumpuses = self._model.rules.counts[WUMPUSES]
        verdicts = _VERDICTS if n_wumpuses == 1 else _VERDICTS | _AMONG_SEVERAL
        claim = verdicts[marginal][chance > 0].format(self._name(self._square))
        scream = [fact for fact in self._evidence.facts if fact.sense == SCREAM and fact.felt]
        if marginal == WUMPUS and scream and len(scream) == n_wumpuses:
            return f"{'The' if n_wumpuses == 1 else 'Every'} wumpus is dead: {self._list(scream)}."
        if not forced:
            claim += f" with probability {chance:.3g}" if chance < 0.9995 else " with probability above 0.999"

        def holds(components: Components) -> bool:
            found = self._chance(components, marginal)
            return found == chance if forced else math.isclose(found, chance, rel_tol=1e-9)

        reduced = self._evidence.reduce(sorted(self._evidence.facts, key=self._dispensability), holds, forced)
        if reduced is None:
            return f"{claim}, given the whole history, which cannot be taken apart within the budget."
        facts, minimal = reduced
        if not facts:
            return f"{claim}, by the rules alone."
        if forced:
            return f"{claim}: {self._list(facts)}{'' if minimal else ' (not all may be needed)'}."
        listed = sorted(facts, key=lambda fact: (fact.sense == WENT_ON, not fact.felt, self._distance(fact)))
        more = f", and {len(facts) - _MAX_LISTED} more" if len(facts) > _MAX_LISTED else ""
        return f"{claim}, given {self._list(listed[:_MAX_LISTED])}{more}."

    def _chance(self, components: Components, marginal: int) -> float:
        return float(marginals_of(components, self._model)[marginal, self._square])

    def _dispensability(self, fact: Fact) -> tuple[object, ...]:
        """Senses go before bare visits, which they imply, and far or late ones before near or early ones."""
        return fact.sense == WENT_ON, -self._distance(fact), -fact.row

    def _distance(self, fact: Fact) -> float:
        if fact.square is None:
            return self._board.n_squares
        return math.dist(self._board.square_at(fact.square), self._board.square_at(self._square))

    def _list(self, facts: list[Fact]) -> str:
        ordered = sorted(facts, key=lambda fact: (fact.sense == WENT_ON, not fact.felt, fact.row, fact.sense))
        return ", ".join(map(self._phrase, ordered, [None, *ordered]))

    def _phrase(self, fact: Fact, previous: Fact | None) -> str:
        when = f"at step {fact.step.number}"
        where = when if fact.square is None else f"on {self._name(fact.square)}"
        if fact.sense == WENT_ON and fact.square is not None:
            return f"the agent has been {where}"
        if fact.sense == WENT_ON:
            return (
                f"a CLIMB that failed {when}" if fact.step.action == Action.CLIMB else f"still alive {when}"
            )
        if fact.sense == SCREAM:
            return f"{'a' if fact.felt else 'no'} scream after the shot {when}"
        if fact.felt:
            return f"{_SENSES[fact.sense]} {where}"
        # Under slip the lists are long, and "none" would be far from the sense that it stands for.
        may_slip = self._model.rules.random_start or (self._model.rules.slip_chances[:, 0] < 1).any()
        is_repeat = previous and previous.sense == fact.sense and not may_slip
        return f"none {where}" if is_repeat else f"no {_SENSES[fact.sense]} {where}"

    def _name(self, square: int) -> str:
        return "({},{})".format(*self._board.square_at(square))
