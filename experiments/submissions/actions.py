"""Reading an action however a course spells it: by a name, a member of an enum, an object or a number.

A number means nothing by itself, since each course counts in its own order. It is read by whatever the
agent's own module calls `Action`.
"""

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


class IllegalAction(ValueError):
    """An agent returned something that is no action of this game."""


@lru_cache(maxsize=256)
def action_named(name: str) -> Action | None:
    """The action of this name, or None. TURN_LEFT, TurnLeft and "turn left" are the same."""
    return _BY_LETTERS.get(re.sub(r"[\s_-]", "", name).lower())


def numbering_in(constants: object) -> Numbering:
    """The numbers that a module, a class or an enum of constants gives to the actions."""
    members = getattr(constants, "__members__", None) or getattr(constants, "__dict__", {})
    numbering = {}
    for name, member in members.items():
        number = getattr(member, "value", member)
        if type(number) is int and (action := action_named(name)) is not None:
            numbering[number] = action
    return numbering


def numbering_for(function: Any) -> Numbering:
    """The numbers of whatever is called `Action` in the module that defines this function."""
    function = getattr(function, "func", function)  # from within a functools.partial
    return numbering_in(getattr(function, "__globals__", {}).get("Action"))


def read_action(choice: Any, numbering: Numbering) -> Any:
    """The action that an agent means by its choice, or the choice itself if it means none."""
    if hasattr(choice, "name"):
        name = str(choice.name)
    elif isinstance(choice, Integral):
        return numbering.get(int(choice), choice)
    elif isinstance(choice, str):
        name = choice
    else:
        name = type(choice).__name__  # an instance of a class such as Shoot
    action = action_named(name)
    return choice if action is None else action
