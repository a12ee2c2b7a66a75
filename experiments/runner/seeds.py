"""A trial's random streams, which depend only on the run's seed and the trial's number.

Each trial has three: for its world, for its slips, and for the agent's own choices. They are computed from
counters and not drawn in turn, so any trial can be played alone, on any machine, and every agent meets the
same world and the same slips in it. Stored results are replayed through these seeds, so they never change.
"""

from __future__ import annotations

import secrets

import numpy as np

from wumpus import Game, Rules, World
from wumpus.jit.kernels import Array, kernel
from wumpus.support.checks import MAX_SEED, whole_number
from wumpus.support.random_streams import draw
from wumpus.trial_rules import drawn, is_drawn

WORLD, SLIPS, AGENT = range(3)
TrialSeeds = Array  # [WORLD, SLIPS or AGENT, trial] of int64

_FRESH_SEEDS = 10**9  # short enough to type, and to pass through a spreadsheet unrounded


def checked_seed(seed: int | None) -> int:
    """A run's seed: the user's, if it is valid, or a fresh one for None."""
    if seed is None:
        return secrets.randbelow(_FRESH_SEEDS)
    return whole_number("seed", seed, 0, MAX_SEED)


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
    """The rules with the size and the start that this trial draws."""
    if not is_drawn(rules):
        return rules
    return drawn(rules, trial_seeds(seed, range(trial, trial + 1))[WORLD].item())


def trial_game(
    rules: Rules, seed: int, trial: int, reference_seed: int | None = None, world: World | None = None
) -> Game:
    """Set up one trial's game, with the world and the slips that it has in any run with this seed.

    Args:
        rules: The run's rules.
        seed: The run's seed.
        trial: The trial's number, from 0.
        reference_seed: Take the world that Theseus's simulator has for this trial, as under `-r`.
        world: Take this world, so that only the slips come from the seed.

    Returns:
        The game, not yet played.

    Raises:
        ValueError: If the seed or the trial is no whole number from 0, or the world does not fit the rules.
    """
    trial = whole_number("trial", trial, 0, MAX_SEED - 1)
    seed = whole_number("seed", seed, 0, MAX_SEED)
    seeds = trial_seeds(seed, range(trial, trial + 1))[:, 0]
    if world is None and reference_seed is not None:
        world = reference_world(rules, reference_seed + trial)
    if world is None:
        world = World.random(rules, seeds[WORLD])
    return Game(world, rules, seeds[SLIPS])


def reference_world(rules: Rules, seed: int) -> World:
    """The world that Theseus's simulator makes from one of its own seeds."""
    return World.from_reference_seed(seed, rules.board.size, rules.random_start)
