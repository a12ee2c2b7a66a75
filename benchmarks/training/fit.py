"""Fitted value iteration: play with the value network, regress it on what the play showed, and repeat.

The network predicts a belief's shortfall, which is how far its value lies below its relaxed value. In each
round, threads play with a copy of the network while this thread fits it to the last few rounds' examples.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from belief import WumpusBelief
from benchmarks.training.self_play import play_game
from planners.expectimax.table.leaves import ValueNetwork
from planners.expectimax.table.relaxation.table import load_table
from planners.expectimax.table.search import Settings, TableSearch, new_stack
from planners.expectimax.table.value_network.features import HORIZON, MIRRORED, N_FEATURES, Features, maps_of
from planners.expectimax.table.value_network.network import NETWORK, POINTS_PER_UNIT, WIDTHS
from wumpus import Percept, Rules
from wumpus.jit.kernels import Array
from wumpus.support.progress import Progress
from wumpus.support.random_streams import seed_from
from wumpus.support.runtime import thread_pool

_EXAMPLES_PER_TASK = 6000
_ROUNDS_REMEMBERED = 6
_BATCH = 512
_FIRST_RATE = 2e-3
_LAST_RATE = 5e-5

_ONE_MACRO = Settings(depth=1, merge_threshold=0.015)

# Where games begin, and how often. The rare openings get more than their share.
_OPENINGS = {
    Percept(): 0.72,
    Percept(stench=True): 0.2,
    Percept(breeze=True): 0.06,
    Percept(stench=True, breeze=True): 0.02,
}
_SHORT_GAMES = 0.1  # their share, so that the value network knows lower step limits too

Examples = tuple[Features, Array]  # a row of features for each belief, and its shortfall


def fit(
    rules: Rules,
    fp_settings: Sequence[tuple[float, ...]],
    rounds: int,
    seed: int,
    workers: int,
    progress: Progress,
) -> Array:
    """Return a network fitted on these fps, or mixtures of them. One listed twice gets twice the play."""
    rng = np.random.default_rng(seed)
    players = {fps: _Player(rules, fps, workers, progress) for fps in dict.fromkeys(fp_settings)}
    learner = _Learner(rng)
    maps = maps_of(players[fp_settings[0]].table.states)
    remembered: list[Examples] = []
    with thread_pool(workers) as pool:
        for done in range(rounds):
            progress("Fitting the value network", done, rounds)
            value_network = ValueNetwork(learner.network.copy(), maps, 0.0, 0.0)
            tasks = [pool.submit(players[fps].examples, value_network, seed_from(rng)) for fps in fp_settings]
            if remembered:
                features, targets = map(np.concatenate, zip(*remembered, strict=True))
                rate = _LAST_RATE + (_FIRST_RATE - _LAST_RATE) * (1 - done / rounds) ** 2
                for batch in np.array_split(rng.permutation(len(targets)), len(targets) // _BATCH):
                    learner.step(features[batch], targets[batch], rate)
            remembered += [task.result() for task in tasks]
            del remembered[: -_ROUNDS_REMEMBERED * len(fp_settings)]
    return learner.network


class _Player:
    """Makes examples at one fp, or at a mixture of candidates."""

    def __init__(self, rules: Rules, fps: tuple[float, ...], workers: int, progress: Progress) -> None:
        table = load_table(rules, fps, workers, progress)
        if table is None:
            raise ValueError(f"a value network corrects a table, and there is none for {rules}")
        self.table = table
        self._openings = []
        for percept in _OPENINGS:
            belief = WumpusBelief(rules.replace(fp=None), fps)
            belief.observe(percept)
            self._openings.append(belief)

    def examples(self, value_network: ValueNetwork, seed: int) -> Examples:
        """Play games with this network until they have given enough examples, and mirror half of those."""
        rng = np.random.default_rng(seed)
        search = TableSearch(self.table, value_network, _ONE_MACRO, new_stack(1, _ONE_MACRO.merge_threshold))
        room = _EXAMPLES_PER_TASK + HORIZON  # for the last game to end
        features = np.empty((room, N_FEATURES), np.float32)
        shortfalls = np.empty(room, np.float32)
        openings = iter(rng.choice(len(_OPENINGS), 10 * room, p=list(_OPENINGS.values())))
        n = 0
        while n < _EXAMPLES_PER_TASK:
            opening = self._openings[next(openings)]
            start = opening.arrays().given_heading().components
            steps = int(rng.integers(2, HORIZON)) if rng.random() < _SHORT_GAMES else HORIZON
            n += play_game(search, opening.model, start, steps, seed_from(rng), features[n:], shortfalls[n:])

        features = features[:n]
        is_mirrored = rng.random(n) < 0.5
        features[is_mirrored] = features[is_mirrored][:, MIRRORED]
        return features, shortfalls[:n] / POINTS_PER_UNIT


class _Learner:
    """Least squares by Adam (Kingma and Ba, 2015). A library for it would outweigh the project."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.network = np.zeros(1, NETWORK)
        for layer, (n_in, n_out) in zip(_layers(self.network), pairwise(WIDTHS), strict=True):
            layer[:-1] = rng.normal(0, np.sqrt(1 / n_in), (n_in, n_out))
        self._gradient = np.zeros(1, NETWORK)
        # Adam's moving averages of the gradient and of its square.
        self._mean = np.zeros_like(self.network.view(np.float32))
        self._square = np.zeros_like(self._mean)
        self._n_steps = 0

    def step(self, features: Features, targets: Array, rate: float) -> None:
        """Move the weights one step down the squared error on a batch of examples."""
        self._backpropagate(features, targets)
        weights = self.network.view(np.float32)
        gradient = self._gradient.view(np.float32)
        self._n_steps += 1
        self._mean += 0.1 * (gradient + 1e-12 - self._mean)  # the small terms keep slow denormals away
        self._square += 0.001 * (gradient**2 + 1e-20 - self._square)
        weights -= rate * self._mean / (np.sqrt(self._square / (1 - 0.999**self._n_steps)) + 1e-7)

    def _backpropagate(self, features: Features, targets: Array) -> None:
        """Fill in the gradient of half the mean squared error. The hidden layers are ReLUs."""
        layers = _layers(self.network)
        gradients = _layers(self._gradient)
        inputs = [features]  # of each layer
        for layer in layers[:-1]:
            inputs.append(np.maximum(inputs[-1] @ layer[:-1] + layer[-1], 0))
        predictions = inputs[-1] @ layers[-1][:-1] + layers[-1][-1]

        error = (predictions - targets[:, None]) / len(targets)
        for i in reversed(range(len(layers))):
            gradients[i][:-1] = inputs[i].T @ error
            gradients[i][-1] = error.sum(axis=0)
            if i > 0:
                error = error @ layers[i][:-1].T * (inputs[i] > 0)


def _layers(network: Array) -> list[Array]:
    """Return a view of each layer: a row of weights for each input, and then a row of biases."""
    return [network[name][0] for name in network.dtype.names]
