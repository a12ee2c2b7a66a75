"""Best-first search (AO*) from the start of the game. Only the policy with the highest bound is refined.

The heavy top of the tree is kept here. Each of its leaves is a search for a kernel, on any thread.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from planners._bound.tighten import MAX_SPOTS, Workspace, bound, expand, merge_branch
from planners._moves import N_BRANCHES, N_MOVES, SHOT, TURNS_NEEDED
from planners._table.load import Table
from planners._uba.spots import is_armed
from wumpus._jit import Array

_MAX_EFFORT = 150.0  # a leaf that deserves more is split
_GROWTH = 4.0  # of a leaf's effort, each time that it is found on the best policy


@dataclass(slots=True)
class Node:
    spots: Array
    heading: int
    steps: int
    mass: float
    value: float  # the least bound so far, times the mass
    effort: float = 1.0
    moves: list[tuple[float, list[Node]]] = field(default_factory=list)  # (reward, branches)
    best: list[Node] = field(default_factory=list)  # the branches of the move with the highest bound

    def leaves_to_refine(self, scale: float) -> Iterator[Node]:
        """Those on the best policy that have had less than an effort of `scale * mass`."""
        if self.moves:
            for branch in self.best:
                yield from branch.leaves_to_refine(scale)
        elif self.value > 0 and self.steps > 1 and _GROWTH * self.effort <= scale * self.mass:
            yield self

    def back_up(self) -> None:
        """Take in what the leaves of the best policy have found."""
        if self.moves:
            for branch in self.best:
                branch.back_up()
            highest, self.best = 0.0, []
            for reward, branches in self.moves:
                if (value := reward + sum(branch.value for branch in branches)) > highest:
                    highest, self.best = value, branches
            self.value = min(self.value, highest)

    def refine(self, table: Table, ceilings: Array, work: Workspace) -> None:
        self.effort *= _GROWTH
        if self.effort > _MAX_EFFORT and len(self.spots) <= MAX_SPOTS:
            self._split(table, ceilings, work)
        else:
            self._search(table, ceilings, work)

    def _search(self, table: Table, ceilings: Array, work: Workspace) -> None:
        n, steps = len(self.spots), self.steps
        work.spots[0, :n] = self.spots
        bound(table, ceilings, work, 0, n, self.heading, steps, steps + 1, self.effort, 0)
        self.value = min(self.value, work.values[0, steps].item())

    def _split(self, table: Table, ceilings: Array, work: Workspace) -> None:
        children, room = work.children[-1], work.spots[-1]
        for move in range(N_MOVES if is_armed(table, self.spots[0]) else SHOT):
            faced, left = (self.heading + move) % 4, self.steps - TURNS_NEEDED[move % 4] - 1
            if left < 1:
                continue
            n, reward = expand(table, self.spots, faced, move, children)
            branches = []
            for branch in range(N_BRANCHES):
                if kept := merge_branch(children[:n], branch, room, work.slots):
                    mass = room["mass"][:kept].sum().item()
                    branches.append(Node(room[:kept].copy(), faced, left, mass, mass * table.rewards.gold))
                    branches[-1]._search(table, ceilings, work)
            self.moves.append((reward, branches))
        self.moves.append((0.0, []))  # stopping
