"""kba, the knowledge-based agent (Russell and Norvig, section 7.7.2).

It tells each percept to a knowledge base, and when its plan runs out it makes the first of these that it can:
grab the gold, explore the nearest square that is proved safe, shoot where only a wumpus may be in the way,
and go home. Unlike the textbook's agent it never guesses, so it never dies.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from belief.logic import KnowledgeBase, Proof, knowledge_base
from belief.logic.symbols import PIT, SAFE, WALL, WUMPUS, symbol
from wumpus import Action, Heading, Percept, Rules
from wumpus.dead_reckoning import pose_after
from wumpus.dynamics import may_leave, rule_tables
from wumpus.rules import checked_rules
from wumpus.support.checks import true_or_false
from wumpus.terms import Square

COVERAGE = replace(knowledge_base.COVERAGE, part="kba")

_SPARE_STEPS = 4  # to grab a gold, turn round and climb

Plan = list[Action]


class KnowledgeBasedAgent:
    """An agent that steps only onto squares that it has proved safe.

    Args:
        rules: The game, which must have no slip, random start, sensor noise or moving wumpus.
        seed: Unused, since the agent makes no random choice.
        proofs: Whether `trial_notes` keeps the proof for each step onto a new square.

    Attributes:
        kb: Its `KnowledgeBase`.

    Raises:
        ValueError: A knowledge base does not cover these rules.
        ImportError: python-sat is not installed.
    """

    def __init__(self, rules: Rules | None, seed: int | None = None, *, proofs: bool = False) -> None:
        self.rules = checked_rules(rules)
        COVERAGE.check(self.rules)
        self._keeps_proofs = true_or_false("proofs", proofs)
        self.reset()

    def reset(self) -> None:
        """Forget the last game."""
        self.kb = KnowledgeBase(self.rules)
        self.trial_notes: dict[str, Any] | None = {"proofs": {}} if self._keeps_proofs else None
        self._last_action: Action | None = None
        self._visited: set[Square] = set()
        self._plan: Plan = []

    def process(self, percept: Percept) -> Action:
        """Take in a percept, and return the next action."""
        if self._last_action is None:
            self.kb.observe(percept)
        else:
            self.kb.update(self._last_action, percept)
        now = self.kb.situation
        self._visited.add(now.square)
        if not self._plan:
            self._plan = self._new_plan()
        self._last_action = self._plan.pop(0)

        if self.trial_notes is not None:
            destination = self._destination()
            if destination and destination not in self._visited:
                self.trial_notes["proofs"][now.steps + 1] = str(self.proof()).splitlines()
        return self._last_action

    def proof(self) -> Proof | None:
        """Return the proof that the step just chosen leads to a safe square, or None if it chose no step."""
        destination = self._destination()
        if destination is None:
            return None
        return self.kb.prove(symbol(SAFE, destination))

    def _destination(self) -> Square | None:
        """Return the square to which the action just chosen leads, or None if that is no step."""
        if self._last_action != Action.GO_FORWARD:
            return None
        now = self.kb.situation
        return self._ahead(now.square, now.heading)

    def _new_plan(self) -> Plan:
        now = self.kb.situation
        if now.glitter:
            return [Action.GRAB]
        steps_left = self.rules.max_steps - now.steps
        way_out = self._plan_to_leave()
        if now.golds_held != self.rules.golds:
            plan = self._plan_route(self._is_safe, Action.GO_FORWARD) or self._plan_shot()
            steps_needed = 2 * len(plan) + len(way_out) + _SPARE_STEPS  # there, back and out
            must_leave_now = now.golds_held > 0 and len(way_out) > 0 and steps_needed > steps_left
            if plan and not must_leave_now:
                return plan
        if way_out:
            return way_out
        return [Action.NO_OP] * steps_left

    def _plan_shot(self) -> Plan:
        """Plan a shot at a square that only a wumpus may make unsafe. Hit or miss, it is safe afterwards."""
        if not self.kb.situation.arrows:
            return []

        def is_target(square: Square) -> bool:
            return self.kb.entails(f"~{symbol(PIT, square)}") and not self.kb.entails(symbol(SAFE, square))

        def is_sure_target(square: Square) -> bool:
            return is_target(square) and self.kb.entails(symbol(WUMPUS, square))

        return self._plan_route(is_sure_target, Action.SHOOT) or self._plan_route(is_target, Action.SHOOT)

    def _plan_to_leave(self) -> Plan:
        """Plan the way to the exit and out. The plan is empty if the agent may not leave, or knows no way."""
        now = self.kb.situation
        if not (self.rules.may_climb and may_leave(rule_tables(self.rules), now.golds_held > 0)):
            return []
        exit_square = self.rules.exit_square(self.rules.start_square)
        if now.square == exit_square:
            return [Action.CLIMB]

        def is_safe_exit(square: Square) -> bool:
            return square == exit_square and self._is_safe(square)

        plan = self._plan_route(is_safe_exit, Action.GO_FORWARD, visited_goal=exit_square)
        # An exit that the agent has not been on may hold a gold, so it plans anew there.
        if plan and exit_square in self._visited:
            plan.append(Action.CLIMB)
        return plan

    def _plan_route(
        self, is_goal: Callable[[Square], bool], last_action: Action, visited_goal: Square | None = None
    ) -> Plan:
        """Return the shortest plan that faces a goal and then takes `last_action`, or an empty one.

        The search is breadth-first over the visited squares. Of those, only `visited_goal` can be a goal.
        """
        now = self.kb.situation
        start = now.square, now.heading
        plans: dict[tuple[Square, Heading], Plan] = {start: []}
        queue = [start]
        for square, heading in queue:
            plan = plans[square, heading]
            ahead = self._ahead(square, heading)
            if ahead and (ahead not in self._visited or ahead == visited_goal) and is_goal(ahead):
                return [*plan, last_action]
            for action in Action.GO_FORWARD, Action.TURN_LEFT, Action.TURN_RIGHT:
                if action == Action.GO_FORWARD and ahead not in self._visited:
                    continue
                pose = pose_after(square, heading, action, bump=False, board=None)
                if pose not in plans:
                    plans[pose] = [*plan, action]
                    queue.append(pose)
        return []

    def _is_safe(self, square: Square) -> bool:
        """Whether the square is proved safe, and is not known to lie beyond the wall."""
        if self.rules.size is None and self.kb.entails(symbol(WALL, square)):
            return False
        return self.kb.entails(symbol(SAFE, square))

    def _ahead(self, square: Square, heading: Heading) -> Square | None:
        return self.rules.beside(square)[heading]
