"""Our states, actions and percepts in pomdp-py's classes. Each keeps ours as its `value`."""

from __future__ import annotations

from typing import Any

import wumpus
from wumpus._extras import import_extra
from wumpus._terms import PERCEPTS, parse_term

pomdp_py = import_extra("pomdp_py", "pomdp-py")


class _Wrapped:
    value: Any

    def __eq__(self, other: Any) -> bool:
        return self is other or (type(other) is type(self) and self.value == other.value)

    def __hash__(self) -> int:
        return hash(self.value)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.value!r})"

    def __reduce__(self) -> tuple[type, tuple[Any]]:
        return type(self), (self.value,)

    def __deepcopy__(self, memo: object) -> _Wrapped:
        return self  # it never changes, and POMCP copies all its particles


class State(_Wrapped, pomdp_py.State):  # type: ignore[name-defined]
    """A `wumpus.State`."""

    def __init__(self, value: wumpus.State) -> None:
        self.value = value


class Action(_Wrapped, pomdp_py.Action):  # type: ignore[name-defined]
    """A `wumpus.Action`, or its name."""

    def __init__(self, value: wumpus.Action | str) -> None:
        self.value = parse_term(wumpus.Action, value)
        self.name = self.value.name


class Observation(_Wrapped, pomdp_py.Observation):  # type: ignore[name-defined]
    """A `wumpus.Percept`, or None once the game is over."""

    def __init__(self, value: wumpus.Percept | None) -> None:
        self.value = value


ACTIONS = tuple(map(Action, wumpus.Action))
OBSERVATIONS = {percept: Observation(percept) for percept in (*PERCEPTS, None)}
