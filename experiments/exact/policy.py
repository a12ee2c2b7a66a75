"""From a deterministic agent's percept tree to a policy graph."""

from __future__ import annotations

import warnings

from experiments.exact.branching import PerceptTree, Walk
from experiments.exact.score import check_deterministic, walker
from experiments.runner.job import Job
from planners.agents.policy_graph import ANY_PERCEPT, PolicyGraph, PolicyNode
from wumpus import Action
from wumpus.render.scene import sensed
from wumpus.support.progress import Progress
from wumpus.terms import PERCEPTS

DEFAULT_NODES, MAX_NODES = 150_000, 1_000_000  # of the tree, before merging

_FIRST_THRESHOLD, _SHRINKING = 1e-3, 4
_WAITING = 0  # the node of an agent that does nothing from now on


def policy_of(job: Job, coverage: float | None, workers: int, progress: Progress) -> PolicyGraph:
    """Histories are taken in, likeliest first, until a game stays among them with probability `coverage`.

    By default it covers as much as DEFAULT_NODES histories can.
    """
    check_deterministic(job)
    wanted, most = (coverage, MAX_NODES) if coverage else (1.0, DEFAULT_NODES)
    tree, threshold = None, 0.0 if wanted == 1 == job.rules.fp else _FIRST_THRESHOLD
    with walker(job, workers, progress) as take:
        while tree is None or tree.coverage < wanted:
            progress(
                f"Covering the games of {job.name}, in per cent", int(100 * tree.coverage) if tree else 0, 100
            )
            (larger,) = take([Walk(threshold, 0, most, keeps_tree=True)])
            if larger is None and tree:
                break
            if larger is None and threshold:
                raise ValueError(f"even the likeliest games of {job.name} have over {most:,} histories")
            tree, threshold = larger, threshold / _SHRINKING or _FIRST_THRESHOLD
    if coverage and tree.coverage < coverage:
        warnings.warn(
            f"the limit of {most:,} histories allows a coverage of only {tree.coverage:.1%}", stacklevel=2
        )
    return _merged(tree, job)


def _merged(tree: PerceptTree, job: Job) -> PolicyGraph:
    """From the leaves up, so that equal subtrees get the same number."""
    words = [sensed(percept) for percept in PERCEPTS]
    numbers: dict[tuple[int, tuple[tuple[str, int], ...]], int] = {
        (Action.NO_OP, ((ANY_PERCEPT, _WAITING),)): _WAITING
    }
    edges: dict[int, dict[str, int]] = {}
    for node, (parent, percept, action) in reversed(list(enumerate(tree.nodes))):
        own = edges.pop(node, {})
        waits = action == Action.NO_OP and set(own.values()) <= {_WAITING}
        number = _WAITING if waits else numbers.setdefault((action, tuple(sorted(own.items()))), len(numbers))
        edges.setdefault(parent, {})[words[percept]] = number
    nodes = [PolicyNode(Action(action), dict(own)) for action, own in numbers]
    start = dict(sorted(edges.get(PerceptTree.ROOT, {}).items()))
    return PolicyGraph(job.name, job.rules, tree.coverage, start, nodes)
