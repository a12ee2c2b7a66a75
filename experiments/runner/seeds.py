"""A trial's random streams, which depend only on the run's seed and the trial's number."""

from __future__ import annotations

import secrets

import numpy as np

from wumpus import Game, Rules, World
from wumpus.dealing import drawn, is_drawn
from wumpus.jit.kernels import Array, kernel
from wumpus.support.checks import MAX_SEED, whole_number
from wumpus.support.random_streams import draw

WORLD, SLIPS, AGENT = range(3)
TrialSeeds = Array  # [WORLD, SLIPS or AGENT, trial] of int64

_FRESH_SEEDS = 10**9  # short enough to type, and to pass through a spreadsheet unrounded


def checked_seed(seed: int | None) -> int:
    return secrets.randbelow(_FRESH_SEEDS) if seed is None else whole_number("seed", seed, 0, MAX_SEED)


def trial_seeds(seed: int, trials: range) -> TrialSeeds:
    """Three independent seeds for each trial."""
    seeds = np.empty((3, len(trials)), np.int64)
    _fill(seeds, seed, trials.start)
    return seeds


@kernel
def _fill(seeds: TrialSeeds, seed: int, first_trial: int) -> None:
    for purpose in range(seeds.shape[0]):
        for i in range(seeds.shape[1]):
            seeds[purpose, i] = draw(draw(seed, purpose), first_trial + i)


def trial_rules(rules: Rules, seed: int, trial: int) -> Rules:
    """With the size and the start that this trial draws."""
    return (
        drawn(rules, trial_seeds(seed, range(trial, trial + 1))[WORLD].item()) if is_drawn(rules) else rules
    )


def trial_game(
    rules: Rules, seed: int, trial: int, reference_seed: int | None = None, world: World | None = None
) -> Game:
    """One trial's game, not yet played, with the world and slips that it has in any run with this seed.

    With `reference_seed`, the world is that of Theseus's simulator for this trial. With `world`,
    only the slips come from the seed.
    """
    trial = whole_number("trial", trial, 0, MAX_SEED - 1)
    seeds = trial_seeds(whole_number("seed", seed, 0, MAX_SEED), range(trial, trial + 1))[:, 0]
    if world is None and reference_seed is not None:
        world = reference_world(rules, reference_seed + trial)
    return Game(world or World.random(rules, seeds[WORLD]), rules, seeds[SLIPS])


def reference_world(rules: Rules, seed: int) -> World:
    return World.from_reference_seed(seed, rules.board.size, rules.random_start)
