"""A history taken apart into single facts, and the search for the few that matter.

A fact is one sense at one step, such as "no breeze at step 3", or that the game went on at that step. To see
whether some facts matter, the Bayes filter is run again from the prior, and told not to count them. The
actions are always given.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from belief.bayes_filter import WENT_ON, fill_successors
from belief.bitset import has
from belief.factored import Components, merge_equal, total_weight
from belief.hazards import one_fewer
from belief.model import BeliefModel
from wumpus.board import Board
from wumpus.dead_reckoning import pose_after
from wumpus.dynamics import (
    CLIMB,
    GO_FORWARD,
    GRAB,
    NO_OP,
    RELEASE,
    SHOOT,
    WUMPUSES,
    arrows_after_shot,
    may_leave,
    wumpus_smells,
)
from wumpus.jit.kernels import Array, Record, allocating_kernel, kernel, widen
from wumpus.terms import BREEZE, BUMP, GLITTER, SCREAM, STENCH, Action, Heading, Slip

UNKNOWN = -1  # in place of a square or a heading

_MAX_COMPONENTS = 50_000  # with fewer facts a mixture grows, and past this the search gives it up
_MAX_WORK = 20_000_000  # for one verdict: a few seconds. A unit of work takes one component through one step.


class Step(NamedTuple):
    """An action and the percept that followed. What is sensed before the first action is a step 0, NO_OP."""

    number: int
    action: int
    percept: int
    square: int = UNKNOWN  # the agent's, after the step, if that is certain
    heading: int = UNKNOWN


# A Step as a kernel takes it, with the bits of the facts that count.
_STEP_RECORD = np.dtype([(name, np.int64) for name in (*Step._fields, "counted")])


class Fact(NamedTuple):
    """One thing that a step tells the agent."""

    row: int  # the index of the step in the history
    step: Step
    sense: int  # one bit of the percept, or WENT_ON

    @property
    def felt(self) -> bool:
        """Whether the sense was present, as in "breeze", and not absent, as in "no breeze"."""
        return bool(self.step.percept & self.sense)

    @property
    def square(self) -> int | None:
        """Where it was sensed, if that is certain."""
        return None if self.step.square == UNKNOWN else self.step.square


class Evidence:
    """The `facts` in a history, which began with the components `initial` before they had sensed anything."""

    def __init__(self, initial: Components, model: BeliefModel, board: Board, steps: Sequence[Step]) -> None:
        self._initial = initial
        self.model = model
        placed_steps = list(_with_poses(steps, initial, model, board))
        self._steps = np.array([(*step, 0) for step in placed_steps], _STEP_RECORD)
        self.facts = list(_facts_in(placed_steps, model))

    def mixture_given(self, facts: Sequence[Fact]) -> tuple[Components, int]:
        """Return the mixture that counts only these facts, and the work done: its size summed over the steps.

        The mixture is empty if the facts contradict each other, or if it grew too large.
        """
        rows = [fact.row for fact in facts]
        steps = self._steps[: max(rows, default=-1) + 1].copy()
        np.bitwise_or.at(steps["counted"], rows, np.array([fact.sense for fact in facts], np.int64))
        return _replay(self._initial.copy(), self.model, steps, _MAX_COMPONENTS)

    def reduce(
        self,
        facts: Sequence[Fact],
        holds: Callable[[Components], bool],
        forced: bool,
        if_impossible: bool | None = None,
    ) -> tuple[list[Fact], bool] | None:
        """Drop facts for as long as a claim still holds in the mixture that the others give.

        Args:
            facts: The facts to begin with. It tries to drop the first ones first.
            holds: Whether the claim is true of a mixture.
            forced: Whether the claim is a certainty. No further fact can undo one, so a single pass is
                enough. For a probability, one fact may only have offset another that was dropped later.
            if_impossible: Whether the claim holds if the mixture is empty; None for "cannot tell".

        Returns:
            The facts that stay, and whether each was shown to be needed. None if even all do not suffice.
        """
        work = 0

        def suffices(some_facts: list[Fact]) -> bool | None:
            nonlocal work
            if work > _MAX_WORK:
                return None
            components, moved = self.mixture_given(some_facts)
            work += moved
            return holds(components) if len(components) else if_impossible

        kept = list(facts)
        if not suffices(kept):
            return None
        all_needed = True
        while True:
            fewer, is_decided = _drop_blocks(kept, suffices)
            all_needed &= is_decided
            if forced or len(fewer) == len(kept):
                return fewer, all_needed
            kept = fewer


def _drop_blocks(facts: list[Fact], suffices: Callable[[list[Fact]], bool | None]) -> tuple[list[Fact], bool]:
    """Try to drop the facts as one block, and where a block cannot go, each of its halves.

    Returns the facts that stay, and whether `suffices` had an answer for each of them.
    """
    kept = facts
    is_decided = True
    blocks = [facts]
    while blocks:
        block = blocks.pop()
        dropped = set(block)
        rest = [fact for fact in kept if fact not in dropped]
        verdict = suffices(rest)
        if verdict:
            kept = rest
        elif len(block) > 1:
            middle = len(block) // 2
            blocks += [block[middle:], block[:middle]]
        elif verdict is None:
            is_decided = False
    return kept, is_decided


def _with_poses(
    steps: Sequence[Step], initial: Components, model: BeliefModel, board: Board
) -> Iterator[Step]:
    """Yield the steps with the agent's pose filled in by dead reckoning, wherever that is certain."""
    may_slip = (model.rules.slip_chances[:, Slip.AHEAD] < 1).any()
    is_certain = (initial["square"] == initial["square"][0]).all()
    square = board.square_at(initial["square"][0])
    heading = Heading(initial["heading"][0])
    for step in steps:
        if step.square != UNKNOWN:
            square, heading = board.square_at(step.square), Heading(step.heading)
            is_certain = True
        else:
            bump = bool(step.percept & BUMP)
            square, heading = pose_after(square, heading, Action(step.action), bump, board)
            if step.action == GO_FORWARD and may_slip:
                is_certain = False
        yield step._replace(square=board.index_of(square), heading=heading) if is_certain else step


def _facts_in(steps: Sequence[Step], model: BeliefModel) -> Iterator[Fact]:
    """Yield every fact that could tell something new: none for a square that is known to be revisited."""
    rules = model.rules
    has_unknown_walls = len(model.inside) > 1
    arrows = rules.arrows
    n_alive = rules.counts[WUMPUSES]
    gold_is_unmoved = True
    visited: set[int] = set()
    smelt: set[int] = set()  # the visited squares whose stench no kill has changed since
    for row, step in enumerate(steps):
        is_placed = step.square != UNKNOWN
        moved = step.action == GO_FORWARD
        arrived = moved or step.number == 0 or row == 0
        screamed = step.percept & SCREAM
        senses = []

        if step.action == SHOOT and arrows and n_alive:
            senses.append(SCREAM)
            arrows = arrows_after_shot(arrows)
            if screamed:
                n_alive = one_fewer(n_alive)
                if not wumpus_smells(rules, False):
                    smelt.clear()
        elif step.action == CLIMB and not is_placed and may_leave(rules, False):
            senses.append(WENT_ON)  # so the agent is not on the exit
        elif step.action == GRAB and row > 0 and steps[row - 1].percept & GLITTER:
            gold_is_unmoved = False

        if (arrived or screamed) and step.square not in smelt and wumpus_smells(rules, n_alive != 0):
            senses.append(STENCH)
        if arrived and step.square not in visited:
            senses.append(BREEZE)
            if WENT_ON not in senses:
                senses.append(WENT_ON)
            if gold_is_unmoved or is_placed:
                senses.append(GLITTER)
        if moved and (not is_placed or (has_unknown_walls and step.percept & BUMP)):
            senses.append(BUMP)

        if is_placed:
            visited.add(step.square)
            smelt.add(step.square)
        for sense in senses:
            yield Fact(row, step, sense)


@allocating_kernel
def _replay(components: Components, model: BeliefModel, steps: Array, max_parts: int) -> tuple[Array, int]:
    """Run the filter over records of steps. It overwrites `components`.

    Returns the last mixture, or an empty one if it outgrew `max_parts`, and how many components it moved.
    """
    work = 0
    for step in steps:
        if step.square != UNKNOWN:
            _place_agent(components, model, step)
        after = np.empty((model.max_successors + 1) * len(components), components.dtype)
        n_kept = fill_successors(components, model, _action_left(step), step.percept, step.counted, after)
        components = after[: merge_equal(after[:n_kept])]
        total = total_weight(components)
        for component in components:
            component.weight /= total
        work += len(components)
        if len(components) > max_parts:
            return components[:0], work
    return components, work


@kernel
def _place_agent(components: Components, model: BeliefModel, step: Record) -> None:
    """Give the agent the pose that it has after a step. Any fact from there refutes a board that lacks it."""
    for component in components:
        component.square = step.square
        component.heading = step.heading
        if step.counted and not has(model.inside[component.board], step.square):
            component.weight = 0.0


@kernel
def _action_left(step: Record) -> int:
    """Return the action that the filter must still apply for a step, once its pose, if certain, is set."""
    if step.action == SHOOT:
        # A miss that does not count changes nothing.
        is_relevant = (step.percept | step.counted) & SCREAM != 0
    elif step.action == GRAB or step.action == RELEASE:
        is_relevant = False  # a glitter is a fact about where the gold began
    else:
        is_relevant = step.square == UNKNOWN or step.counted & BUMP != 0
    return widen(step.action if is_relevant else NO_OP)
