"""Walking the percept tree depth first, for any agent.

An agent cannot be copied safely, so to try another branch it is reset and given the same percepts again.
That also detects one that is not deterministic.
"""

from __future__ import annotations

import numpy as np

from experiments.exact.percept_tree import (
    BEGIN,
    FAST_COVERAGE,
    N_STRATA,
    NODE,
    ROOT,
    TOTALS,
    Level,
    PerceptTree,
    Totals,
    Walk,
    expand,
    expand_any,
    true_prior,
)
from experiments.runner.failures import AgentError, describe_failure
from experiments.runner.sequential import SequentialRunner, action_of
from planners.base import update_belief
from wumpus import Action
from wumpus.render.scene import sensed
from wumpus.support.checks import MAX_SEED
from wumpus.terms import PERCEPTS


def walk_depth_first(walk: Walk, runner: SequentialRunner) -> Totals | PerceptTree | None:
    """Return a walk's totals or its tree, or None if it gave up."""
    rules = runner.job.rules
    rng = np.random.default_rng(walk.seed)
    totals = np.zeros(1, TOTALS)
    tree = PerceptTree(rules.max_steps)
    random_offsets = walk.threshold * rng.random((rules.max_steps + 1, N_STRATA))
    strata = tree.strata if walk.keeps_tree else random_offsets
    agent = _AgentOnPath(runner, rng)
    children = np.empty(len(PERCEPTS), NODE)
    is_fast = FAST_COVERAGE.covers(rules)

    # Each entry is the number of percepts so far, a node, and its parent's belief, action and number.
    stack = [(0, ROOT, true_prior(rules), BEGIN, PerceptTree.ROOT)]
    n_visited = 0
    while stack:
        n_visited += 1
        if n_visited > walk.max_nodes:
            return None
        depth, node, belief, action, parent = stack.pop()
        if depth > 0:
            percept = node["percept"].item()
            belief = belief.copy()
            update_belief(belief, None if action == BEGIN else Action(action), PERCEPTS[percept])
            if not belief.steps_left:  # below the least score
                continue
            action = agent.action_after(depth - 1, percept)
            if walk.keeps_tree:
                tree.nodes.append((parent, percept, action))
        level = Level(depth == rules.max_steps, walk.threshold, strata[depth], totals)
        if is_fast:
            n_children = expand(belief.components, belief.model, node[0], action, level, children)
        else:
            n_children = expand_any(belief, node[0], action, level, children)
        for i in range(n_children):
            stack.append((depth + 1, children[i : i + 1].copy(), belief, action, len(tree.nodes) - 1))
    return tree if walk.keeps_tree else totals


class _AgentOnPath:
    """The agent, with the percepts that it has been given since its last reset and its answers."""

    def __init__(self, runner: SequentialRunner, rng: np.random.Generator) -> None:
        self._runner = runner
        self._rng = rng
        self._path: list[tuple[int, Action]] = []

    def action_after(self, steps: int, percept: int) -> int:
        """Return the agent's action for a percept that comes after the first `steps` of the path."""
        if steps != len(self._path) or not steps:
            known = self._path[:steps]
            self._path = []
            for earlier, action in known:
                if self._answer(earlier) != action:
                    raise ValueError(
                        f"{self._runner.job.name} is not deterministic: on the same percepts it played "
                        f"{action.name} and {self._path[-1][1].name} as action {len(self._path)}. "
                        "Score it by plain trials"
                    )
        return int(self._answer(percept))

    def _answer(self, percept: int) -> Action:
        rules = self._runner.job.rules
        try:
            if not self._path:
                self._agent = self._runner.fresh_agent(rules, int(self._rng.integers(MAX_SEED)))
            action = action_of(self._agent, PERCEPTS[percept], rules)
        except (Exception, SystemExit) as error:
            history = "".join(f"[{sensed(PERCEPTS[seen])}] {done.name} " for seen, done in self._path)
            raise AgentError(
                f"{self._runner.job.name} {describe_failure(error)}\n"
                f"Its history: {history}[{sensed(PERCEPTS[percept])}]"
            ) from error
        self._path.append((percept, action))
        return action
