"""Games as records in compiled code: the dynamics, with a seed for all that is random in them.

A game is a record of type GAME, which has the fields of a state, and a cave. Each draw is a function of the
game's seed and a counter (`support.random_streams`). Stored results replay through these draws, so the
counters must never change.
"""

from __future__ import annotations

import numpy as np

from wumpus import chance
from wumpus.chance import UNFORCED, new_draws, option_at
from wumpus.dynamics import GO_FORWARD, NO_OP, RuleTables, reported, take_step, true_percept
from wumpus.initial_states import begin_state
from wumpus.jit.kernels import Array, Record, kernel, widen
from wumpus.state_batch import STATE, Caves
from wumpus.support.random_streams import draw, uniform
from wumpus.terms import RUNNING, ActionCodes, Indices

GAME = np.dtype(
    [
        *((name, np.int64) for name in STATE.names or () if name != "outcome"),
        ("slip_seed", np.int64),  # decides the slips, and all else that is random once the world is laid out
        ("moves", np.int64),  # slips are drawn by move, not by step, so that two agents meet the same ones
        ("percept", np.uint8),
        ("outcome", np.uint8),
    ],
    align=True,
)

Games = Array  # [game] of GAME

# The counters of a game's seed. From 0 up they give the slips, and these give seeds for a draw at each step.
_SENSORS, _OTHER_CHOICES = -2, -3


@kernel
def begin(games: Games, caves: Caves, rules: RuleTables) -> None:
    """Start each game in the world that is laid out for it."""
    for i, game in enumerate(games):
        begin_state(rules, game, caves[i])
        game.moves = 0
        _perceive(rules, game, caves[i])


@kernel
def step(games: Games, caves: Caves, rules: RuleTables, i: int, action: int, slip: int) -> int:
    """Play an action in game `i`, with this slip or UNFORCED. Return the code of the next percept."""
    game, cave = games[i], caves[i]
    draws = new_draws()
    chance.begin(draws, draw(draw(game.slip_seed, widen(_OTHER_CHOICES)), game.steps))
    if action == GO_FORWARD:
        if slip == UNFORCED:
            slip = option_at(rules.slip_chances[0], uniform(game.slip_seed, game.moves))
        draws.slip = slip
        game.moves += 1
    take_step(rules, game, cave, action, draws)
    _perceive(rules, game, cave)
    return game.percept


@kernel
def step_each(
    games: Games, caves: Caves, rules: RuleTables, which: Indices, actions: ActionCodes, no_op_is_final: bool
) -> None:
    """Play `actions[n]` in game `which[n]`, for every n. A final NO_OP is repeated until the game ends."""
    for n, i in enumerate(which):
        step(games, caves, rules, i, actions[n], widen(UNFORCED))
        while no_op_is_final and actions[n] == NO_OP and games[i].outcome == RUNNING:
            step(games, caves, rules, i, actions[n], widen(UNFORCED))


@kernel
def _perceive(rules: RuleTables, game: Record, cave: Array) -> None:
    """Set the game's percept to what its sensors report."""
    game.percept = true_percept(rules, game, cave)
    if rules.is_noisy:
        game.percept = reported(
            rules, game.percept, uniform(draw(game.slip_seed, widen(_SENSORS)), game.steps)
        )
