"""Reading an action however a course spells it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import lru_cache
from numbers import Integral
from typing import Any

from wumpus import Action

_SYNONYMS = {
    "forward": Action.GO_FORWARD,
    "moveforward": Action.GO_FORWARD,
    "left": Action.TURN_LEFT,
    "right": Action.TURN_RIGHT,
}
_BY_LETTERS = {action.name.replace("_", "").lower(): action for action in Action} | _SYNONYMS

Numbering = Mapping[int, Action]


@lru_cache(maxsize=256)
def action_named(name: str) -> Action | None:
    """TURN_LEFT, TurnLeft and "turn left" are the same."""
    return _BY_LETTERS.get(re.sub(r"[\s_-]", "", name).lower())


def numbering_in(constants: object) -> Numbering:
    """The numbers that a module or a class called Action gives to the actions."""
    members = getattr(constants, "__members__", None) or getattr(constants, "__dict__", {})
    values = {name: getattr(member, "value", member) for name, member in members.items()}
    named = {value: action_named(name) for name, value in values.items() if type(value) is int}
    return {value: action for value, action in named.items() if action is not None}


def read_action(choice: Any, numbering: Numbering) -> Any:
    """From text, a member of an enum, an instance of a class with an action's name, or a number.

    Anything else is returned as it is.
    """
    if isinstance(choice, Integral) and not hasattr(choice, "name"):
        return numbering.get(int(choice), choice)
    action = action_named(
        str(getattr(choice, "name", choice if isinstance(choice, str) else type(choice).__name__))
    )
    return choice if action is None else action
