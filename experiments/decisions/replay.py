"""Replaying recorded games. Only their actions are played, so no code that a row names is ever run."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from belief import Belief, WumpusBelief
from experiments.results.settings import rules_in
from experiments.runner.results import FAILED, actions_in
from experiments.runner.seeds import trial_game
from experiments.runner.worlds import world_in
from planners.base import update_belief
from wumpus import Action, Game, Rules
from wumpus.batch import GameBatch
from wumpus.dealing import as_told
from wumpus.rules import legal_action
from wumpus.support.checks import whole_number
from wumpus.terms import OUTCOMES, RUNNING, ActionCodes, Indices, Outcome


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

    def decisions(self, belief: WumpusBelief) -> Iterator[tuple[WumpusBelief, Action]]:
        """Each action, with a copy of the belief on which it was chosen. `game` has not yet taken it."""
        for action, _ in zip(self.actions, self.replay(belief), strict=False):
            yield belief.copy(), action


def recording_in(row: Mapping[str, Any]) -> Recording:
    """The game of a row of results, checked against the row's score."""
    trial = unchecked_recording_in(row)
    for _ in trial.replay():
        pass
    _check_ending(row, trial.game.score, trial.game.outcome)
    return unchecked_recording_in(row)


def unchecked_recording_in(cells: Mapping[str, Any]) -> Recording:
    from pandas import isna  # slow to import, and the run command replays without it

    row = {name: value for name, value in cells.items() if not isna(value)}
    game = _game_of(row)
    return Recording(
        game, actions_in(row["actions"], whole_number("steps", row["steps"], 0, game.rules.max_steps))
    )


def replay_together(
    rows: Sequence[Mapping[str, Any]], recordings: Sequence[Recording]
) -> Iterator[tuple[Indices, GameBatch, ActionCodes]]:
    """Games of the same rules, in lockstep. Before each step: which play, the batch and the actions."""
    rules, lengths = recordings[0].game.rules, [len(each.actions) for each in recordings]
    seeds = np.array([each.game.slip_seed for each in recordings])
    batch = GameBatch(rules, [each.game.world for each in recordings], seeds)
    actions = np.array([each for _, played in recordings for each in played], np.int64)
    starts = np.cumsum([0, *lengths])
    for action in np.unique(actions).tolist():
        legal_action(rules, action)
    for step in range(max(lengths)):
        games = np.flatnonzero(starts[:-1] + step < starts[1:])
        if len(ended := games[batch.games["outcome"][games] != RUNNING]):
            raise _edited(rows[ended[0]])
        yield games, batch, actions[starts[games] + step]
        batch.step(games, actions[starts[games] + step])
    for row, (score, outcome) in zip(rows, batch.games[["score", "outcome"]].tolist(), strict=True):
        _check_ending(row, score, OUTCOMES[outcome])


def _check_ending(row: Mapping[str, Any], score: int, outcome: Outcome | None) -> None:
    if row["outcome"] != FAILED and (score, outcome) != (row["score"], row["outcome"]):
        raise _edited(row)


def _edited(row: Mapping[str, Any]) -> ValueError:
    return ValueError(f"trial {row['trial']} does not replay to its recorded score; has its row been edited?")


def told_rules(row: Mapping[str, Any], rules: Rules) -> Rules:
    """The rules as this trial's agent was given them."""
    return as_told(rules, row.get("hide_fp") is True)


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
