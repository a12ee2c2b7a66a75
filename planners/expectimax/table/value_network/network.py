"""The value network: two hidden layers of rectified linear units, and the files that hold their weights.

The search runs it millions of times on one belief at a time, so it is a kernel of its own. Most inputs and
most hidden units are 0, and the kernel reads only the weights of the others.
"""

from __future__ import annotations

import json
from functools import cache
from pathlib import Path

import numpy as np

from belief.bitset import first, without_first
from planners.expectimax.table.value_network.features import N_FEATURES
from wumpus import Rules
from wumpus.coverage import Coverage
from wumpus.jit.kernels import Array, Record, kernel
from wumpus.jit.vectors import aligned, load, nonzero, store, total
from wumpus.support.files import atomic_write

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
_RANDOM_START_WEIGHTS_FILE = WEIGHTS_FILE.with_name("weights_random_start.json")
FORMAT_VERSION = 1

POINTS_PER_UNIT = 100.0  # of the output

_FIRST_WIDTH = 128
_SECOND_WIDTH = 32
WIDTHS = (N_FEATURES, _FIRST_WIDTH, _SECOND_WIDTH, 1)
_LAYERS = ("first", "second", "last")

_AT_ONCE = 64  # units whose sums fit in the processor's registers, and whose flags fit in a mask
_N_LATE_FEATURES = N_FEATURES - _AT_ONCE

# These are records, since the compiler then knows the length of every loop. A layer's last row is its bias.
NETWORK = np.dtype([(name, np.float32, (WIDTHS[i] + 1, WIDTHS[i + 1])) for i, name in enumerate(_LAYERS)])
ACTIVITY = np.dtype([("first", np.float32, (_FIRST_WIDTH,)), ("features", np.float32, (N_FEATURES,))])

Weights = Record  # of NETWORK
Activity = Record  # of ACTIVITY

NO_NETWORK = np.zeros(0, NETWORK)

COVERAGE = Coverage("the value network", ("fp", "max_steps", "random_start"))


def supports(rules: Rules) -> bool:
    """Whether a network is fitted for these rules: the standard game, on its own board."""
    return COVERAGE.covers(rules)


def weights_file(rules: Rules) -> Path:
    return _RANDOM_START_WEIGHTS_FILE if rules.random_start else WEIGHTS_FILE


@kernel
def shortfall(network: Weights, activity: Activity) -> float:
    """By how many points the belief with `activity.features` falls short of its relaxed value."""
    features = activity.features
    # Masks of the features that are not 0. They are too many for one.
    early = nonzero(load(features, 0, _AT_ONCE))
    late = nonzero(load(features, _AT_ONCE, _N_LATE_FEATURES))

    second = load(network.second[-1], 0, _SECOND_WIDTH)
    for unit in range(0, _FIRST_WIDTH, _AT_ONCE):
        # Compute some units of the first layer.
        hidden = load(network.first[-1], unit, _AT_ONCE)
        for start, active in (0, early), (_AT_ONCE, late):
            while active:
                i = np.uint32(start + first(active))
                active = without_first(active)
                hidden += features[i] * load(network.first[i], unit, _AT_ONCE)
        hidden = max(hidden, 0.0)
        store(activity.first, unit, hidden)

        # Pass on those that are not 0 to the second.
        active = nonzero(hidden)
        while active:
            i = np.uint32(unit + first(active))
            active = without_first(active)
            second += activity.first[i] * load(network.second[i], 0, _SECOND_WIDTH)

    output = total(max(second, 0.0) * load(network.last, 0, _SECOND_WIDTH)) + network.last[-1, 0]
    return POINTS_PER_UNIT * output


@cache
def read_network(path: Path = WEIGHTS_FILE) -> Array:
    """The weights in a file, as an array of one NETWORK."""
    stored = json.loads(path.read_text(encoding="utf-8"))
    if stored.get("format_version") != FORMAT_VERSION:
        raise ValueError(f"{path} holds no weights of format {FORMAT_VERSION}; run make fit")
    return aligned(np.array([tuple(stored[name] for name in _LAYERS)], NETWORK))


def write_network(network: Array, path: Path) -> None:
    """Write an array of one NETWORK as JSON, with a line for each row of weights."""
    entries = [f'"format_version": {FORMAT_VERSION}']
    for name in _LAYERS:
        rows = ",\n".join(_row_text(row) for row in network[name][0])
        entries.append(f'"{name}": [\n{rows}\n]')
    text = "{" + ",\n".join(entries) + "}\n"
    with atomic_write(path) as file:
        file.write(text.encode())


def _row_text(row: Array) -> str:
    return json.dumps(row.astype(float).round(4).tolist(), separators=(",", ":"))
