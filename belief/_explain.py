"""A square's verdict and its evidence, in sentences."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from belief._clues import Clue, Evidence
from belief._model import Model
from belief._queries import MARGINALS, PIT, SAFE, WUMPUS, fill_marginals
from belief._trace import WENT_ON
from wumpus import Action, Percept
from wumpus._board import Board
from wumpus._jit import Array
from wumpus._terms import SCREAM

_MAX_LISTED = 12  # of the percepts that bear on a probability

_SENSES = {1 << bit: name for bit, name in enumerate(Percept._fields)}
_VERDICTS = {
    PIT: ("There is no pit on {}", "A pit is on {}"),
    WUMPUS: ("The wumpus is not on {}", "The wumpus is on {}"),
    SAFE: ("", "{} is safe"),
}


class Explainer:
    def __init__(self, evidence: Evidence, model: Model, board: Board, square: int) -> None:
        self._evidence, self._model, self._board, self._square = evidence, model, board, square

    def sentences(self, marginals: Array) -> Iterator[str]:
        chances = marginals[:, self._square]
        if chances[SAFE] == 1:
            yield self._sentence(SAFE, 1.0)
            return
        for hazard in sorted((PIT, WUMPUS), key=lambda hazard: -chances[hazard]):
            yield self._sentence(hazard, float(chances[hazard]))

    def _sentence(self, marginal: int, chance: float) -> str:
        forced = chance in (0, 1)
        claim = _VERDICTS[marginal][chance > 0].format(self._name(self._square))
        scream = [clue for clue in self._evidence.clues if clue.sense == SCREAM and clue.felt]
        if marginal == WUMPUS and scream:
            return f"The wumpus is dead: {self._list(scream)}."
        if not forced:
            claim += f" with probability {chance:.3g}" if chance < 0.9995 else " with probability above 0.999"

        def holds(parts: Array) -> bool:
            found = self._chance(parts, marginal)
            return found == chance if forced else math.isclose(found, chance, rel_tol=1e-9)

        reduced = self._evidence.reduce(sorted(self._evidence.clues, key=self._dispensability), holds, forced)
        if reduced is None:
            return f"{claim}, given the whole history, which cannot be taken apart within the budget."
        clues, minimal = reduced
        if not clues:
            return f"{claim}, by the rules alone."
        if forced:
            return f"{claim}: {self._list(clues)}{'' if minimal else ' (not all may be needed)'}."
        listed = sorted(clues, key=lambda clue: (clue.sense == WENT_ON, not clue.felt, self._distance(clue)))
        more = f", and {len(clues) - _MAX_LISTED} more" if len(clues) > _MAX_LISTED else ""
        return f"{claim}, given {self._list(listed[:_MAX_LISTED])}{more}."

    def _chance(self, parts: Array, marginal: int) -> float:
        marginals = np.zeros((len(MARGINALS), self._board.n_squares))
        fill_marginals(parts, self._model, np.empty(self._board.n_squares), marginals)
        return float(marginals[marginal, self._square])

    def _dispensability(self, clue: Clue) -> tuple[object, ...]:
        """Senses go before bare visits, which they imply, and far or late ones before near or early ones."""
        return clue.sense == WENT_ON, -self._distance(clue), -clue.row

    def _distance(self, clue: Clue) -> float:
        if clue.square is None:
            return self._board.n_squares
        return math.dist(self._board.square_at(clue.square), self._board.square_at(self._square))

    def _list(self, clues: list[Clue]) -> str:
        ordered = sorted(clues, key=lambda clue: (clue.sense == WENT_ON, not clue.felt, clue.row, clue.sense))
        return ", ".join(map(self._phrase, ordered, [None, *ordered]))

    def _phrase(self, clue: Clue, previous: Clue | None) -> str:
        when = f"at step {clue.step.number}"
        where = when if clue.square is None else f"on {self._name(clue.square)}"
        if clue.sense == WENT_ON and clue.square is not None:
            return f"the agent has been {where}"
        if clue.sense == WENT_ON:
            return (
                f"a CLIMB that failed {when}" if clue.step.action == Action.CLIMB else f"still alive {when}"
            )
        if clue.sense == SCREAM:
            return f"{'a' if clue.felt else 'no'} scream after the shot {when}"
        if clue.felt:
            return f"{_SENSES[clue.sense]} {where}"
        return (
            f"none {where}"
            if previous and previous.sense == clue.sense
            else f"no {_SENSES[clue.sense]} {where}"
        )

    def _name(self, square: int) -> str:
        return "({},{})".format(*self._board.square_at(square))
