"""A second, naive statement of the rules. It shares no logic with the packages, so it can judge them."""

from collections import defaultdict
from functools import cache
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from wumpus import Action, Percept

STRIDES = [(0, 1), (1, 0), (0, -1), (-1, 0)]  # north, east, south, west
EAST = 1
FAR = (-9, -9)  # where carried gold is, and the pits that a layout does not have


class States(NamedTuple):
    """One row for each world and each place that the agent may have reached in it."""

    world: np.ndarray
    candidate: np.ndarray
    x: np.ndarray
    y: np.ndarray
    heading: np.ndarray
    alive: np.ndarray
    gold_x: np.ndarray
    gold_y: np.ndarray
    weight: np.ndarray

    def where(self, keep):
        return States(*(column[keep] for column in self))


@cache
def all_worlds(width, height, n_pits, random_start, pit_probability=None, classic=False):
    """Arrays of pits [world, pit, xy], wumpus, gold and start [world, xy], heading and chance [world]."""
    squares = list(product(range(1, width + 1), range(1, height + 1)))
    starts = product(squares, range(4)) if random_start else [((1, 1), EAST)]
    counts = range(len(squares)) if n_pits is None else [n_pits]
    worlds = []
    for (start, heading), n in product(starts, counts):
        others = [square for square in squares if square != start]
        chance = 1 if n_pits is not None else pit_probability**n * (1 - pit_probability) ** (len(others) - n)
        layouts = [pits + (FAR,) * (counts[-1] - n) for pits in combinations(others, n) if chance]
        worlds += product(layouts, others, others if classic else squares, [start], [heading], [chance])
    pits, *rest, chances = map(np.array, zip(*worlds, strict=True))
    return pits.astype(int).reshape(len(worlds), counts[-1], 2), *rest, chances / chances.sum()


def bits(chances):
    return -(chances[chances > 1e-15] * np.log2(chances[chances > 1e-15])).sum()


class NaiveFilter:
    """Bayes' rule over a list of every world."""

    def __init__(self, rules, fps=None):
        self.rules, self.fps, self.has_arrow = rules, np.array(fps or [rules.fp]), True
        self.classic = rules.game == "classic"
        worlds = all_worlds(
            rules.width, rules.height, rules.pits, rules.random_start, rules.pit_probability, self.classic
        )
        self.pits, self.wumpus, self.gold, self.start, heading, chances = worlds
        world, candidate = np.divmod(np.arange(len(chances) * len(self.fps)), len(self.fps))
        alive, weight = np.ones(len(world), bool), chances[world] / len(self.fps)
        self.states = States(
            world, candidate, *self.start[world].T, heading[world], alive, *self.gold[world].T, weight
        )

    def _distances(self, states, x, y):
        """From (x, y) to each pit, to the wumpus and to the gold."""
        here = np.stack(np.broadcast_arrays(x, y, states.x)[:2], axis=1)
        return (
            abs(self.pits[states.world] - here[:, None]).sum(axis=2),
            abs(self.wumpus[states.world] - here).sum(axis=1),
            abs(states.gold_x - x) + abs(states.gold_y - y),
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
        elif action == Action.GRAB and self.classic:
            taken = (s.gold_x == s.x) & (s.gold_y == s.y)
            s = s._replace(gold_x=np.where(taken, FAR[0], s.gold_x), gold_y=np.where(taken, FAR[1], s.gold_y))
        elif action == Action.RELEASE:
            held = s.gold_x == FAR[0]
            s = s._replace(gold_x=np.where(held, s.x, s.gold_x), gold_y=np.where(held, s.y, s.gold_y))
        to_pits, to_wumpus, to_gold = self._distances(s, s.x, s.y)
        over = (to_pits == 0).any(axis=1) | (s.alive & (to_wumpus == 0))
        if action == Action.GRAB:
            over |= to_gold == 0
        if action == Action.CLIMB:
            over |= (self.start[s.world] == np.stack([s.x, s.y], axis=1)).all(axis=1)
        stench = to_wumpus <= 1 if self.classic else s.alive & (to_wumpus == 1)
        senses = [stench, (to_pits == 1).any(axis=1), to_gold == 0, bump, scream]
        keep = ~over & (s.weight > 0)
        return s.where(keep), np.stack(senses, axis=1)[keep]

    def observe(self, percept):
        self.update(Action.NO_OP, percept)

    def update(self, action, percept):
        s, percepts = self._after(action)
        s = s.where((percepts == percept).all(axis=1))
        columns = [*s[:5], s.gold_x.clip(0), s.gold_y.clip(0)]
        keys = np.ravel_multi_index(columns, [column.max() + 1 for column in columns])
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
        return bits(np.bincount(self.states.world, self.states.weight))

    def information_gain(self, action):
        """The entropy now, less its mean over the outcomes: each percept, and the end of the game."""
        s, percepts = self._after(action)
        codes, n = percepts @ [16, 8, 4, 2, 1], len(self.wumpus)
        outcomes = [np.bincount(s.world[codes == code], s.weight[codes == code], n) for code in set(codes)]
        outcomes.append(np.bincount(self.states.world, self.states.weight, n) - sum(outcomes))
        return self.entropy() - sum(
            weights.sum() * bits(weights / weights.sum()) for weights in outcomes if weights.sum() > 1e-12
        )

    def fp_posterior(self):
        return np.bincount(self.states.candidate, self.states.weight, len(self.fps))

    def possibilities(self):
        """For BruteForce: {(world, square): probability}."""
        s = self.states
        return {
            (
                (
                    frozenset(map(tuple, self.pits[w].tolist())) - {FAR},
                    tuple(self.wumpus[w].tolist()),
                    tuple(self.gold[w].tolist()),
                ),
                (int(x), int(y)),
            ): weight
            for w, x, y, weight in zip(s.world, s.x, s.y, s.weight, strict=True)
        }


class BruteForce:
    """The best expected score, by trying every action on explicit sets of worlds. For tiny standard games.

    With `told`, the agent learns its square after each move. Without slip that changes nothing.
    """

    def __init__(self, rules, told=False):
        self.rules, self.told = rules, told
        self.value = cache(self._value)
        self.outcomes = cache(lambda *case: list(self._outcomes(*case)))

    def action_values(self, naive, steps):
        belief = frozenset(naive.possibilities().items())
        situation = int(naive.states.heading[0]), naive.has_arrow, bool(naive.states.alive[0]), steps
        return {action: self._action_value(belief, *situation, action) for action in self.rules.actions}

    def _value(self, *situation):
        return max(self._action_value(*situation, action) for action in self.rules.actions)

    def _action_value(self, belief, heading, arrow, alive, steps, action):
        total, branches = 0.0, defaultdict(lambda: defaultdict(float))
        for (world, square), weight in belief:
            for chance, reward, after in self.outcomes(world, square, heading, arrow, alive, action):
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
