"""Each course's agent protocol behind ours.

An adapter gives the agent each percept as the course's own simulator would, and reads its answer as that
simulator would, quirks included. Like any agent, it sees only the rules and the percepts.
"""

from __future__ import annotations

import inspect
import reprlib
from collections.abc import Callable
from enum import Enum
from numbers import Integral
from types import ModuleType, SimpleNamespace
from typing import Any

from experiments.submissions.actions import IllegalAction, Numbering, numbering_for, numbering_in, read_action
from experiments.submissions.stand_ins import Action as holder_actions
from experiments.submissions.stand_ins.Percept import Percept as HolderPercept
from wumpus import Action, Percept, Rules
from wumpus.coverage import BASIC_SETTINGS, Coverage
from wumpus.dynamics import arrows_after_shot, reward, rule_tables
from wumpus.terms import BUMP, RUNNING, SCREAM, percept_code

N_SENSES = len(Percept._fields)

TORONTO_COVERAGE = Coverage(
    "Toronto's protocol",
    BASIC_SETTINGS | {"walls", "wumpus_moves"},
    "Its percept has the last reward, which follows only from a true glitter, bump and scream.",
    limits={
        "sensor_noise": lambda rules: not any(map(rules.noise_by_sense.get, ("glitter", "bump", "scream")))
    },
)

_HOLDER_NUMBERS = numbering_in(holder_actions)


class CourseAgent:
    """An agent that is built anew for each world, reset before each try at that world, and then closed."""

    def __init__(self, agent: Any, rules: Rules) -> None:
        self.agent = agent
        self.rules = rules

    def reset(self) -> None:
        """Begin a try."""

    def process(self, percept: Percept) -> Any:
        """Return the agent's action."""
        raise NotImplementedError

    def close(self) -> None:
        """End the last try."""


class UciAgent(CourseAgent):
    """UC Irvine's class, with `getAction`. Anything but a member of its enum only costs a step."""

    def process(self, percept: Percept) -> Action:
        choice = self.agent.getAction(*percept)
        action = read_action(choice, {}) if isinstance(choice, Enum) else None
        return action if isinstance(action, Action) else Action.NO_OP


class HolderAgent(CourseAgent):
    """Holder's class, with `Initialize`, `Process` and `GameOver`."""

    def reset(self) -> None:
        self.agent.Initialize()

    def process(self, percept: Percept) -> Action:
        sensed = HolderPercept()
        sensed.set_percept(*percept)
        return _holder_action(self.agent.Process(sensed))

    def finish(self, outcome: str, score: int) -> None:
        if hasattr(self.agent, "GameOver"):
            self.agent.GameOver(score)


class HolderFunctions(CourseAgent):
    """The module PyAgent, of Holder's simulator before version 3.1."""

    def __init__(self, module: ModuleType, rules: Rules) -> None:
        super().__init__(module, rules)
        self._call_if_defined("PyAgent_Constructor")

    def reset(self) -> None:
        self._call_if_defined("PyAgent_Initialize")

    def process(self, percept: Percept) -> Action:
        # The original passes 1 and 0, and its Python port True and False, which equal those.
        return _holder_action(self.agent.PyAgent_Process(*percept))

    def finish(self, outcome: str, score: int) -> None:
        self._call_if_defined("PyAgent_GameOver", score)

    def close(self) -> None:
        self._call_if_defined("PyAgent_Destructor")

    def _call_if_defined(self, name: str, *arguments: int) -> None:
        if function := getattr(self.agent, name, None):
            function(*arguments)


def _holder_action(choice: Any) -> Action:
    """The action for one of Holder's six numbers. Anything else only costs a step."""
    if isinstance(choice, Integral):
        return _HOLDER_NUMBERS.get(int(choice), Action.NO_OP)
    return Action.NO_OP


class TorontoAgent(CourseAgent):
    """Toronto's class, with `next_action`. Its percept holds the last reward, which is worked out here."""

    def __init__(self, agent: Any, rules: Rules) -> None:
        super().__init__(agent, rules)
        TORONTO_COVERAGE.check(rules)
        self._numbering = numbering_for(agent.next_action)
        self._tables = rule_tables(rules)

    def reset(self) -> None:
        self._last_action: Action | None = None
        self._arrows = self._tables.arrows
        self._has_gold = False
        self._was_on_gold = False

    def process(self, percept: Percept) -> Any:
        points = self._follow_last_action(percept)
        # In that course's simulators carried gold glitters, and the percept after a climb has no air.
        senses = percept._asdict()
        if self._has_gold:
            senses["glitter"] = True
        if self._last_action == Action.CLIMB:
            senses.update(stench=False, breeze=False)

        choice = self.agent.next_action(_TorontoPercept(**senses, is_terminated=False, reward=points))
        if isinstance(choice, tuple) and len(choice) == 2 and hasattr(choice[0], "next_action"):
            self.agent, choice = choice  # an immutable agent returns its successor
        self._last_action = _unambiguous(choice, self._numbering)
        return self._last_action

    def _follow_last_action(self, percept: Percept) -> int:
        """Update the arrows and the gold for the action that led to this percept, and return its reward."""
        action = self._last_action
        grabbed_gold = action == Action.GRAB and self._was_on_gold
        self._was_on_gold = percept.glitter
        if action is None:
            return 0
        had_arrow = self._arrows > 0
        if action == Action.SHOOT:
            self._arrows = arrows_after_shot(self._arrows)
        if grabbed_gold:
            self._has_gold = True
        event = percept_code(percept) & (BUMP | SCREAM)
        is_paid = grabbed_gold and not self._tables.wins_by_climbing
        return reward(self._tables, action, had_arrow, event, RUNNING, is_paid)


class _TorontoPercept(SimpleNamespace):
    def show(self) -> str:
        return repr(self)


class FunctionAgent(CourseAgent):
    """A function of the percept, or of its five flags."""

    def __init__(self, function: Callable[..., Any], rules: Rules) -> None:
        super().__init__(function, rules)
        self._numbering = numbering_for(function)
        self._takes_flags = takes(function, N_SENSES) and not takes(function, 1)

    def process(self, percept: Percept) -> Any:
        choice = self.agent(*percept) if self._takes_flags else self.agent(percept)
        return _unambiguous(choice, self._numbering)


def _unambiguous(choice: Any, numbering: Numbering) -> Any:
    """The action that a choice means. The one bare number on which Holder and we disagree is refused."""
    action = read_action(choice, numbering)
    is_bare_number = isinstance(action, Integral) and not isinstance(action, Action)
    if is_bare_number and action == Action.NO_OP:
        raise IllegalAction(
            f"returned {reprlib.repr(choice)}, which is CLIMB to Holder and NO_OP to us; return a name"
        )
    return action


def takes(function: Any, n_arguments: int) -> bool:
    """Whether something can be called with this many arguments."""
    try:
        inspect.signature(function).bind(*range(n_arguments))
    except (TypeError, ValueError):
        return False
    return True
