"""Many games, played in lockstep."""

from __future__ import annotations

import numpy as np

from wumpus import simulator
from wumpus.board import Board
from wumpus.rules import Rules, board_of, is_classic, pit_law_of
from wumpus.support.jit import Array, Record
from wumpus.terms import RUNNING
from wumpus.world import World


class GameBatch:
    """Game `i` is `Game(worlds[i], rules, slip_seeds[i])`. An array of seeds deals random worlds."""

    def __init__(self, rules: Rules, worlds: list[World] | Array, slip_seeds: Array) -> None:
        self.tables = simulator.rule_tables(rules)
        self.games = np.zeros(len(worlds), simulator.GAME)
        self.pits = np.zeros((len(worlds), board_of(rules).n_squares), np.bool_)
        if isinstance(worlds, list):
            for i, world in enumerate(worlds):
                _lay_out(world, self.games[i], self.pits[i])
        else:
            simulator.deal(
                self.games, self.pits, worlds, pit_law_of(rules), rules.random_start, is_classic(rules)
            )
        self.games["slip_seed"] = slip_seeds
        simulator.begin(self.games, self.pits, self.tables)

    def running(self) -> Array:
        """The indices of the games that have not ended."""
        return np.flatnonzero(self.games["outcome"] == RUNNING)

    def percepts(self, which: Array) -> Array:
        return self.games["percept"][which]

    def step(self, which: Array, actions: Array) -> None:
        simulator.step_each(self.games, self.pits, self.tables, which, actions)


def _lay_out(world: World, game: Record, pits: Array) -> None:
    """Write a world into one of the engine's games and its cleared row of pits."""
    index_of = Board.of(world.size).index_of
    game["square"], game["heading"] = index_of(world.start), world.heading
    game["wumpus"], game["gold"] = index_of(world.wumpus), index_of(world.gold)
    pits[[index_of(pit) for pit in world.pits]] = True
