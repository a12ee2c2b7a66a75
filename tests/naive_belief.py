"""Bayes' rule over a list of naive games, under any rules."""

from collections import defaultdict, namedtuple
from contextlib import suppress
from itertools import product

import numpy as np

from tests.naive_game import NaiveGame, world_chances
from tests.oracle import bits
from wumpus import Heading, Rules

Layout = namedtuple("Layout", "size pits wumpuses golds start heading")


class NaiveBelief:
    """Each entry is a world, a game played in it so far, and its probability."""

    def __init__(self, rules):
        self.rules, self.entries = rules, []
        boards = possible_boards(rules)
        self.shape = max(board.height for board in boards), max(board.width for board in boards)
        for board, weight in boards.items():
            known = rules.replace(size=board.size)
            poses = [(rules.start, Heading[rules.heading.upper()])]
            poses = list(product(board.squares, Heading)) if rules.random_start else poses
            for start, heading in poses:
                for (pits, wumpuses, golds), chance in world_chances(known, start).items():
                    world = Layout(board.size, pits, wumpuses, golds, start, heading)
                    share = weight / sum(boards.values()) / len(poses)
                    self.entries.append((world, NaiveGame(world, known), chance * share))

    def after(self, action):
        """{percept, or None for an ending: entries}. A timeout is no evidence."""
        branches = defaultdict(list)
        for world, before, weight in self.entries:
            for game, chance in before.outcomes(action):
                reports = game.reports() if game.outcome in (None, "timeout") else {None: 1}
                for percept, p in reports.items():
                    branches[percept].append((world, game, weight * chance * p))
        return branches

    def expected_reward(self, action):
        return sum(
            weight * chance * (game.score - before.score)
            for _, before, weight in self.entries
            for game, chance in before.outcomes(action)
        )

    def observe(self, percept):
        likely = [
            (world, game, weight * game.reports().get(percept, 0)) for world, game, weight in self.entries
        ]
        self._keep([entry for entry in likely if entry[2]])

    def update(self, action, percept):
        entries = self.after(action)[percept]
        self._keep([entry for entry in entries if not entry[1].outcome] or entries)

    def _keep(self, entries):
        games, weights, total = {}, defaultdict(float), mass(entries)
        for world, game, weight in entries:
            key = world, game.square, *map(frozenset, (game.live, game.dead, game.golds)), game.score
            games[key] = game
            weights[key] += weight / total
        self.entries = [(key[0], games[key], weight) for key, weight in weights.items()]

    def grids(self):
        grids = {name: np.zeros(self.shape) for name in ("pit", "wumpus", "gold", "agent")}
        grids["safe"] = np.ones(self.shape)
        for _, game, weight in self.entries:
            for grid, squares in zip(grids.values(), (game.pits, game.live, game.golds, [game.square])):  # noqa: B905
                for x, y in squares:
                    grid[y - 1, x - 1] += weight
            for x, y in game.pits | game.live:
                grids["safe"][y - 1, x - 1] -= weight
        return grids

    def size_posterior(self):
        return totals((world.size, weight) for world, _, weight in self.entries)

    def entropy(self):
        return entropy(self.entries)

    def information_gain(self, action):
        return self.entropy() - sum(mass(branch) * entropy(branch) for branch in self.after(action).values())


def possible_boards(rules):
    """{board: weight}. A hidden size may be any of the `sizes` on which the rules can be played."""
    if not rules.hide_size:
        return rules.boards
    boards = {}
    for board, weight in Rules(size=None, pits=0, sizes=rules.sizes).boards.items():
        with suppress(ValueError):
            rules.replace(size=board.size)
            boards[board] = weight
    return boards


def mass(entries):
    return sum(weight for _, _, weight in entries)


def totals(pairs):
    sums = defaultdict(float)
    for key, weight in pairs:
        sums[key] += weight
    return sums


def entropy(entries):
    weights = np.array([*totals((world, weight) for world, _, weight in entries).values()])
    return bits(weights / weights.sum())
