"""The value network's weights, and the kernel that runs them: two hidden layers of rectified units."""

from __future__ import annotations

import json
from functools import cache
from pathlib import Path

import numpy as np

from planners.expectimax.table.value_network.features import N_FEATURES
from wumpus import Rules
from wumpus.jit.kernels import Array, Record, inlined_kernel, kernel, widen
from wumpus.jit.vectors import load, store, total
from wumpus.rules import varies_only
from wumpus.support.files import atomic_write

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
_RANDOM_START_WEIGHTS_FILE = WEIGHTS_FILE.with_name("weights_random_start.json")
FORMAT_VERSION = 1

POINTS_PER_UNIT = 100.0  # of the output

_SECOND_WIDTH = 32
WIDTHS = (N_FEATURES, 128, _SECOND_WIDTH, 1)

_AT_ONCE = 64  # units whose sums fit in the registers

# Records, since the compiler then knows the length of every loop. A layer's last row is its bias.
NETWORK = np.dtype(
    [(name, np.float32, (WIDTHS[i] + 1, WIDTHS[i + 1])) for i, name in enumerate(("first", "second", "last"))]
)
ACTIVITY = np.dtype(
    [
        ("features", np.float32, WIDTHS[:1]),
        ("first", np.float32, WIDTHS[1:2]),
        ("active", np.uint8, max(WIDTHS)),
    ]
)

Weights = Record  # of NETWORK
Activity = Record  # of ACTIVITY

NO_NETWORK = np.zeros(0, NETWORK)


def supports(rules: Rules) -> bool:
    """It is fitted on the standard board alone."""
    return varies_only(rules, ("fp", "max_steps", "random_start"))


def weights_file(rules: Rules) -> Path:
    return _RANDOM_START_WEIGHTS_FILE if rules.random_start else WEIGHTS_FILE


@kernel
def shortfall(network: Weights, activity: Activity) -> float:
    """By how many points the belief with `activity.features` falls short of its relaxed value."""
    n = _list_active(activity.features, activity.active)
    for unit in range(0, WIDTHS[1], _AT_ONCE):
        sums = load(network.first[-1], unit, _AT_ONCE)
        for i in activity.active[:n]:
            sums += activity.features[i] * load(network.first[i], unit, _AT_ONCE)
        store(activity.first, unit, max(sums, 0.0))

    n, second = _list_active(activity.first, activity.active), load(network.second[-1], 0, _SECOND_WIDTH)
    for i in activity.active[:n]:
        second += activity.first[i] * load(network.second[i], 0, _SECOND_WIDTH)
    output = total(max(second, 0.0) * load(network.last, 0, _SECOND_WIDTH)) + network.last[-1, 0]
    return POINTS_PER_UNIT * output


@inlined_kernel
def _list_active(units: Array, active: Array) -> int:
    """Most units are 0, and their weights need not be read. This finds the others without a branch."""
    n = np.uint64(0)
    for i in range(len(units)):
        active[n] = i
        n += np.uint64(units[i] != 0)
    return widen(n)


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
