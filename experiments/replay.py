"""Replaying recorded games. Only their actions are played, so no code that a row names is ever run."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from belief import Belief
from experiments.runner.results import FAILED, actions_in
from experiments.runner.seeds import trial_game
from experiments.runner.worlds import world_in
from experiments.settings import rules_in
from planners.base import update_belief
from wumpus import Action, Game, Rules
from wumpus.support.checks import whole_number


class Recording(NamedTuple):
    game: Game  # not yet played
    actions: Sequence[Action]

    def replay(self, belief: Belief | None = None) -> Iterator[Action | None]:
        """Play the actions. Yields None at the start, and then each action once `game` has taken it.

        A `belief` follows in place, until a death or a win leaves nothing to perceive.
        """
        for action in (None, *self.actions):
            if action is not None:
                self.game.step(action)
            if belief is not None and self.game.outcome in (None, "timeout"):
                update_belief(belief, action, self.game.percept)
            yield action


def recording_in(cells: Mapping[str, Any]) -> Recording:
    """The game of a row of results, checked against the row's score."""
    from pandas import isna  # slow to import, and the run command replays without it

    row = {name: value for name, value in cells.items() if not isna(value)}
    game = _game_of(row)
    actions = actions_in(row["actions"], whole_number("steps", row["steps"], 0, game.rules.max_steps))
    for _ in Recording(game, actions).replay():
        pass
    if row["outcome"] != FAILED and (game.score, game.outcome) != (row["score"], row["outcome"]):
        raise ValueError(
            f"trial {row['trial']} does not replay to its recorded score; has its row been edited?"
        )
    return Recording(_game_of(row), actions)


def told_rules(row: Mapping[str, Any], rules: Rules) -> Rules:
    """The rules as this trial's agent was given them."""
    return replace(rules, fp=None) if row.get("hide_fp") is True else rules


def _game_of(row: dict[str, Any]) -> Game:
    if "actions" not in row:
        raise ValueError("these results do not record the actions, so their trials cannot be replayed")
    rules = rules_in(row)
    if "seed" not in row and row["fp"] < 1:
        raise ValueError(
            "these results do not record the seed of the slips, so their trials cannot be replayed"
        )
    if not ("seed" in row or "reference_seed" in row or row.get("world")):
        raise ValueError("these results record neither seeds nor boards, so their trials cannot be replayed")
    world = world_in(row["world"]) if row.get("world") else None
    return trial_game(rules, row.get("seed", 0), row["trial"], row.get("reference_seed"), world)
