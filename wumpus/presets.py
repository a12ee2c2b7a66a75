"""The built-in games, as data. No other module asks which game is being played: it reads these settings."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from wumpus.terms import Action


class Rewards(NamedTuple):
    """What a step adds to the score. Each figure is the step's total: they do not stack."""

    step: int
    no_op: int
    arrow: int
    death: int
    gold: int  # for the winning action


class Mechanics(NamedTuple):
    """The settings that come with a game."""

    rewards: Rewards
    actions: tuple[Action, ...]
    wins_by_climbing: bool  # the gold must be carried to the start; otherwise GRAB wins
    stench_outlives_wumpus: bool
    stench_on_wumpus_square: bool
    gold_may_be_on_start: bool


class Preset(NamedTuple):
    mechanics: Mechanics
    defaults: Mapping[str, Any]  # for `Rules.named`, where they differ from those of `Rules`


DEFAULT_GAME = "standard"
DEFAULT_PITS = 2

PRESETS = {
    # Wumpus-Lite, as Theseus uses it.
    "standard": Preset(
        Mechanics(
            Rewards(step=-1, no_op=0, arrow=-10, death=-1000, gold=1000),
            actions=tuple(Action)[: Action.RELEASE],
            wins_by_climbing=False,
            stench_outlives_wumpus=False,
            stench_on_wumpus_square=False,
            gold_may_be_on_start=True,
        ),
        defaults={},
    ),
    # Russell and Norvig, Artificial Intelligence: A Modern Approach, section 7.2.
    "classic": Preset(
        Mechanics(
            Rewards(step=-1, no_op=-1, arrow=-11, death=-1001, gold=999),
            actions=tuple(Action),
            wins_by_climbing=True,
            stench_outlives_wumpus=True,
            stench_on_wumpus_square=True,
            gold_may_be_on_start=False,
        ),
        defaults={"pit_probability": 0.2, "max_steps": 1000},
    ),
}
