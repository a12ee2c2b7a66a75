"""A second, naive statement of the rules. It shares no logic with the packages, so it can judge them."""

from collections import defaultdict
from functools import cache
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from wumpus import Action, Percept

STRIDES = [(0, 1), (1, 0), (0, -1), (-1, 0)]  # north, east, south, west
EAST = 1


class States(NamedTuple):
    """One row for each world and each place that the agent may have reached in it."""

    world: np.ndarray
    candidate: np.ndarray
    x: np.ndarray
    y: np.ndarray
    heading: np.ndarray
    alive: np.ndarray
    weight: np.ndarray

    def where(self, keep):
        return States(*(column[keep] for column in self))


@cache
def all_worlds(width, height, n_pits, random_start):
    """Arrays of pits [world, pit, xy], wumpus, gold and start [world, xy], and heading [world]."""
    squares = list(product(range(1, width + 1), range(1, height + 1)))
    starts = product(squares, range(4)) if random_start else [((1, 1), EAST)]
    worlds = []
    for start, heading in starts:
        others = [square for square in squares if square != start]
        worlds += product(combinations(others, n_pits), others, squares, [start], [heading])
    pits, *rest = (np.array(column, int) for column in zip(*worlds, strict=True))
    return pits.reshape(len(worlds), n_pits, 2), *rest


class NaiveFilter:
    """Bayes' rule over a list of every world."""

    def __init__(self, rules, fps=None):
        self.rules, self.fps, self.has_arrow = rules, np.array(fps or [rules.fp]), True
        worlds = all_worlds(rules.width, rules.height, rules.pits, rules.random_start)
        self.pits, self.wumpus, self.gold, start, heading = worlds
        world, candidate = np.divmod(np.arange(len(start) * len(self.fps)), len(self.fps))
        alive, weight = np.ones(len(world), bool), np.full(len(world), 1 / len(world))
        self.states = States(world, candidate, *start[world].T, heading[world], alive, weight)

    def _distances(self, states, x, y):
        """From (x, y) to each pit, to the wumpus and to the gold."""
        here = np.stack(np.broadcast_arrays(x, y, states.x)[:2], axis=1)
        return (
            abs(self.pits[states.world] - here[:, None]).sum(axis=2),
            abs(self.wumpus[states.world] - here).sum(axis=1),
            abs(self.gold[states.world] - here).sum(axis=1),
        )

    def _after(self, action):
        """The states in which the game goes on, and the percept in each as a row of five flags."""
        s = self.states
        bump = scream = np.zeros(len(s.x), bool)
        if action == Action.GO_FORWARD:
            fp, n = self.fps[s.candidate], len(s.x)
            s = s.where(np.tile(np.arange(n), 3))
            dx, dy = np.array(STRIDES)[(s.heading + np.repeat([0, -1, 1], n)) % 4].T
            x, y = np.clip(s.x + dx, 1, self.rules.width), np.clip(s.y + dy, 1, self.rules.height)
            bump, scream = (x == s.x) & (y == s.y), np.zeros(3 * n, bool)
            s = s._replace(x=x, y=y, weight=s.weight * np.concatenate([fp, (1 - fp) / 2, (1 - fp) / 2]))
        elif action in (Action.TURN_LEFT, Action.TURN_RIGHT):
            s = s._replace(heading=(s.heading + (1 if action == Action.TURN_RIGHT else -1)) % 4)
        elif action == Action.SHOOT and self.has_arrow:
            towards = np.sign(self.wumpus[s.world] - np.stack([s.x, s.y], axis=1))
            scream = (towards == np.array(STRIDES)[s.heading]).all(axis=1)
            s = s._replace(alive=~scream)
        to_pits, to_wumpus, to_gold = self._distances(s, s.x, s.y)
        over = (to_pits == 0).any(axis=1) | (s.alive & (to_wumpus == 0))
        if action == Action.GRAB:
            over |= to_gold == 0
        senses = [s.alive & (to_wumpus == 1), (to_pits == 1).any(axis=1), to_gold == 0, bump, scream]
        keep = ~over & (s.weight > 0)
        return s.where(keep), np.stack(senses, axis=1)[keep]

    def observe(self, percept):
        self.update(Action.NO_OP, percept)

    def update(self, action, percept):
        s, percepts = self._after(action)
        s = s.where((percepts == percept).all(axis=1))
        keys = np.ravel_multi_index(s[:5], [column.max() + 1 for column in s[:5]])
        _, firsts, group = np.unique(keys, return_index=True, return_inverse=True)
        self.states = s.where(firsts)._replace(weight=np.bincount(group, s.weight) / s.weight.sum())
        self.has_arrow &= action != Action.SHOOT

    def percept_probabilities(self, action):
        s, percepts = self._after(action)
        totals = np.bincount(percepts @ [16, 8, 4, 2, 1], s.weight, 32)
        every = product([False, True], repeat=5)
        return {Percept(*senses): p for senses, p in zip(every, totals, strict=True) if p > 0}

    def grids(self):
        s = self.states
        shape = (self.rules.height, self.rules.width)
        grids = {name: np.zeros(shape) for name in ("pit", "wumpus", "gold", "agent", "safe")}
        for row, column in np.ndindex(shape):
            to_pits, to_wumpus, to_gold = self._distances(s, column + 1, row + 1)
            pit, wumpus = (to_pits == 0).any(axis=1), s.alive & (to_wumpus == 0)
            agent = (s.x == column + 1) & (s.y == row + 1)
            for grid, truth in zip(
                grids.values(), (pit, wumpus, to_gold == 0, agent, ~pit & ~wumpus), strict=True
            ):
                grid[row, column] = s.weight[truth].sum()
        return grids

    def entropy(self):
        chances = np.bincount(self.states.world, self.states.weight)
        return -(chances[chances > 0] * np.log2(chances[chances > 0])).sum()

    def fp_posterior(self):
        return np.bincount(self.states.candidate, self.states.weight, len(self.fps))

    def possibilities(self):
        """For BruteForce: {(world, square): probability}."""
        s = self.states
        return {
            (
                (frozenset(map(tuple, self.pits[w].tolist())), tuple(self.wumpus[w]), tuple(self.gold[w])),
                (int(x), int(y)),
            ): weight
            for w, x, y, weight in zip(s.world, s.x, s.y, s.weight, strict=True)
        }


class BruteForce:
    """The best expected score, by trying every action on explicit sets of worlds. For tiny games only.

    With `told`, the agent learns its square after each move. Without slip that changes nothing.
    """

    def __init__(self, rules, told=False):
        self.rules, self.told = rules, told
        self.value = cache(self._value)

    def action_values(self, naive, steps):
        belief = frozenset(naive.possibilities().items())
        situation = int(naive.states.heading[0]), naive.has_arrow, bool(naive.states.alive[0]), steps
        return {action: self._action_value(belief, *situation, action) for action in self.rules.actions}

    def _value(self, *situation):
        return max(self._action_value(*situation, action) for action in self.rules.actions)

    def _action_value(self, belief, heading, arrow, alive, steps, action):
        total, branches = 0.0, defaultdict(lambda: defaultdict(float))
        for (world, square), weight in belief:
            for chance, reward, after in self._outcomes(world, square, heading, arrow, alive, action):
                total += weight * chance * reward
                if after and chance and steps > 1:
                    square_after, alive_after, seen = after
                    branches[alive_after, seen][world, square_after] += weight * chance
        heading = (heading + (action == Action.TURN_RIGHT) - (action == Action.TURN_LEFT)) % 4
        for (alive_after, _), weights in branches.items():
            mass = sum(weights.values())
            child = frozenset((state, round(weight / mass, 12)) for state, weight in weights.items())
            total += mass * self.value(
                child, heading, arrow and action != Action.SHOOT, alive_after, steps - 1
            )
        return total

    def _outcomes(self, world, square, heading, arrow, alive, action):
        """(chance, reward, None if the game ends or else (square, wumpus alive, what the agent sees))."""
        pits, wumpus, gold = world

        def going_on(place, alive, bump=False):
            around = {(place[0] + dx, place[1] + dy) for dx, dy in STRIDES}
            seen = alive and wumpus in around, bool(pits & around), place == gold, bump, self.told and place
            return place, alive, seen

        if action == Action.GO_FORWARD:
            fp = self.rules.fp
            for turn, chance in (0, fp), (-1, (1 - fp) / 2), (1, (1 - fp) / 2):
                dx, dy = STRIDES[(heading + turn) % 4]
                x, y = square[0] + dx, square[1] + dy
                if not (1 <= x <= self.rules.width and 1 <= y <= self.rules.height):
                    yield chance, -1, going_on(square, alive, bump=True)
                elif (x, y) in pits or (alive and (x, y) == wumpus):
                    yield chance, -1000, None
                else:
                    yield chance, -1, going_on((x, y), alive)
        elif action == Action.GRAB and square == gold:
            yield 1, 1000, None
        elif action == Action.SHOOT and arrow:
            dx, dy = STRIDES[heading]
            hit = wumpus in [(square[0] + n * dx, square[1] + n * dy) for n in range(1, 9)]
            yield 1, -10, going_on(square, not hit)
        else:
            yield 1, 0 if action == Action.NO_OP else -1, going_on(square, alive)
