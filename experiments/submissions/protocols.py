"""Each course's agent protocol behind ours. An adapter sees only the rules and the percepts."""

from __future__ import annotations

import inspect
import reprlib
from collections.abc import Callable
from enum import Enum
from numbers import Integral
from types import ModuleType, SimpleNamespace
from typing import Any

from experiments.submissions.actions import Numbering, numbering_in, read_action
from experiments.submissions.stand_ins import Action as holder_actions
from experiments.submissions.stand_ins.Percept import Percept as HolderPercept
from wumpus import Action, Percept, Rules
from wumpus.dynamics import arrows_after_shot, reward, rule_tables
from wumpus.terms import BUMP, RUNNING, SCREAM, percept_code

_HOLDER_NUMBERS = numbering_in(holder_actions)


class IllegalAction(ValueError):
    """An agent returned something that is no action of this game."""


class CourseAgent:
    """It is built anew for each world, reset before each try at that world, and then closed."""

    def __init__(self, agent: Any, rules: Rules) -> None:
        self.agent, self.rules = agent, rules

    def reset(self) -> None:
        pass

    def process(self, percept: Percept) -> Any:
        raise NotImplementedError

    def close(self) -> None:
        pass


class UciAgent(CourseAgent):
    """UC Irvine's simulator compares with the members of its enum, so anything else only costs a step."""

    def process(self, percept: Percept) -> Action:
        choice = self.agent.getAction(*percept)
        action = read_action(choice, {}) if isinstance(choice, Enum) else None
        return action if isinstance(action, Action) else Action.NO_OP


class HolderAgent(CourseAgent):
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
    """The module PyAgent of Holder's simulator before version 3.1. The percepts are 0 and 1."""

    def __init__(self, module: ModuleType, rules: Rules) -> None:
        super().__init__(module, rules)
        self._call("Constructor")

    def reset(self) -> None:
        self._call("Initialize")

    def process(self, percept: Percept) -> Action:
        # True and False equal 1 and 0, so they suit the original and its Python port alike.
        return _holder_action(self.agent.PyAgent_Process(*percept))

    def finish(self, outcome: str, score: int) -> None:
        self._call("GameOver", score)

    def close(self) -> None:
        self._call("Destructor")

    def _call(self, name: str, *arguments: int) -> None:
        if function := getattr(self.agent, f"PyAgent_{name}", None):
            function(*arguments)


def _holder_action(choice: Any) -> Action:
    """Anything but one of its six numbers only costs a step."""
    return _HOLDER_NUMBERS.get(int(choice), Action.NO_OP) if isinstance(choice, Integral) else Action.NO_OP


class TorontoAgent(CourseAgent):
    """As in that course's simulators, carried gold glitters, and the percept after a climb has no air."""

    def __init__(self, agent: Any, rules: Rules) -> None:
        super().__init__(agent, rules)
        self._numbering, self._tables = numbering_for(agent.next_action), rule_tables(rules)

    def reset(self) -> None:
        self._last_action: Action | None = None
        self._arrows, self._has_gold, self._was_on_gold = self._tables.arrows, False, False

    def process(self, percept: Percept) -> Any:
        last, points = self._last_action, self._take_stock(percept)
        senses = percept._asdict() | {"glitter": percept.glitter or self._has_gold}
        senses |= {"stench": False, "breeze": False} if last == Action.CLIMB else {}
        choice = self.agent.next_action(_TorontoPercept(**senses, is_terminated=False, reward=points))
        if isinstance(choice, tuple) and len(choice) == 2 and hasattr(choice[0], "next_action"):
            self.agent, choice = choice
        self._last_action = action = _unambiguous(choice, self._numbering)
        return action

    def _take_stock(self, percept: Percept) -> int:
        """Work out what the last action did, and return its reward."""
        last, had_arrow = self._last_action, self._arrows > 0
        grabbed, self._was_on_gold = last == Action.GRAB and self._was_on_gold, percept.glitter
        self._has_gold |= grabbed
        self._arrows = arrows_after_shot(self._arrows) if last == Action.SHOOT else self._arrows
        event, is_paid = (
            percept_code(percept) & (BUMP | SCREAM),
            grabbed and not self._tables.wins_by_climbing,
        )
        return 0 if last is None else reward(self._tables, last, had_arrow, event, RUNNING, is_paid)


class _TorontoPercept(SimpleNamespace):
    def show(self) -> str:
        return repr(self)


class FunctionAgent(CourseAgent):
    """A function of the percept, or of its five flags."""

    def __init__(self, function: Callable[..., Any], rules: Rules) -> None:
        super().__init__(function, rules)
        self._numbering, self._takes_flags = numbering_for(function), takes(function, len(Percept._fields))
        self._takes_flags &= not takes(function, 1)

    def process(self, percept: Percept) -> Any:
        return _unambiguous(
            self.agent(*percept) if self._takes_flags else self.agent(percept), self._numbering
        )


def numbering_for(function: Any) -> Numbering:
    """By what is called Action where this function was defined."""
    return numbering_in(getattr(getattr(function, "func", function), "__globals__", {}).get("Action"))


def _unambiguous(choice: Any, numbering: Numbering) -> Any:
    action = read_action(choice, numbering)
    if isinstance(action, Integral) and not isinstance(action, Action) and action == Action.NO_OP:
        raise IllegalAction(
            f"returned {reprlib.repr(choice)}, which is CLIMB to Holder and NO_OP to us; return a name"
        )
    return action


def takes(function: Any, n: int) -> bool:
    """Whether it can be called with this many arguments."""
    try:
        inspect.signature(function).bind(*range(n))
    except (TypeError, ValueError):
        return False
    return True


def takes_a_percept(function: Any, skipped: int = 0) -> bool:
    """By the name or the type of its first parameter."""
    first = list(inspect.signature(function).parameters.values())[skipped:][:1]
    return any(
        "percept" in f"{each.name} {each.annotation}".lower() or each.name == "stench" for each in first
    )


def adapter_for(agent: Any) -> type[CourseAgent] | None:
    """By the methods of a class or an instance. None for one with our own protocols."""
    n_self = int(inspect.isclass(agent))
    if isinstance(agent, ModuleType):
        return HolderFunctions if hasattr(agent, "PyAgent_Process") else None
    if hasattr(agent, "process") and hasattr(agent, "reset"):
        return None
    if takes(getattr(agent, "getAction", None), n_self + len(Percept._fields)):
        return UciAgent
    if hasattr(agent, "Process") and hasattr(agent, "Initialize"):
        return HolderAgent
    if callable(method := getattr(agent, "next_action", None)):
        return (
            TorontoAgent
            if takes_a_percept(method, n_self) or not callable(getattr(agent, "plan", None))
            else None
        )
    return None
