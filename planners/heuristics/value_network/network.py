"""The value network's weights, and the kernel that runs them: two hidden layers of rectified units."""

from __future__ import annotations

import json
from functools import cache
from pathlib import Path

import numpy as np

from planners.heuristics.value_network.features import N_FEATURES
from wumpus import Rules
from wumpus.rules import varies_only
from wumpus.support.files import atomic_write
from wumpus.support.jit import Array, Record, inlined_kernel, kernel

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
FORMAT_VERSION = 1

POINTS_PER_UNIT = 100.0  # of the output

WIDTHS = (N_FEATURES, 128, 32, 1)

# Records, since the compiler then knows the length of every loop. A layer's last row is its bias.
NETWORK = np.dtype(
    [(name, np.float32, (WIDTHS[i] + 1, WIDTHS[i + 1])) for i, name in enumerate(("first", "second", "last"))]
)
ACTIVITY = np.dtype(
    [(name, np.float32, (WIDTHS[i],)) for i, name in enumerate(("features", "first", "second", "last"))]
)

Weights = Record  # of NETWORK
Activity = Record  # of ACTIVITY

NO_NETWORK = np.zeros(0, NETWORK)


def supports(rules: Rules) -> bool:
    """It is fitted on the standard board alone."""
    return varies_only(rules, ("fp", "max_steps"))


@kernel
def shortfall(network: Weights, activity: Activity) -> float:
    """By how many points the belief with `activity.features` falls short of its relaxed value."""
    _apply(network.first, activity.features, activity.first)
    _rectify(activity.first)
    _apply(network.second, activity.first, activity.second)
    _rectify(activity.second)
    _apply(network.last, activity.second, activity.last)
    return POINTS_PER_UNIT * activity.last[0]


@inlined_kernel
def _apply(weights: Array, inputs: Array, outputs: Array) -> None:
    for j in range(len(outputs)):
        outputs[j] = weights[len(inputs), j]
    for i in range(0, len(inputs), 4):  # four at a time spares loading and storing the outputs
        a, b, c, d = inputs[i], inputs[i + 1], inputs[i + 2], inputs[i + 3]
        for j in range(len(outputs)):
            outputs[j] += (a * weights[i, j] + b * weights[i + 1, j]) + (
                c * weights[i + 2, j] + d * weights[i + 3, j]
            )


@inlined_kernel
def _rectify(units: Array) -> None:
    for j in range(len(units)):
        units[j] = max(units[j], np.float32(0))


@cache
def read_network(path: Path = WEIGHTS_FILE) -> Array:
    stored = json.loads(path.read_text(encoding="utf-8"))
    if stored.get("format_version") != FORMAT_VERSION:
        raise ValueError(f"{path} holds no weights of format {FORMAT_VERSION}; run make fit")
    return np.array([tuple(stored[name] for name in NETWORK.names or ())], NETWORK)


def write_network(network: Array, path: Path) -> None:
    layers = [
        f'"{name}": [\n' + ",\n".join(map(_row_text, network[name][0])) + "\n]"
        for name in NETWORK.names or ()
    ]
    with atomic_write(path) as file:
        file.write((f'{{"format_version": {FORMAT_VERSION},\n' + ",\n".join(layers) + "}\n").encode())


def _row_text(row: Array) -> str:
    return json.dumps(row.astype(float).round(4).tolist(), separators=(",", ":"))
