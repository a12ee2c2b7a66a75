"""From a deterministic agent's percept tree to a policy graph.

The tree is walked with a threshold that shrinks until enough of it is covered. Equal subtrees are then merged
into one node, which turns the tree into a much smaller graph.
"""

from __future__ import annotations

import warnings

from experiments.exact.percept_tree import FAST_COVERAGE, PerceptTree, Walk
from experiments.exact.score import check_deterministic, walker
from experiments.runner.job import Job
from planners.agents.policy_graph import ANY_PERCEPT, PolicyGraph, PolicyNode
from wumpus import Action
from wumpus.render.scene import sensed
from wumpus.support.progress import Progress
from wumpus.terms import PERCEPTS

# The most nodes of the percept tree, before merging: by default, and where a coverage is asked for.
DEFAULT_NODES = 150_000
MAX_NODES = 1_000_000

_SLOW_NODES = 15_000  # in place of DEFAULT_NODES under noise or moves, where each costs far more
_FIRST_THRESHOLD = 1e-3
_THRESHOLD_DIVISOR = 4
_WAITING = 0  # the node of an agent that does nothing from now on


def policy_of(job: Job, coverage: float | None, workers: int, progress: Progress) -> PolicyGraph:
    """Return an agent's policy over its likeliest histories, which a game stays among with `coverage`.

    By default it covers as much as DEFAULT_NODES histories can.
    """
    check_deterministic(job)
    wanted = coverage or 1.0
    is_fast = FAST_COVERAGE.covers(job.rules)
    max_nodes = DEFAULT_NODES if is_fast else _SLOW_NODES
    if coverage:
        max_nodes = MAX_NODES
    threshold = _FIRST_THRESHOLD
    if wanted == 1 and job.rules.fp == 1 and is_fast:
        threshold = 0.0  # without slip, the whole tree may well fit
    task = f"Covering the games of {job.name}, in per cent"
    tree = None
    with walker(job, workers, progress) as take_walks:
        while tree is None or tree.coverage < wanted:
            progress(task, int(100 * tree.coverage) if tree else 0, 100)
            (larger,) = take_walks([Walk(threshold, 0, max_nodes, keeps_tree=True)])
            if larger is not None:
                tree = larger
                threshold /= _THRESHOLD_DIVISOR
            elif tree is not None:
                break
            elif threshold == 0:
                threshold = _FIRST_THRESHOLD
            else:
                raise ValueError(f"even the likeliest games of {job.name} have over {max_nodes:,} histories")
    if coverage and tree.coverage < coverage:
        warnings.warn(
            f"the limit of {max_nodes:,} histories allows a coverage of only {tree.coverage:.1%}",
            stacklevel=2,
        )
    return _merge_equal_subtrees(tree, job)


def _merge_equal_subtrees(tree: PerceptTree, job: Job) -> PolicyGraph:
    """Return the tree as a graph. Nodes are numbered from the leaves up, by their action and their edges."""
    words = [sensed(percept) for percept in PERCEPTS]
    numbers: dict[tuple[int, tuple[tuple[str, int], ...]], int] = {
        (Action.NO_OP, ((ANY_PERCEPT, _WAITING),)): _WAITING
    }
    edges_from: dict[int, dict[str, int]] = {}
    for node, (parent, percept, action) in reversed(list(enumerate(tree.nodes))):
        edges = edges_from.pop(node, {})
        if action == Action.NO_OP and set(edges.values()) <= {_WAITING}:
            number = _WAITING
        else:
            number = numbers.setdefault((action, tuple(sorted(edges.items()))), len(numbers))
        edges_from.setdefault(parent, {})[words[percept]] = number
    nodes = [PolicyNode(Action(action), dict(edges)) for action, edges in numbers]
    start = dict(sorted(edges_from.get(PerceptTree.ROOT, {}).items()))
    return PolicyGraph(job.name, job.rules, tree.coverage, start, nodes)
