"""Replaying recorded games.

A row of results has its rules, what decides its world and slips, and its actions. So the game can be played
again without the agent, and no code that a row names is ever run. A belief can follow along, to show what
the agent could have known at each step.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from belief import Belief, WumpusBelief
from experiments.results.columns import KNOWN_LIST, Row, rules_in
from experiments.runner.results import FAILED, actions_in
from experiments.runner.seeds import trial_game
from experiments.runner.worlds import GivenWorld, check_possible, world_in
from planners.base import default_belief, update_belief
from wumpus import Action, Game, Percept, Rules, World
from wumpus.batch import GameBatch
from wumpus.coverage import BASIC_SETTINGS, Coverage
from wumpus.rules import legal_action
from wumpus.support.checks import whole_number
from wumpus.terms import OUTCOMES, RUNNING, ActionCodes, Indices, Outcome
from wumpus.trial_rules import as_told

# Under these rules a world and the actions decide a game, so it replays with no seed.
SEEDLESS_COVERAGE = Coverage("a replay with no seed", BASIC_SETTINGS - {"fp"} | {"walls"})


class Recording(NamedTuple):
    """A game that has not been played yet, and the actions that were taken in it. It can be replayed once."""

    game: Game
    actions: Sequence[Action]

    def replay(self, belief: Belief | None = None) -> Iterator[Action | None]:
        """Play the actions. Yield None at the start, and then each action once `game` has taken it.

        A `belief` follows in place, until a death or a win leaves nothing to perceive.
        """
        for action in (None, *self.actions):
            if action is not None:
                self.game.step(action)
            if belief is not None and self.game.outcome in (None, "timeout"):
                update_belief(belief, action, self.game.percept)
            yield action

    def decisions(self, belief: WumpusBelief) -> Iterator[tuple[WumpusBelief, Action]]:
        """Yield a copy of the belief before each action, with that action. `game` has not yet taken it."""
        for action, _ in zip(self.actions, self.replay(belief), strict=False):
            yield belief.copy(), action


# From a row of results


def recording_in(row: Row) -> Recording:
    """Return the recording of a row, once it has been seen to replay to the row's score and outcome."""
    game, actions = unchecked_recording_in(row)
    for action in actions:
        game.step(action)
    _check_ending(row, game.score, game.outcome)
    return unchecked_recording_in(row)


def unchecked_recording_in(row: Row) -> Recording:
    """Return the recording of a row, without playing it."""
    cells = _cells_in(row)
    game = _game_in(cells)
    steps = whole_number("steps", cells["steps"], 0, game.rules.max_steps)
    return Recording(game, actions_in(cells["actions"], steps))


def hides_fp(row: Row) -> bool:
    """Whether fp was kept from this trial's agent. Results that do not say count as told."""
    return row.get("hide_fp") is True


def known_worlds_in(row: Row, game_rules: Rules) -> tuple[World, ...] | None:
    """Return the worlds that a row's agent was told for a game with these rules; None if it was told none.

    The row must be from `by_configuration` or `with_known_worlds`.
    """
    if not isinstance(row.get("known_worlds"), str) or not row["known_worlds"]:
        return None
    cells = _cells_in(row)
    if KNOWN_LIST not in cells:
        raise ValueError(
            f"these rows no longer hold all the known worlds ({cells['known_worlds']}), which takes every "
            "trial of their run; use the whole table, and choose among the rows afterwards"
        )
    return cells[KNOWN_LIST].told(rules_in(cells), game_rules)


def belief_for(row: Row, game: Game) -> WumpusBelief | None:
    """Return the prior of this trial's agent, or None if no belief covers its rules and its world."""
    try:
        known_worlds = known_worlds_in(row, game.rules)
        if not known_worlds:
            check_possible(GivenWorld(game.world, ""), game.rules)
        return default_belief(as_told(game.rules, hides_fp(row)), known_worlds=known_worlds)
    except ValueError:
        return None


def _cells_in(row: Row) -> Row:
    """Return a row without its missing cells."""
    from pandas import isna  # slow to import, and the run command replays without it

    return {name: cell for name, cell in row.items() if not isna(cell)}


def _game_in(cells: Row) -> Game:
    if "actions" not in cells:
        raise _cannot_replay("do not record the actions")
    rules = rules_in(cells)
    if "seed" not in cells and not SEEDLESS_COVERAGE.covers(rules):
        settings = ", ".join(SEEDLESS_COVERAGE.uncovered(rules))
        raise _cannot_replay(f"do not record the seed of the slips and all else that is random ({settings})")
    if not ("seed" in cells or "reference_seed" in cells or cells.get("world")):
        raise _cannot_replay("record neither seeds nor boards")
    world = world_in(cells["world"]) if cells.get("world") else None
    return trial_game(rules, cells.get("seed", 0), cells["trial"], cells.get("reference_seed"), world)


def _cannot_replay(cause: str) -> ValueError:
    return ValueError(f"these results {cause}, so their trials cannot be replayed")


def _check_ending(row: Row, score: int, outcome: Outcome | None) -> None:
    if row["outcome"] != FAILED and (score, outcome) != (row["score"], row["outcome"]):
        raise _edited(row)


def _edited(row: Row) -> ValueError:
    return ValueError(f"trial {row['trial']} does not replay to its recorded score; has its row been edited?")


# Many games at once


def replay_together(
    rows: Sequence[Row], recordings: Sequence[Recording]
) -> Iterator[tuple[Indices, GameBatch, ActionCodes]]:
    """Replay games of the same rules in lockstep, and check that each ends as its row says.

    Before each step, yield which games take it, the batch of all the games, and those games' actions.
    """
    rules = recordings[0].game.rules
    worlds = [recording.game.world for recording in recordings]
    slip_seeds = np.array([recording.game.slip_seed for recording in recordings])
    batch = GameBatch(rules, worlds, slip_seeds)

    all_actions = np.array([action for recording in recordings for action in recording.actions], np.int64)
    lengths = np.array([len(recording.actions) for recording in recordings])
    starts = lengths.cumsum() - lengths  # of each game's actions
    for action in np.unique(all_actions).tolist():
        legal_action(rules, action)

    for step in range(lengths.max()):
        games = np.flatnonzero(step < lengths)
        ended_early = games[batch.games["outcome"][games] != RUNNING]
        if len(ended_early):
            raise _edited(rows[ended_early[0]])
        actions = all_actions[starts[games] + step]
        yield games, batch, actions
        batch.step(games, actions)
    for row, (score, outcome) in zip(rows, batch.games[["score", "outcome"]].tolist(), strict=True):
        _check_ending(row, score, OUTCOMES[outcome])


# Histories as data sets and quizzes store them


def history_record(steps: Iterable[tuple[Action | None, Percept]]) -> list[dict[str, Any]]:
    """Return a history for JSON: the first percept, which has no action, and then each action and percept."""
    return [dict(step_record(action, percept)) for action, percept in steps]


@cache
def step_record(action: Action | None, percept: Percept) -> dict[str, Any]:
    """Return the action's name, and the list of what was sensed after it. Do not change the dict."""
    senses = [sense for sense, is_sensed in percept._asdict().items() if is_sensed]
    return {"action": None if action is None else action.name, "percept": senses}
