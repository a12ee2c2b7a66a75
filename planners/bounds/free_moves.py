"""An upper bound for a game with no table: the score of an agent that is told its square and moves for free.

That agent never slips, has no step limit, and may stop whenever it likes. It still learns of the pits, the
wumpuses and the golds only from percepts. AO* searches its knowledge states, and a leaf counts as collecting
all that is left, so the result is valid whenever the search stops.

A gold that it finds stays lying in its knowledge state, and is paid for when it stops.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from belief import WumpusBelief, bayes_filter
from belief.base import GOLD, PIT, SAFE, WUMPUS
from belief.bitset import unpack
from belief.distribution import Fingerprint
from belief.factored import Components, fingerprint
from belief.priors import put_on
from belief.queries import marginals_of
from planners.bounds.ao_star import Node, Option, tighten
from wumpus import Action, Heading, Rules
from wumpus.board import HOME, WALL
from wumpus.coverage import BASIC_SETTINGS, Coverage
from wumpus.jit.kernels import Array
from wumpus.terms import PERCEPTS

COVERAGE = Coverage("the bound with free moves", BASIC_SETTINGS | {"walls"})
MAX_STATES = 500_000  # about 2 KB each

_EFFORT_GROWTH = 4  # from one round to the next
_MAX_EFFORT = 1e12
_ROUNDING = 1e-6  # added, so that rounding cannot take the bound below the optimum
_IS_SILENT = [not percept.scream for percept in PERCEPTS]


@dataclass(eq=False, slots=True)
class _KnowledgeState(Node):
    known: Components  # a single component, without the agent's square and heading


Outcomes = list[tuple[float, _KnowledgeState]]  # with their probabilities


def free_move_bounds(rules: Rules, has_time: Callable[[], bool]) -> Iterator[float]:
    """Yield ever lower bounds, one for each round of search, while `has_time` and there is room."""
    COVERAGE.check(rules)
    game = _FreeMoveGame(rules)

    def may_go_on() -> bool:
        return has_time() and len(game.states) < MAX_STATES

    yield game.start.bound()
    effort = 1.0
    while effort < _MAX_EFFORT and may_go_on():
        for probability, state in game.start.outcomes:
            tighten(state, effort * probability, game.options, may_go_on)
        effort *= _EFFORT_GROWTH
        yield game.start.bound()


class _FreeMoveGame:
    """The AND-OR graph of the knowledge states, which grows as it is searched."""

    def __init__(self, rules: Rules) -> None:
        if rules.start == "anywhere":
            # A random start gives the prior a component for each start. The heading is free, so any will do.
            rules = rules.replace(start=HOME, heading="east", random_start=True)
        prior = WumpusBelief(rules.replace(fp=1, hide_size=rules.size is None))
        rewards = rules.rewards
        self._rules = rules
        self._model = prior.model
        # A gold earns `gold` if it is paid on grabbing, and adds `gold - leave` if it is paid on leaving.
        self._gold_value = max(rewards.gold, rewards.gold - rewards.leave, 0)
        self.states: dict[Fingerprint, _KnowledgeState] = {}

        # Points for leaving, and for steps where the rules reward any, are granted in full at the start.
        for_a_step = [
            points for name, points in rewards._asdict().items() if name not in ("gold", "kill", "leave")
        ]
        granted = rules.max_steps * max(0, *for_a_step) + max(rewards.leave, 0)
        self.start = Option(granted + _ROUNDING, self._told_which(prior.components, 1.0))

    def options(self, state: _KnowledgeState) -> list[Option]:
        """Return the options that may be best: to stop, to enter a new square, or to shoot."""
        known = state.known
        stop = Option(self._gold_value * self._n_golds_found(known))
        if stop.reward >= state.bound:
            return [stop]

        visited = self._squares(known["visited"])
        beside = np.unique(self._model.rules.adjacent_on[known["board"][0]][visited])
        frontier = np.setdiff1d(beside[beside != WALL], visited)
        p_safe = marginals_of(known, self._model)[SAFE, frontier]
        if (p_safe == 1).any():  # a safe square costs nothing, so no other option can be better
            return [self._enter(known, frontier[p_safe.argmax()])]
        risks = [self._enter(known, square) for square in frontier]
        return [stop, *risks, *self._shots(known, visited)]

    def _enter(self, known: Components, square: int) -> Option:
        """Return the option of entering a new square. Its reward is that of a death there."""
        outcomes, _ = self._outcomes(put_on(known, self._model, square), Action.NO_OP)
        p_death = max(1 - sum(probability for probability, _ in outcomes), 0.0)
        golds_kept = 0 if self._rules.wins_by_climbing else self._n_golds_found(known)
        return Option(p_death * (min(self._rules.rewards.death, 0) + self._gold_value * golds_kept), outcomes)

    def _shots(self, known: Components, visited: Array) -> list[Option]:
        """Return an option for each shot that can hit. Shots the same way past the same suspects are one."""
        if not (known["arrows"][0] and known["wumpus_alive"][0]):
            return []
        suspects = set(self._squares(known["wumpus"]))
        shots = {}
        for square in visited:
            for heading in range(len(Heading)):
                line_of_fire = self._squares(self._model.line_of_fire[square, heading : heading + 1])
                targets = frozenset(suspects.intersection(line_of_fire))
                if targets and (heading, targets) not in shots:
                    shots[heading, targets] = self._shoot(known, square, heading)
        return list(shots.values())

    def _shoot(self, known: Components, square: int, heading: int) -> Option:
        aiming = put_on(known, self._model, square)
        aiming["heading"] = heading
        outcomes, percept_chances = self._outcomes(aiming, Action.SHOOT)
        p_miss = percept_chances[_IS_SILENT].sum()
        rewards = self._rules.rewards
        return Option(p_miss * min(rewards.arrow, 0) + (1 - p_miss) * rewards.kill, outcomes)

    def _outcomes(self, known: Components, action: Action) -> tuple[Outcomes, Array]:
        """Return the knowledge states that can follow an action, and the probability of each percept."""
        percept_chances = np.empty(len(PERCEPTS))
        bayes_filter.fill_percept_chances(known, self._model, int(action), percept_chances)
        outcomes = []
        for percept in percept_chances.nonzero()[0].tolist():
            mixture, probability = bayes_filter.update(known, self._model, int(action), percept)
            outcomes += self._told_which(mixture, probability)
        return outcomes, percept_chances

    def _told_which(self, mixture: Components, probability: float) -> Outcomes:
        """Return a knowledge state for each component of a belief, as the agent is told which one holds."""
        outcomes = []
        for i, weight in enumerate(mixture["weight"].tolist()):
            known = mixture[i : i + 1].copy()
            known["weight"] = 1
            for name in "square", "heading", "start_heading":  # moves are free, so the pose does not matter
                known[name] = 0
            key = fingerprint(known, 0)
            if key not in self.states:
                self.states[key] = _KnowledgeState(known, bound=self._all_that_is_left(known), effort=0.5)
            outcomes.append((probability * weight, self.states[key]))
        return outcomes

    def _all_that_is_left(self, known: Components) -> float:
        """Return the expected points for every gold that lies in no pit, and for every kill."""
        marginals = marginals_of(known, self._model)
        golds = marginals[GOLD]
        if not self._rules.apart:  # then golds and pits are independent
            golds = golds * (1 - marginals[PIT])
        kills = marginals[WUMPUS].sum() if known["arrows"][0] > 0 else 0.0
        return float(self._gold_value * golds.sum() + max(self._rules.rewards.kill, 0) * kills)

    def _n_golds_found(self, known: Components) -> int:
        return len(self._squares(known["gold_lying"]))

    def _squares(self, mask: Array) -> Array:
        """Return the squares in a mask, which is given as an array of one."""
        return unpack(mask, len(self._model.only))[0].nonzero()[0]
