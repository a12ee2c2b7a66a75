"""AO* (Nilsson, 1980) from the start of the game. Only the policy with the highest bound is refined.

The heavy top of the tree is kept here. Each of its leaves is a search for a kernel, on any thread.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from planners.bounds.search import MAX_COMPONENTS, Span, Workspace, bound, expand, merge_branch
from planners.expectimax.table.successors import IndexedComponents, is_armed
from planners.macro_actions import N_BRANCHES, N_MACROS, SHOT, TURNS_NEEDED

_MAX_EFFORT = 150.0  # a leaf that deserves more is split
_GROWTH = 4.0  # of a leaf's effort, each time that it is found on the best policy


@dataclass(slots=True)
class Node:
    components: IndexedComponents
    heading: int
    steps: int
    weight: float
    value: float  # the least bound so far, times the weight
    effort: float = 1.0
    macros: list[tuple[float, list[Node]]] = field(default_factory=list)  # (reward, branches)
    best: list[Node] = field(default_factory=list)  # the branches of the macro-action with the highest bound

    def leaves_to_refine(self, scale: float) -> Iterator[Node]:
        """Those on the best policy that have had less than an effort of `scale * weight`."""
        if self.macros:
            for branch in self.best:
                yield from branch.leaves_to_refine(scale)
        elif self.value > 0 and self.steps > 1 and _GROWTH * self.effort <= scale * self.weight:
            yield self

    def back_up(self) -> None:
        """Take in what the leaves of the best policy have found."""
        if self.macros:
            for branch in self.best:
                branch.back_up()
            highest, self.best = 0.0, []
            for reward, branches in self.macros:
                if (value := reward + sum(branch.value for branch in branches)) > highest:
                    highest, self.best = value, branches
            self.value = min(self.value, highest)

    def refine(self, work: Workspace) -> None:
        self.effort *= _GROWTH
        if self.effort > _MAX_EFFORT and len(self.components) <= MAX_COMPONENTS:
            self._split(work)
        else:
            self._search(work)

    def _search(self, work: Workspace) -> None:
        n, steps = len(self.components), self.steps
        work.components[0, :n] = self.components
        bound(work, Span(0, n, self.heading, steps, steps + 1), self.effort, 0)
        self.value = min(self.value, work.values[0, steps].item())

    def _split(self, work: Workspace) -> None:
        table, children, room = work.table, work.children[-1], work.components[-1]
        for macro in range(N_MACROS if is_armed(table, self.components[0]) else SHOT):
            faced, left = (self.heading + macro) % 4, self.steps - TURNS_NEEDED[macro % 4] - 1
            if left < 1:
                continue
            n, reward = expand(table, self.components, faced, macro, children)
            branches = []
            for branch in range(N_BRANCHES):
                if kept := merge_branch(children[:n], branch, room, work.slots):
                    weight = room["weight"][:kept].sum().item()
                    branches.append(
                        Node(room[:kept].copy(), faced, left, weight, weight * table.rules.rewards.gold)
                    )
                    branches[-1]._search(work)
            self.macros.append((reward, branches))
        self.macros.append((0.0, []))  # stopping
