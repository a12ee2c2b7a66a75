"""Our states, actions and percepts in pomdp-py's classes. Each keeps ours as its `value`."""

from __future__ import annotations

from typing import Any

import wumpus
from wumpus.board import Board
from wumpus.render.scene import sensed
from wumpus.support.extras import import_extra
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

    def __deepcopy__(self, transpositions: object) -> _Wrapped:
        return self  # it never changes, and POMCP copies all its particles


class State(_Wrapped, pomdp_py.State):  # type: ignore[name-defined]
    """A `wumpus.State`."""

    def __init__(self, value: wumpus.State) -> None:
        self.value = value

    def __str__(self) -> str:
        """One word, different for each state, as the .pomdp format needs."""
        state, (live, dead, golds, held) = self.value, self.value.things
        places = [
            "P" + _square_names(state.pits),
            "W" + _square_names(live | dead),
            "G" + _square_names(golds) + "held" * held,
            "S" + _square_name(state.start),
            "A" + _square_name(state.square) + state.heading.name[0],
        ]
        places += [f"B{Board.of(state.size)}"] if state.size else []
        flags = {
            "slain" + _square_names(dead) * bool(state.several): dead,
            "shot": not state.has_arrow,
            "bump": state.bump,
            "scream": state.scream,
        }
        counts = {"spare": state.spare_arrows, "score": state.score}
        places += [f"{name}{n}" for name, n in counts.items() if n]
        words = [*places, f"t{state.steps}", *(flag for flag, holds in flags.items() if holds), state.outcome]
        return "-".join(filter(None, words))


def _square_names(squares: frozenset[Square]) -> str:
    return "_".join(map(_square_name, sorted(squares)))


def _square_name(square: Square) -> str:
    return f"{square[0]}x{square[1]}"


class Action(_Wrapped, pomdp_py.Action):  # type: ignore[name-defined]
    """A `wumpus.Action`, or its name."""

    def __init__(self, value: wumpus.Action | str) -> None:
        self.value = parse_term(wumpus.Action, value)
        self.name = self.value.name

    def __str__(self) -> str:
        return self.name


class Observation(_Wrapped, pomdp_py.Observation):  # type: ignore[name-defined]
    """A `wumpus.Percept`, or None once the game is over."""

    def __init__(self, value: wumpus.Percept | None) -> None:
        self.value = value

    def __str__(self) -> str:
        return "over" if self.value is None else sensed(self.value).replace(", ", "-")


ACTIONS = tuple(map(Action, wumpus.Action))
OBSERVATIONS = {percept: Observation(percept) for percept in (*PERCEPTS, None)}

AnyAction = Action | wumpus.Action | str


def as_action(action: AnyAction) -> Action:
    """The one of ACTIONS that is meant."""
    return ACTIONS[action.value if isinstance(action, Action) else parse_term(wumpus.Action, action)]
