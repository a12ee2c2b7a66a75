"""A policy graph (Kaelbling, Littman and Cassandra, 1998): its file format, and the agent that follows one.

A policy graph is a finite-state controller. Each node holds an action, and its edges say to which node each
percept leads. `wumpus policy` records a deterministic agent's play as one. It may leave out unlikely
histories, so a game can run off the graph.
"""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from wumpus import Action, Percept, Rules
from wumpus.render.scene import sensed
from wumpus.rules import legal_action
from wumpus.support.checks import check_version
from wumpus.support.files import decode_text
from wumpus.terms import PERCEPTS
from wumpus.trial_rules import as_told

POLICY_VERSION = 1
ANY_PERCEPT = "*"  # labels the edge for every percept that has none of its own
OFF_THE_GRAPH = "Off the graph it grabs what glitters, and otherwise plays NO_OP, or CLIMB if it may."

Edges = Mapping[str, int]  # from a percept in words, such as "stench, breeze", to a node's number

_WORDS = {percept: sensed(percept) for percept in PERCEPTS}
_LABELS = {ANY_PERCEPT, *_WORDS.values()}


class PolicyNode(NamedTuple):
    """An action, and the node to which each percept after it leads."""

    action: Action
    next: Edges


class PolicyGraph(NamedTuple):
    """The policy of one agent under one set of rules."""

    agent: str
    rules: Rules
    coverage: float  # the probability that a game under these rules never leaves the graph
    start: Edges  # for the first percept
    nodes: Sequence[PolicyNode]

    def to_json(self) -> str:
        """Return the text of a policy file, which has a line for each node."""
        header = {
            "policy_version": POLICY_VERSION,
            "agent": self.agent,
            "rules": self.rules.to_dict(),
            "coverage": self.coverage,
            "off_the_graph": OFF_THE_GRAPH,
            "start": self.start,
        }
        unclosed_header = json.dumps(header).removesuffix("}")
        nodes = ",\n".join(json.dumps({"action": node.action.name, "next": node.next}) for node in self.nodes)
        return f'{unclosed_header}, "nodes": [\n{nodes}\n]}}\n'

    def to_dot(self) -> str:
        """Return the graph in Graphviz's DOT language."""
        lines = ["digraph policy {", "node [shape=box, style=rounded];", "start [shape=plaintext];"]
        edges_from = {"start": self.start}
        for number, node in enumerate(self.nodes):
            lines.append(f'n{number} [label="{node.action.name}"];')
            edges_from[f"n{number}"] = node.next
        for source, edges in edges_from.items():
            for label, target in edges.items():
                lines.append(f'{source} -> n{target} [label="{label}"];')
        lines.append("}")
        return "\n".join(lines) + "\n"


@lru_cache(maxsize=2)  # a runner builds many agents from one file
def read_policy(data: bytes) -> PolicyGraph:
    """Return the graph in a policy file. A damaged file raises a ValueError with the cause."""
    try:
        saved = json.loads(decode_text(data))
        check_version("it", saved["policy_version"], POLICY_VERSION)
        rules = Rules(**saved["rules"])
        n_nodes = len(saved["nodes"])
        nodes = [
            PolicyNode(legal_action(rules, node["action"]), _checked_edges(node["next"], n_nodes))
            for node in saved["nodes"]
        ]
        start = _checked_edges(saved["start"], n_nodes)
        return PolicyGraph(str(saved["agent"]), rules, float(saved["coverage"]), start, nodes)
    except KeyError as error:
        raise ValueError(f"it has no {error}") from None
    except (TypeError, AttributeError, RecursionError) as error:
        raise ValueError(f"it is not laid out as one ({error})") from None


def _checked_edges(edges: Any, n_nodes: int) -> Edges:
    for label, target in edges.items():
        is_node = type(target) is int and 0 <= target < n_nodes
        if label not in _LABELS or not is_node:
            raise ValueError(
                f"its edge {label[:40]!r} to {target!r:.40} is no percept with one of its {n_nodes:,} nodes"
            )
    return edges


def is_made_for(graph: PolicyGraph, rules: Rules) -> bool:
    """Whether the graph's agent was told what an agent under these rules is told."""
    return as_told(graph.rules) == as_told(rules)


class PolicyGraphAgent:
    """Follows a graph, with no planner and no belief. Its notes say when it left the graph, if it did."""

    def __init__(self, rules: Rules, graph: PolicyGraph) -> None:
        self._graph = graph
        self._giving_up = Action.CLIMB if rules.may_climb else Action.NO_OP
        self.reset()

    def reset(self) -> None:
        self._edges = self._graph.start
        self._steps = 0
        self.trial_notes: dict[str, int] | None = None

    def process(self, percept: Percept) -> Action:
        self._steps += 1
        target = self._edges.get(_WORDS[percept], self._edges.get(ANY_PERCEPT))
        if target is not None:
            node = self._graph.nodes[target]
            self._edges = node.next
            return node.action

        self._edges = {}  # there is no way back onto the graph
        if self.trial_notes is None:
            self.trial_notes = {"left_the_graph_at": self._steps}
        return Action.GRAB if percept.glitter else self._giving_up
