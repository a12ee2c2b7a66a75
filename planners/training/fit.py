"""Fitted value iteration: play with the value network, regress it on what the play showed, and repeat."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from belief import WumpusBelief
from planners.expectimax.table.leaves import ValueNetwork
from planners.expectimax.table.relaxation.table import Table, load_table
from planners.expectimax.table.search import Settings, TableSearch, new_stack
from planners.expectimax.table.value_network.features import HORIZON, MIRRORED, N_FEATURES, Features, maps_of
from planners.expectimax.table.value_network.network import NETWORK, POINTS_PER_UNIT, WIDTHS
from planners.training.self_play import play
from wumpus import Percept, Rules
from wumpus.jit.kernels import Array
from wumpus.support.parallel import thread_pool
from wumpus.support.progress import Progress
from wumpus.support.random_streams import seed_from

_EXAMPLES_PER_TASK = 6000
_ROUNDS_REMEMBERED = 6
_BATCH = 512
_FIRST_RATE, _LAST_RATE = 2e-3, 5e-5

_ONE_MACRO = Settings(depth=1, merge_threshold=0.015)

# Where games begin, and how often. The rare openings get more than their share.
_OPENINGS = {
    Percept(): 0.72,
    Percept(stench=True): 0.2,
    Percept(breeze=True): 0.06,
    Percept(stench=True, breeze=True): 0.02,
}
_SHORT_GAMES = 0.1  # their share, so that the value network knows lower step limits too


class _Task(NamedTuple):
    """One fp, or a mixture of candidates."""

    table: Table
    openings: list[WumpusBelief]

    @classmethod
    def of(cls, rules: Rules, fps: tuple[float, ...], workers: int, progress: Progress) -> _Task:
        openings = [WumpusBelief(rules.replace(fp=None), fps) for _ in _OPENINGS]
        for belief, percept in zip(openings, _OPENINGS, strict=True):
            belief.observe(percept)
        table = load_table(rules, fps, workers, progress)
        assert table
        return cls(table, openings)

    def examples(self, value_network: ValueNetwork, seed: int) -> tuple[Array, Array]:
        rng, stack, n = np.random.default_rng(seed), new_stack(1, _ONE_MACRO.merge_threshold), 0
        shortfalls = np.empty(_EXAMPLES_PER_TASK + HORIZON, np.float32)
        features = np.empty((len(shortfalls), N_FEATURES), np.float32)
        openings = iter(rng.choice(len(_OPENINGS), 10 * len(shortfalls), p=list(_OPENINGS.values())))
        while n < _EXAMPLES_PER_TASK:
            start = self.openings[next(openings)]
            steps = int(rng.integers(2, HORIZON)) if rng.random() < _SHORT_GAMES else HORIZON
            game = start.model, start.arrays().given_heading().components, steps, seed_from(rng)
            search = TableSearch(self.table, value_network, _ONE_MACRO, stack)
            n += play(search, *game, features[n:], shortfalls[n:])
        mirrored = rng.random(n) < 0.5
        features[:n][mirrored] = features[:n][mirrored][:, MIRRORED]
        return features[:n], shortfalls[:n] / POINTS_PER_UNIT


def fit(
    rules: Rules,
    fp_settings: Sequence[tuple[float, ...]],
    rounds: int,
    seed: int,
    workers: int,
    progress: Progress,
) -> Array:
    """A network fitted on these fps, or mixtures of them. One that is listed twice gets twice the play."""
    rng = np.random.default_rng(seed)
    tasks = {fps: _Task.of(rules, fps, workers, progress) for fps in dict.fromkeys(fp_settings)}
    learner = _Learner(rng)
    maps = maps_of(tasks[fp_settings[0]].table.states)
    examples: list[tuple[Array, Array]] = []
    with thread_pool(workers) as pool:
        for done in range(rounds):
            progress("Fitting the value network", done, rounds)
            value_network = ValueNetwork(learner.network.copy(), maps, 0.0, 0.0)
            playing = [pool.submit(tasks[fps].examples, value_network, seed_from(rng)) for fps in fp_settings]
            if examples:
                features, targets = map(np.concatenate, zip(*examples, strict=True))
                rate = _LAST_RATE + (_FIRST_RATE - _LAST_RATE) * (1 - done / rounds) ** 2
                for batch in np.array_split(rng.permutation(len(targets)), len(targets) // _BATCH):
                    learner.step(features[batch], targets[batch], rate)
            examples += [each.result() for each in playing]
            del examples[: -_ROUNDS_REMEMBERED * len(fp_settings)]
    return learner.network


class _Learner:
    """Least squares by Adam (Kingma and Ba, 2015). A library for it would outweigh the project."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.network, self._gradient = np.zeros(1, NETWORK), np.zeros(1, NETWORK)
        for layer, (n_in, n_out) in zip(_layers(self.network), pairwise(WIDTHS), strict=True):
            layer[:-1] = rng.normal(0, np.sqrt(1 / n_in), (n_in, n_out))
        self._mean, self._square = np.zeros((2, NETWORK.itemsize // 4), np.float32)
        self._steps = 0

    def step(self, features: Features, targets: Array, rate: float) -> None:
        layers, inputs = _layers(self.network), [features]
        for layer in layers[:-1]:
            inputs.append(np.maximum(inputs[-1] @ layer[:-1] + layer[-1], 0))
        error = (inputs[-1] @ layers[-1][:-1] + layers[-1][-1] - targets[:, None]) / len(targets)
        for layer, gradient, below in reversed(
            list(zip(layers, _layers(self._gradient), inputs, strict=True))
        ):
            gradient[:-1], gradient[-1] = below.T @ error, error.sum(axis=0)
            if below is not features:
                error = error @ layer[:-1].T * (below > 0)

        weights, gradient = self.network.view(np.float32), self._gradient.view(np.float32)
        self._steps += 1
        self._mean += 0.1 * (gradient + 1e-12 - self._mean)  # the small terms keep slow denormals away
        self._square += 0.001 * (gradient**2 + 1e-20 - self._square)
        weights -= rate * self._mean / (np.sqrt(self._square / (1 - 0.999**self._steps)) + 1e-7)


def _layers(network: Array) -> list[Array]:
    return [network[name][0] for name in NETWORK.names or ()]
