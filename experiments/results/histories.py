"""A history as data sets and quizzes store it."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from typing import Any

from wumpus import Action, Percept


def history_record(steps: Iterable[tuple[Action | None, Percept]]) -> list[dict[str, Any]]:
    """The first percept, which has no action, and then each action with the percept that followed."""
    return [dict(step_record(*step)) for step in steps]


@cache
def step_record(action: Action | None, percept: Percept) -> dict[str, Any]:
    """A percept is the list of what was sensed."""
    senses = [sense for sense, felt in percept._asdict().items() if felt]
    return {"action": None if action is None else action.name, "percept": senses}
