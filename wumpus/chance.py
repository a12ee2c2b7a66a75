"""Chance within one step: drawing a random choice, or going through all its options.

The dynamics make each random choice by calling `choose` or `happens`, and need say no more about it. Given a
seed, those draw an option, which is how a game is played. Given LISTING, they take one option after another
as the step is run again and again, like the wheels of an odometer. That lists every outcome of the step with
its probability, which is what an exact filter and a transition model need:

    begin(draws, LISTING)
    while next_outcome(draws):
        ...  # run the step on a fresh copy of the state, and then read draws.probability

In a kernel `draws` comes from `new_draws()`, and in plain Python it is a `PythonDraws`.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from wumpus.jit.kernels import portable_kernel
from wumpus.jit.records import local_record
from wumpus.support.random_streams import uniform

LISTING = -1  # in place of a seed
UNFORCED = -1  # in place of a slip

_NONE = -1  # in place of an option
_MAX_CHOICES = 4096  # in one step that is being listed

DRAWS = np.dtype(
    [
        ("seed", np.int64),
        ("slip", np.int64),  # of the step's move, if that is settled beforehand
        ("n_made", np.int64),  # how many choices the step has made so far
        # The rest serve only for listing.
        ("probability", np.float64),  # of those choices together
        ("n_fixed", np.int64),  # how many of `options` are set; _NONE before the first outcome
        ("options", np.int8, (_MAX_CHOICES,)),  # [choice]: the option that it takes in this outcome
        ("following", np.int8, (_MAX_CHOICES,)),  # [choice]: its next possible option, or _NONE
    ],
    align=True,
)

new_draws = local_record(DRAWS)

Draws = Any
Chances = Any  # [option]: its probability, in a tuple, a list or an array


class PythonDraws:
    """The fields of DRAWS, for running the dynamics as plain Python."""

    __slots__ = ("following", "n_fixed", "n_made", "options", "probability", "seed", "slip")

    def __init__(self, seed: int, slip: int = UNFORCED) -> None:
        self.seed = seed
        self.slip = slip
        self.n_made = 0
        if seed == LISTING:
            self.probability = 1.0
            self.n_fixed = _NONE
            self.options: dict[int, int] = {}
            self.following: dict[int, int] = {}


@portable_kernel
def begin(draws: Draws, seed: int) -> None:
    """Prepare for one step, whose choices this seed decides; or with LISTING, for listing its outcomes."""
    draws.seed = seed
    draws.slip = UNFORCED
    draws.n_made = 0
    draws.n_fixed = _NONE


@portable_kernel
def choose(draws: Draws, chances: Chances) -> int:
    """Return one of several options, each of which has its chance."""
    choice = draws.n_made
    draws.n_made += 1
    if draws.seed != LISTING:
        return option_at(chances, uniform(draws.seed, choice))

    if choice == _MAX_CHOICES:
        raise ValueError("a step makes too many random choices for its outcomes to be listed")
    if choice == draws.n_fixed:
        draws.options[choice] = _possible_after(chances, _NONE)
        draws.n_fixed += 1
    option = int(draws.options[choice])
    draws.following[choice] = _possible_after(chances, option)
    draws.probability *= chances[option]
    return option


@portable_kernel
def happens(draws: Draws, chance: float) -> bool:
    """Return whether something that has this chance happens.

    A chance of 0 uses no draw, so a rule that is switched off leaves the games of a seed as they were.
    """
    return chance > 0 and choose(draws, (chance, 1 - chance)) == 0


@portable_kernel
def next_outcome(draws: Draws) -> bool:
    """Set the choices for the next outcome of a step. Return whether there is one.

    A step that has a seed has just the one outcome that is drawn.
    """
    draws.n_made = 0
    draws.probability = 1.0
    if draws.n_fixed == _NONE:
        draws.n_fixed = 0
        return True
    while draws.n_fixed > 0:
        last = draws.n_fixed - 1
        if draws.following[last] != _NONE:
            draws.options[last] = draws.following[last]
            return True
        draws.n_fixed = last
    return False


@portable_kernel
def option_at(chances: Chances, u: float) -> int:
    """Return the option for a uniform draw `u` from [0, 1): the first whose cumulative chance is above it."""
    cumulative = 0.0
    last_possible = 0
    for option in range(len(chances)):
        if chances[option] > 0:
            last_possible = option
            cumulative += chances[option]
            if u < cumulative:
                break
    return last_possible


@portable_kernel
def _possible_after(chances: Chances, option: int) -> int:
    """Return the next option whose chance is above 0, or _NONE."""
    for later in range(option + 1, len(chances)):
        if chances[later] > 0:
            return later
    return _NONE
