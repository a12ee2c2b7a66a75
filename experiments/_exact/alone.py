"""Walking the percept tree depth first, for any agent.

An agent cannot be copied safely, so to try another branch it is reset and led back along the same percepts.
That also shows up one that is not deterministic.
"""

from __future__ import annotations

import reprlib

import numpy as np

from belief import WumpusBelief
from belief._filter import update
from experiments._exact.branching import (
    BEGIN,
    MAX_BRANCHES,
    N_POOLS,
    NODE,
    ROOT,
    TOTALS,
    Walk,
    branch_out,
)
from experiments._run.failures import AgentError
from experiments._run.solo import Solo, describe_error
from wumpus import Action
from wumpus._checks import MAX_SEED
from wumpus._jit import Array
from wumpus._pictures.scene import sensed
from wumpus._rules import legal_action, rewards_of
from wumpus._terms import PERCEPTS


def walk_alone(walk: Walk, solo: Solo) -> Array | None:
    """The walk's totals, or None if it gave up."""
    rules, dice = solo.job.rules, np.random.default_rng(walk.seed)
    prior, rewards, totals = WumpusBelief(rules), rewards_of(rules), np.zeros(1, TOTALS)
    pools = walk.grain * dice.random((rules.max_steps + 1, N_POOLS))
    follower, children = _Follower(solo, dice), np.empty(MAX_BRANCHES, NODE)

    waiting = [(0, ROOT, prior._parts, BEGIN)]  # (percepts so far, node, its parent's belief and action)
    for _ in range(int(min(walk.max_nodes, MAX_SEED))):
        depth, node, parts, action = waiting.pop()
        if depth:
            percept = node["percept"].item()
            parts, _ = update(parts, prior._model, int(Action.NO_OP) if depth == 1 else action, percept)
            parts, _ = prior._budget.fit(parts, depth - 1)
            action = follower.action_after(depth - 1, percept)
        last = depth == rules.max_steps
        n = branch_out(
            parts, prior._model, rewards, node[0], action, last, walk.grain, pools[depth], totals[0], children
        )
        waiting += [(depth + 1, children[i : i + 1].copy(), parts, action) for i in range(n)]
        if not waiting:
            return totals
    return None


class _Follower:
    """The agent, and the path along which it has been led."""

    def __init__(self, solo: Solo, dice: np.random.Generator) -> None:
        self._solo, self._dice = solo, dice
        self._path: list[tuple[int, Action]] = []

    def action_after(self, steps: int, percept: int) -> int:
        """Its answer to a percept that comes after the first `steps` of the path."""
        if steps != len(self._path) or not steps:
            known, self._path = self._path[:steps], []
            for earlier, action in known:
                if self._answer(earlier) != action:
                    raise ValueError(
                        f"{self._solo.job.name} is not deterministic: on the same percepts it played "
                        f"{action.name} and {self._path[-1][1].name} as action {len(self._path)}. "
                        "Score it by plain trials"
                    )
        return int(self._answer(percept))

    def _answer(self, percept: int) -> Action:
        rules = self._solo.job.rules
        try:
            if not self._path:
                self._agent = self._solo.fresh_agent(rules, int(self._dice.integers(MAX_SEED)))
            choice = self._agent.process(PERCEPTS[percept])
        except (Exception, SystemExit) as error:
            raise self._failure(f"raised {describe_error(error)}", percept) from error
        try:
            self._path.append((percept, legal_action(rules, choice)))
        except ValueError:
            allowed = ", ".join(each.name for each in rules.actions)
            raise self._failure(
                f"returned {reprlib.repr(choice)}, which is none of {allowed}", percept
            ) from None
        return self._path[-1][1]

    def _failure(self, what: str, percept: int) -> AgentError:
        history = "".join(f"[{sensed(PERCEPTS[earlier])}] {action.name} " for earlier, action in self._path)
        return AgentError(
            f"{self._solo.job.name} {what}\nIts history: {history}[{sensed(PERCEPTS[percept])}]"
        )
