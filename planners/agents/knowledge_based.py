"""kba, the knowledge-based agent (Russell and Norvig, section 7.7.2). Unlike theirs, it never guesses."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from belief.logic import KnowledgeBase, Proof
from belief.logic.axioms import PIT, SAFE, WALL, WUMPUS, symbol
from belief.logic.transitions import exit_of
from wumpus import Action, Heading, Percept, Rules
from wumpus.dynamics import heading_after, may_leave, rule_tables
from wumpus.rules import checked_rules
from wumpus.support.checks import true_or_false
from wumpus.terms import Square

_SPARE_STEPS = 4  # to grab a gold, turn round and climb
_TURNS = Action.TURN_LEFT, Action.TURN_RIGHT

Plan = list[Action]


class KnowledgeBasedAgent:
    """It steps only onto squares that its `kb` proves safe. With `proofs`, its notes keep the proofs."""

    def __init__(self, rules: Rules | None, seed: int | None = None, *, proofs: bool = False) -> None:
        self.rules, self._keeps_proofs = checked_rules(rules), true_or_false("proofs", proofs)
        self.reset()

    def reset(self) -> None:
        self.kb = KnowledgeBase(self.rules)
        self.trial_notes: dict[str, Any] | None = {"proofs": {}} if self._keeps_proofs else None
        self._last_action: Action | None = None
        self._visited: set[Square] = set()
        self._plan: Plan = []

    def process(self, percept: Percept) -> Action:
        if self._last_action is None:
            self.kb.observe(percept)
        else:
            self.kb.update(self._last_action, percept)
        self._visited.add(self.kb.situation.square)
        self._plan = self._plan or self._new_plan()
        self._last_action = self._plan.pop(0)
        if self.trial_notes and self._target() not in (None, *self._visited):
            self.trial_notes["proofs"][self.kb.situation.steps + 1] = str(self.proof()).splitlines()
        return self._last_action

    def proof(self) -> Proof | None:
        """That the square is safe to which the last chosen action leads. None if that action is no step."""
        return self.kb.prove(symbol(SAFE, target)) if (target := self._target()) else None

    def _target(self) -> Square | None:
        now, steps = self.kb.situation, self._last_action == Action.GO_FORWARD
        return self.rules.bounding_board.beside(now.square)[now.heading] if steps else None

    def _new_plan(self) -> Plan:
        now = self.kb.situation
        if now.glitter:
            return [Action.GRAB]
        steps_left, way_out = self.rules.max_steps - now.steps, self._way_out()
        if now.golds_held != self.rules.golds:
            plan = self._route(self._is_safe, Action.GO_FORWARD) or self._shot()
            risks_the_gold = now.golds_held and 2 * len(plan) + len(way_out) + _SPARE_STEPS > steps_left
            if plan and not (way_out and risks_the_gold):
                return plan
        return way_out or [Action.NO_OP] * steps_left

    def _shot(self) -> Plan:
        """At a square that only a wumpus may make unsafe. Hit or miss, it is safe afterwards."""
        if not self.kb.situation.arrows:
            return []

        def is_sure_target(square: Square) -> bool:
            return is_target(square) and self.kb.entails(symbol(WUMPUS, square))

        def is_target(square: Square) -> bool:
            return self.kb.entails(f"~{symbol(PIT, square)}") and not self.kb.entails(symbol(SAFE, square))

        return self._route(is_sure_target, Action.SHOOT) or self._route(is_target, Action.SHOOT)

    def _way_out(self) -> Plan:
        now, way_out = self.kb.situation, exit_of(self.rules)
        if not (self.rules.may_climb and may_leave(rule_tables(self.rules), now.golds_held > 0)):
            return []
        if now.square == way_out:
            return [Action.CLIMB]
        plan = self._route(
            lambda square: square == way_out and self._is_safe(square), Action.GO_FORWARD, way_out
        )
        # An exit that it has not been on may hold a gold, so it plans anew there.
        return plan + [Action.CLIMB] * bool(plan and way_out in self._visited)

    def _is_safe(self, square: Square) -> bool:
        is_wall = self.rules.size is None and self.kb.entails(symbol(WALL, square))
        return not is_wall and self.kb.entails(symbol(SAFE, square))

    def _route(
        self, is_goal: Callable[[Square], bool], last: Action, known_goal: Square | None = None
    ) -> Plan:
        """Breadth-first over visited squares, until it faces a goal. Then comes `last`."""
        start = self.kb.situation[:2]
        plans, queue = {start: Plan()}, [start]
        for square, heading in queue:
            ahead, plan = self.rules.bounding_board.beside(square)[heading], plans[square, heading]
            if ahead and (ahead not in self._visited or ahead == known_goal) and is_goal(ahead):
                return [*plan, last]
            poses = {Action.GO_FORWARD: (ahead, heading)} if ahead and ahead in self._visited else {}
            poses |= {turn: (square, Heading(heading_after(heading, turn))) for turn in _TURNS}
            for action, pose in poses.items():
                if pose not in plans:
                    plans[pose] = [*plan, action]
                    queue.append(pose)
        return []
