"""A history taken apart into single facts, and the search for the few that matter."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from belief.explain.partial_filter import NOT_GIVEN, STEP, WENT_ON, trace
from belief.factored import Components
from belief.hazards import one_fewer
from belief.model import BeliefModel
from wumpus import Action
from wumpus.dynamics import WUMPUSES, arrows_after_shot, heading_after, may_leave, wumpus_smells
from wumpus.jit.kernels import Array
from wumpus.terms import BREEZE, BUMP, GLITTER, SCREAM, STENCH

_MAX_COMPONENTS = 50_000
_MAX_WORK = 20_000_000  # components moved a step, for one verdict: a few seconds


class Step(NamedTuple):
    number: int
    action: int
    percept: int
    square: int = NOT_GIVEN
    heading: int = NOT_GIVEN


class Fact(NamedTuple):
    row: int  # in the list of steps
    step: Step
    sense: int  # one bit of the percept, or WENT_ON
    square: int | None  # where it was sensed, if the actions alone say so

    @property
    def felt(self) -> bool:
        return bool(self.step.percept & self.sense)


class Evidence:
    """The facts in a history that began with the components `initial`."""

    def __init__(self, initial: Components, model: BeliefModel, steps: Sequence[Step]) -> None:
        self._initial, self._model = initial, model
        reckoned = list(self._reckoned(steps))
        self._steps = np.array([(*step[1:], 0) for step in reckoned], STEP)
        self.facts = list(self._facts_in(reckoned))

    def _facts_in(self, steps: Sequence[Step]) -> Iterator[Fact]:
        """Every fact that could tell something new."""
        rules, has_unknown_walls = self._model.rules, len(self._model.inside) > 1
        arrows, n_alive, gold_in_place = rules.arrows, rules.counts[WUMPUSES], True
        sensed: set[int] = set()
        smelt: set[int] = set()  # since the last kill
        for row, step in enumerate(steps):
            square, senses = step.square, []
            if step.action == Action.SHOOT and arrows and n_alive:
                senses, arrows = [SCREAM], arrows_after_shot(arrows)
                if step.percept & SCREAM:
                    n_alive = one_fewer(n_alive)
                    smelt = smelt if wumpus_smells(rules, False) else set()
            elif step.action == Action.CLIMB and square == NOT_GIVEN and may_leave(rules, False):
                senses = [WENT_ON]
            elif step.action == Action.GRAB and row and steps[row - 1].percept & GLITTER:
                gold_in_place = False
            moved = step.action == Action.GO_FORWARD
            arrived = moved or step.number == 0 or row == 0
            if (
                (arrived or step.percept & SCREAM)
                and square not in smelt
                and wumpus_smells(rules, n_alive != 0)
            ):
                senses += [STENCH]
            if arrived and square not in sensed:
                senses += [BREEZE] + [WENT_ON] * (WENT_ON not in senses)
                senses += [GLITTER] * (gold_in_place or square != NOT_GIVEN)
            if moved and (square == NOT_GIVEN or (has_unknown_walls and step.percept & BUMP)):
                senses += [BUMP]
            if square != NOT_GIVEN:
                sensed.add(square)
                smelt.add(square)
            yield from (Fact(row, step, sense, None if square == NOT_GIVEN else square) for sense in senses)

    def _reckoned(self, steps: Sequence[Step]) -> Iterator[Step]:
        """The steps with their squares and headings by dead reckoning, for as long as that is certain."""
        initial, no_slip = self._initial, (self._model.rules.slip_chances[:, 0] == 1).all()
        square = int(initial["square"][0]) if (initial["square"] == initial["square"][0]).all() else NOT_GIVEN
        heading = int(initial["heading"][0])
        for step in steps:
            heading = heading_after(heading, step.action)
            if step.square != NOT_GIVEN:
                square, heading = step.square, step.heading
            elif step.action == Action.GO_FORWARD and not no_slip:
                square = NOT_GIVEN
            elif step.action == Action.GO_FORWARD and square != NOT_GIVEN and not step.percept & BUMP:
                square = int(self._model.rules.adjacent[square, heading])
            yield step._replace(square=square, heading=heading)

    def mixture_given(self, facts: Sequence[Fact]) -> tuple[Components, int]:
        """As by `trace`: it is empty if the facts contradict each other, or if it grew too large."""
        steps = self._steps[: max((fact.row + 1 for fact in facts), default=0)].copy()
        senses = np.array([fact.sense for fact in facts], np.int64)
        np.bitwise_or.at(steps["used"], [fact.row for fact in facts], senses)
        return trace(self._initial, self._model, steps, _MAX_COMPONENTS)

    def reduce(
        self,
        facts: Sequence[Fact],
        holds: Callable[[Array], bool],
        forced: bool,
        if_impossible: bool | None = None,
    ) -> tuple[list[Fact], bool] | None:
        """Drop facts, the first ones first, while the mixture that the rest give still `holds`.

        Returns those that stay and whether each was shown to be needed; None if even all of them do not do.
        `if_impossible` stands for `holds` on an empty mixture.
        """
        kept, work, proven = list(facts), 0, True

        def suffices(trial: list[Fact]) -> bool | None:
            nonlocal work
            if work > _MAX_WORK:
                return None
            components, moved = self.mixture_given(trial)
            work += moved
            return holds(components) if len(components) else if_impossible

        if not suffices(kept):
            return None
        blocks, n_before = [kept], len(kept)
        while blocks:
            block = blocks.pop()
            dropped = set(block)
            rest = [fact for fact in kept if fact not in dropped]
            if verdict := suffices(rest):
                kept = rest
            elif len(block) > 1:
                blocks += [block[len(block) // 2 :], block[: len(block) // 2]]
            elif verdict is None:
                proven = False
            if (
                not blocks and not forced and len(kept) < n_before
            ):  # a fact may have offset one that went later
                blocks, n_before = [kept], len(kept)
        return kept, proven
