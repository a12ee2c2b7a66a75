"""Our states, actions and percepts in pomdp-py's classes.

pomdp-py's compiled code takes only subclasses of its own, so each class here wraps one of our objects, keeps
it as `value`, and compares and hashes by it.
"""

from __future__ import annotations

from typing import Any

import wumpus
from wumpus.board import Board
from wumpus.render.scene import sensed
from wumpus.support.runtime import import_extra
from wumpus.terms import PERCEPTS, Square, parse_term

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
    """A state of the game, as a `pomdp_py.State`.

    Args:
        value: The `wumpus.State`, which is kept as `value`.
    """

    def __init__(self, value: wumpus.State) -> None:
        self.value = value

    def __str__(self) -> str:
        """Return one word that is different for each state, as the .pomdp format needs."""
        state = self.value
        things = state.things
        words = [
            "P" + _square_names(state.pits),
            "W" + _square_names(things.wumpuses | things.dead_wumpuses),
            "G" + _square_names(things.golds) + "held" * things.golds_held,
            "S" + _square_name(state.start),
            "A" + _square_name(state.square) + state.heading.name[0],
        ]
        if state.size:
            words.append(f"B{Board.of(state.size)}")
        if state.spare_arrows:
            words.append(f"spare{state.spare_arrows}")
        if state.score:
            words.append(f"score{state.score}")
        words.append(f"t{state.steps}")
        if things.dead_wumpuses:
            may_have_several = state.wumpus is None
            words.append("slain" + (_square_names(things.dead_wumpuses) if may_have_several else ""))
        if shared := things.wumpuses & things.dead_wumpuses:
            words.append("live" + _square_names(shared))
        flags = {"shot": not state.has_arrow, "bump": state.bump, "scream": state.scream}
        words += [name for name, holds in flags.items() if holds]
        if state.outcome:
            words.append(state.outcome)
        return "-".join(words)


def _square_names(squares: frozenset[Square]) -> str:
    return "_".join(map(_square_name, sorted(squares)))


def _square_name(square: Square) -> str:
    x, y = square
    return f"{x}x{y}"


class Action(_Wrapped, pomdp_py.Action):  # type: ignore[name-defined]
    """An action, as a `pomdp_py.Action`.

    Args:
        value: A `wumpus.Action` or its name. The action is kept as `value`.

    Raises:
        ValueError: If there is no such action.
    """

    def __init__(self, value: wumpus.Action | str) -> None:
        self.value = parse_term(wumpus.Action, value)
        self.name = self.value.name

    def __str__(self) -> str:
        return self.name


class Observation(_Wrapped, pomdp_py.Observation):  # type: ignore[name-defined]
    """A percept, as a `pomdp_py.Observation`.

    Args:
        value: The `wumpus.Percept`, or None once the game is over. It is kept as `value`.
    """

    def __init__(self, value: wumpus.Percept | None) -> None:
        self.value = value

    def __str__(self) -> str:
        return "over" if self.value is None else sensed(self.value).replace(", ", "-")


ACTIONS = tuple(map(Action, wumpus.Action))
OBSERVATIONS = {percept: Observation(percept) for percept in (*PERCEPTS, None)}

AnyAction = Action | wumpus.Action | str


def as_action(action: AnyAction) -> Action:
    """Return the member of ACTIONS that a wrapped action, a plain one or a name stands for."""
    if isinstance(action, Action):
        return ACTIONS[action.value]
    return ACTIONS[parse_term(wumpus.Action, action)]
