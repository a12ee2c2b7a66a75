"""The simulator's games as arrays, for training and for data sets. No agent is ever given these."""

from __future__ import annotations

from wumpus.board import Board
from wumpus.dynamics import HAS_GOLD, HAS_PIT, HAS_WUMPUS
from wumpus.jit.kernels import Array
from wumpus.simulator import Caves, Games

_THINGS = {"pit": HAS_PIT, "wumpus": HAS_WUMPUS, "gold": HAS_GOLD}


def true_states(games: Games, caves: Caves, board: Board) -> dict[str, Array]:
    """An entry for each game. The pits, live wumpuses and lying golds are flags at [game, y - 1, x - 1]."""
    grids = caves.reshape(-1, board.height, board.width)
    return {
        **{name: grids & bit != 0 for name, bit in _THINGS.items()},
        "x": games["square"] % board.width + 1,
        "y": games["square"] // board.width + 1,
        **{name: games[name].copy() for name in ("heading", "arrows", "golds_held")},
    }
