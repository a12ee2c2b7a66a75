"""Time `WumpusBelief.update` against a vectorised numpy filter over all worlds and squares.

Both follow the same games of uba, and must end with the same probabilities of pits.
"""

from __future__ import annotations

import time
from itertools import combinations, product

import numpy as np

from belief import WumpusBelief
from experiments import trial_game
from planners import make_agent
from wumpus import Action, Heading, Percept, Rules
from wumpus.board import WALL, Board
from wumpus.dynamics import adjacency

N_GAMES = 200

History = list[tuple[Action, Percept]]

ADJACENT = adjacency(Board(4, 4))
SQUARES = np.arange(16)
BESIDE = (ADJACENT[:, :, None] == SQUARES).any(axis=1)
PIT_A, PIT_B, WUMPUS, GOLD = np.array(
    [(*pits, *rest) for pits, *rest in product(combinations(range(1, 16), 2), range(1, 16), range(16))]
).T

# All [square, world], and worked out beforehand so that the filter is not timed on them.
IN_PIT = (SQUARES[:, None] == PIT_A) | (SQUARES[:, None] == PIT_B)
EATEN = SQUARES[:, None] == WUMPUS
GLITTER = SQUARES[:, None] == GOLD
BREEZE = np.ascontiguousarray(BESIDE[:, PIT_A] | BESIDE[:, PIT_B])
STENCH = np.ascontiguousarray(BESIDE[:, WUMPUS])
IN_LINE = np.zeros((4, 16, len(WUMPUS)), bool)
for way, origin in np.ndindex(4, 16):
    beyond = ADJACENT[origin, way]
    while beyond != WALL:
        IN_LINE[way, origin] |= EATEN[beyond]
        beyond = ADJACENT[beyond, way]


class DenseFilter:
    """The joint table of [square, world]. A turn or a wait costs it nothing."""

    def __init__(self, rules: Rules) -> None:
        self.fp = rules.fp
        self.heading = int(Heading.EAST)
        self.alive = True
        self.joint = np.zeros(EATEN.shape)
        self.joint[0] = 1

    def observe(self, percept: Percept) -> None:
        fits = (percept.breeze == BREEZE) & (percept.glitter == GLITTER) & ~IN_PIT
        if self.alive:
            fits &= (percept.stench == STENCH) & ~EATEN
        self.joint *= fits
        self.joint /= self.joint.sum()

    def update(self, action: Action, percept: Percept) -> None:
        if action in (Action.TURN_LEFT, Action.TURN_RIGHT):
            self.heading = (self.heading + (1 if action == Action.TURN_RIGHT else -1)) % 4
        elif action == Action.SHOOT:
            self.joint *= IN_LINE[self.heading] == percept.scream
            self.alive = not percept.scream
            self.observe(percept)
        elif action == Action.GO_FORWARD:
            moves = np.zeros((16, 16))
            for turn, chance in (0, self.fp), (-1, (1 - self.fp) / 2), (1, (1 - self.fp) / 2):
                targets = ADJACENT[:, (self.heading + turn) % 4]
                origins = SQUARES[(targets == WALL) == percept.bump]
                moves[origins if percept.bump else targets[origins], origins] += chance
            self.joint = moves @ self.joint
            self.observe(percept)


def record_games(rules: Rules) -> list[tuple[Percept, History]]:
    """Return the first percept and the history of each game, until it ends or the agent gives up."""
    agent = make_agent("uba", rules)
    games = []
    for trial in range(N_GAMES):
        game = trial_game(rules, 0, trial)
        history: History = []
        games.append((game.percept, history))
        agent.reset()
        while (action := agent.process(game.percept)) != Action.NO_OP:
            percept = game.step(action)
            if game.outcome:
                break
            history.append((action, percept))
    return games


def time_updates(belief: WumpusBelief | DenseFilter, first: Percept, history: History) -> float:
    """Take a filter through one game, and return the seconds that its updates took."""
    belief.observe(first)
    began = time.perf_counter()
    for action, percept in history:
        belief.update(action, percept)
    return time.perf_counter() - began


def main() -> None:
    for fp in 1, 0.8, 1 / 3:
        rules = Rules(fp=fp)
        games = record_games(rules)
        ours = [WumpusBelief(rules) for _ in games]
        seconds = sum(time_updates(belief, *game) for belief, game in zip(ours, games, strict=True))
        dense_seconds = 0.0
        for belief, game in zip(ours, games, strict=True):
            dense = DenseFilter(rules)
            dense_seconds += time_updates(dense, *game)
            np.testing.assert_allclose(
                belief.grid("pit").ravel(), IN_PIT @ dense.joint.sum(axis=0), atol=1e-9
            )
        n = sum(len(history) for _, history in games)
        print(
            f"fp {fp:.4g}: {n:,} updates, {seconds / n * 1e6:.1f} us each against numpy's "
            f"{dense_seconds / n * 1e6:.0f} us: {dense_seconds / seconds:.0f} times as fast"
        )


if __name__ == "__main__":
    main()
