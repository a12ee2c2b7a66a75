"""Many games, played in lockstep: one call plays an action in each, so Python's overhead is paid once."""

from __future__ import annotations

import numpy as np

from wumpus.board import Board
from wumpus.dynamics import HAS_GOLD, HAS_PIT, HAS_WUMPUS, rule_tables
from wumpus.initial_states import sample_worlds
from wumpus.jit.compile_ahead import compile_ahead
from wumpus.jit.kernels import Array, Record
from wumpus.rules import Rules
from wumpus.simulator import GAME, Games, begin, step_each
from wumpus.state_batch import Caves
from wumpus.terms import RUNNING, ActionCodes, Indices, PerceptCodes, Seeds
from wumpus.world import World


class GameBatch:
    """Many games under the same rules. Game `i` plays as `Game(worlds[i], rules, slip_seeds[i])` does.

    `worlds` may be an array of seeds, from each of which a world is then sampled.
    """

    def __init__(self, rules: Rules, worlds: list[World] | Seeds, slip_seeds: Seeds) -> None:
        if rules.fp is None:
            raise ValueError("a game needs a forward probability, but these rules have fp=None")
        self.tables = rule_tables(rules)
        self.games = np.zeros(len(worlds), GAME)
        self.caves = np.zeros((len(worlds), rules.board.n_squares), np.uint8)
        if isinstance(worlds, list):
            for i, world in enumerate(worlds):
                _lay_out(world, self.games[i], self.caves[i])
        else:
            sample_worlds(self.games, self.caves, self.tables, worlds)
        self.games["slip_seed"] = slip_seeds
        begin(self.games, self.caves, self.tables)

    def running(self) -> Indices:
        """Return the indices of the games that have not ended."""
        return np.flatnonzero(self.games["outcome"] == RUNNING)

    def percepts(self, which: Indices) -> PerceptCodes:
        """Return the code of the latest percept in each of these games."""
        return self.games["percept"][which]

    def step(self, which: Indices, actions: ActionCodes, no_op_is_final: bool = False) -> None:
        """Play an action in each of these games. A final NO_OP is repeated until its game ends."""
        step_each(self.games, self.caves, self.tables, which, actions, no_op_is_final)


def compile_steps_ahead() -> None:
    """Have another process compile what `GameBatch.step` calls, which is the same under all rules."""
    games, caves, indices = np.empty(0, GAME), np.empty((0, 0), np.uint8), np.empty(0, np.int64)
    compile_ahead(step_each, games, caves, rule_tables(Rules()), indices, indices, False)


def _lay_out(world: World, game: Record, cave: Array) -> None:
    """Write a world into one of the simulator's games and its empty cave."""
    board = Board.of(world.size)
    game["square"] = board.index_of(world.start)
    game["heading"] = world.heading
    for squares, bit in (world.pits, HAS_PIT), (world.wumpuses, HAS_WUMPUS), (world.golds, HAS_GOLD):
        for square in squares:
            cave[board.index_of(square)] |= bit


def true_states(games: Games, caves: Caves, board: Board) -> dict[str, Array]:
    """Return the games' states as arrays by name, for training and data sets. No agent is given these.

    Each array has an entry for each game. Pits, live wumpuses and golds are flags at [game, y - 1, x - 1].
    """
    grids = caves.reshape(-1, board.height, board.width)
    return {
        "pit": grids & HAS_PIT != 0,
        "wumpus": grids & HAS_WUMPUS != 0,
        "gold": grids & HAS_GOLD != 0,
        "x": games["square"] % board.width + 1,
        "y": games["square"] // board.width + 1,
        "heading": games["heading"].copy(),
        "arrows": games["arrows"].copy(),
        "golds_held": games["golds_held"].copy(),
    }
