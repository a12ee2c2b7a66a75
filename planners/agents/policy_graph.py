"""A policy graph (Kaelbling, Littman and Cassandra, 1998): actions at nodes, and percepts on edges."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from wumpus import Action, Percept, Rules
from wumpus.dealing import as_told
from wumpus.render.scene import sensed
from wumpus.rules import legal_action
from wumpus.support.files import decode_text
from wumpus.terms import PERCEPTS

POLICY_VERSION = 1
ANY_PERCEPT = "*"
OFF_THE_GRAPH = "Off the graph it grabs what glitters, and otherwise plays NO_OP, or CLIMB if it may."

Edges = Mapping[str, int]  # from a percept in words, such as "stench, breeze", to a node

_WORDS = {percept: sensed(percept) for percept in PERCEPTS}


class PolicyNode(NamedTuple):
    action: Action
    next: Edges


class PolicyGraph(NamedTuple):
    agent: str
    rules: Rules
    coverage: float  # the probability that a game under these rules never leaves the graph
    start: Edges
    nodes: Sequence[PolicyNode]

    def to_json(self) -> str:
        """With a line for each node."""
        header = {"policy_version": POLICY_VERSION, "agent": self.agent, "rules": self.rules.to_dict()}
        header |= {"coverage": self.coverage, "off_the_graph": OFF_THE_GRAPH, "start": self.start}
        nodes = ",\n".join(json.dumps({"action": node.action.name, "next": node.next}) for node in self.nodes)
        return f'{json.dumps(header)[:-1]}, "nodes": [\n{nodes}\n]}}\n'

    def to_dot(self) -> str:
        """For Graphviz."""
        lines = ["digraph policy {", "node [shape=box, style=rounded];", "start [shape=plaintext];"]
        lines += [f'n{i} [label="{node.action.name}"];' for i, node in enumerate(self.nodes)]
        sources = {"start": self.start} | {f"n{i}": node.next for i, node in enumerate(self.nodes)}
        lines += [
            f'{name} -> n{to} [label="{words}"];'
            for name, edges in sources.items()
            for words, to in edges.items()
        ]
        return "\n".join([*lines, "}", ""])


@lru_cache(maxsize=2)
def read_policy(data: bytes) -> PolicyGraph:
    """Raises a ValueError with the cause."""
    try:
        saved = json.loads(decode_text(data))
        if saved["policy_version"] > POLICY_VERSION:
            raise ValueError(f"it has version {saved['policy_version']}, so it needs a newer wumpus-pomdp")
        rules, n = Rules(**saved["rules"]), len(saved["nodes"])
        nodes = [
            PolicyNode(legal_action(rules, each["action"]), _edges(each["next"], n))
            for each in saved["nodes"]
        ]
        return PolicyGraph(
            str(saved["agent"]), rules, float(saved["coverage"]), _edges(saved["start"], n), nodes
        )
    except KeyError as error:
        raise ValueError(f"it has no {error}") from None
    except (TypeError, AttributeError, RecursionError) as error:
        raise ValueError(f"it is not laid out as one ({error})") from None


def _edges(saved: Any, n_nodes: int) -> Edges:
    for words, node in saved.items():
        if (
            (words != ANY_PERCEPT and words not in _WORDS.values())
            or type(node) is not int
            or not 0 <= node < n_nodes
        ):
            raise ValueError(
                f"its edge {words[:40]!r} to {node!r:.40} is no percept with one of its {n_nodes:,} nodes"
            )
    return saved


class PolicyGraphAgent:
    """Follows a graph, with no planner and no belief. Its notes say when it left the graph, if it did."""

    def __init__(self, rules: Rules, graph: PolicyGraph) -> None:
        self._graph, self._staying = graph, Action.CLIMB if rules.may_climb else Action.NO_OP
        self.reset()

    def reset(self) -> None:
        self._edges, self._steps = self._graph.start, 0
        self.trial_notes: dict[str, int] | None = None

    def process(self, percept: Percept) -> Action:
        number, self._steps = self._edges.get(_WORDS[percept], self._edges.get(ANY_PERCEPT)), self._steps + 1
        if number is None:
            self._edges, self.trial_notes = {}, self.trial_notes or {"left_the_graph_at": self._steps}
            return Action.GRAB if percept.glitter else self._staying
        action, self._edges = self._graph.nodes[number]
        return action


def is_made_for(graph: PolicyGraph, rules: Rules) -> bool:
    return as_told(graph.rules) == as_told(rules)
