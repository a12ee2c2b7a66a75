"""An upper bound under any rules: the best score of an agent that is told its square, and moves for free.

That agent never slips, has no step limit, and may stop whenever it likes. It still learns of the pits, the
wumpuses and the golds only from percepts. AO* searches its knowledge states, and a leaf counts as collecting
all that is left, so the result is valid whenever the search stops.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from belief import WumpusBelief, bayes_filter
from belief.base import GOLD, PIT, SAFE, WUMPUS
from belief.bitset import unpack
from belief.factored import Components, canonical_bytes
from belief.priors import put_on
from belief.queries import marginals_of
from wumpus import Action, Rules
from wumpus.jit.kernels import Array
from wumpus.terms import PERCEPTS

MAX_STATES = 500_000  # about 2 KB each

_MOST_EFFORT = 1e12
_DECAY = 0.8  # of the effort with each step, which limits the depth
_ROUNDING = 1e-6


@dataclass(eq=False)
class _Option:
    reward: float
    outcomes: list[tuple[float, _State]] = field(default_factory=list)  # with their probabilities

    def bound(self) -> float:
        return self.reward + sum(chance * state.bound for chance, state in self.outcomes)


@dataclass(eq=False)
class _State:
    components: Components  # just one
    bound: float
    effort: float = 0.5  # with which it has been searched
    options: list[_Option] = field(default_factory=list)


def free_move_bounds(rules: Rules, has_time: Callable[[], bool]) -> Iterator[float]:
    """Ever lower ones."""
    search, effort = _Search(rules, has_time), 1.0
    yield search.start.bound()
    while effort < _MOST_EFFORT and search.may_go_on():
        for chance, state in search.start.outcomes:
            search.tighten(state, effort * chance)
        effort *= 4
        yield search.start.bound()


class _Search:
    def __init__(self, rules: Rules, has_time: Callable[[], bool]) -> None:
        if rules.start == "anywhere":
            rules = rules.replace(start=(1, 1), heading="east", random_start=True)
        prior = WumpusBelief(rules.replace(fp=1, hide_size=rules.size is None))
        self._rules, self._model, self._has_time = rules, prior.model, has_time
        self._states: dict[bytes, _State] = {}
        self._rewards = rewards = rules.mechanics.rewards
        self._gold = max(rewards.gold, rewards.gold - rewards.leave, 0)
        others = (
            points for name, points in rewards._asdict().items() if name not in ("gold", "kill", "leave")
        )
        for_steps = rules.max_steps * max(0, *others) + max(rewards.leave, 0)
        self.start = _Option(for_steps + _ROUNDING, self._told(prior.components, 1.0))

    def may_go_on(self) -> bool:
        return self._has_time() and len(self._states) < MAX_STATES

    def tighten(self, state: _State, effort: float) -> None:
        """Search the option with the highest bound, until that is one that has been searched."""
        if effort < 2 * state.effort or not self.may_go_on():
            return
        state.effort, state.options = effort, state.options or self._options(state)
        searched = set()
        while (best := max(state.options, key=_Option.bound)) not in searched:
            searched.add(best)
            for chance, after in best.outcomes:
                self.tighten(after, _DECAY * effort * chance)
        state.bound = min(state.bound, best.bound())

    def _options(self, state: _State) -> list[_Option]:
        """A safe square costs nothing, so no other option can be better."""
        model, known = self._model, state.components
        stop, visited = (
            _Option(self._gold * len(self._squares(known["gold_lying"]))),
            self._squares(known["visited"]),
        )
        if stop.reward >= state.bound:
            return [stop]
        beside = np.unique(model.rules.adjacent_on[known["board"][0]][visited])
        frontier = np.setdiff1d(beside[beside >= 0], visited)
        safeties = marginals_of(known, model)[SAFE, frontier]
        if (safeties == 1).any():
            return [self._enter(known, frontier[safeties.argmax()])]
        return [stop, *(self._enter(known, square) for square in frontier), *self._shots(known, visited)]

    def _enter(self, known: Components, square: int) -> _Option:
        """The golds found so far count only in the end. A death loses those that must be carried out."""
        outcomes, _ = self._outcomes(put_on(known, self._model, square), Action.NO_OP)
        kept = len(self._squares(known["gold_lying"])) * (not self._rules.mechanics.wins_by_climbing)
        risk = max(1 - sum(chance for chance, _ in outcomes), 0.0)
        return _Option(risk * (min(self._rewards.death, 0) + self._gold * kept), outcomes)

    def _shots(self, known: Components, visited: Array) -> Iterator[_Option]:
        """Each one that can hit. Two that pass the same suspects in the same direction are the same."""
        if not (known["arrows"][0] and known["wumpus_alive"][0]):
            return
        suspects, tried = set(self._squares(known["wumpus"])), set()
        for square in visited:
            for heading in range(4):
                passed = suspects.intersection(
                    self._squares(self._model.line_of_fire[square, heading : heading + 1])
                )
                if passed and (shot := (heading, *sorted(passed))) not in tried:
                    tried.add(shot)
                    aiming = put_on(known, self._model, square)
                    aiming["heading"] = heading
                    outcomes, chances = self._outcomes(aiming, Action.SHOOT)
                    missing = chances[[not percept.scream for percept in PERCEPTS]].sum()
                    yield _Option(
                        missing * min(self._rewards.arrow, 0) + (1 - missing) * self._rewards.kill, outcomes
                    )

    def _outcomes(self, known: Components, action: Action) -> tuple[list[tuple[float, _State]], Array]:
        """And the probability of each percept."""
        chances, outcomes = np.empty(len(PERCEPTS)), []
        bayes_filter.fill_percept_chances(known, self._model, int(action), chances)
        for percept in chances.nonzero()[0].tolist():
            outcomes += self._told(*bayes_filter.update(known, self._model, int(action), percept))
        return outcomes, chances

    def _told(self, mixture: Components, chance: float) -> list[tuple[float, _State]]:
        """The agent is told which of these components holds."""
        outcomes = []
        for i, weight in enumerate(mixture["weight"].tolist()):
            known = mixture[i : i + 1].copy()
            known["weight"], known["square"], known["heading"], known["start_heading"] = 1, 0, 0, 0
            if (key := canonical_bytes(known)) not in self._states:
                self._states[key] = _State(known, self._all_that_is_left(known))
            outcomes.append((chance * weight, self._states[key]))
        return outcomes

    def _all_that_is_left(self, known: Components) -> float:
        marginals = marginals_of(known, self._model)
        golds = marginals[GOLD] * (1 if self._rules.apart else 1 - marginals[PIT])
        kills = marginals[WUMPUS].sum() * (known["arrows"][0] > 0)
        return float(self._gold * golds.sum() + max(self._rewards.kill, 0) * kills)

    def _squares(self, mask: Array) -> Array:
        """Of an array that holds one mask."""
        return unpack(mask, len(self._model.only))[0].nonzero()[0]
