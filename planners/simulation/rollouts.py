"""The rollout algorithm (Tesauro and Galperin, 1996): one step of policy improvement on the default policy.

Each macro-action is played in the same scenarios, and followed by the default policy. The policy's own choice
is kept unless another beats it by clearly more than the noise. The scenarios come in rounds, each as large as
all before it, and only the macro-actions that are ahead go on to the next.
"""

from __future__ import annotations

import numpy as np

from belief import Belief
from planners.macro_actions import SHOT, STOP
from planners.simulation.default_policy import STEP_VALUES, default_macro, rollout
from planners.simulation.scenarios import (
    N_CHOICES,
    WAIT,
    Scenarios,
    Simulations,
    Simulator,
    draw_scenarios,
    is_worth_trying,
    new_simulations,
    play_macro,
    start,
)
from planners.time_budget import Deadline
from wumpus.jit.kernels import Array, kernel, widen
from wumpus.support.random_streams import draw

FIRST_ROUND = 32  # scenarios

_LARGEST_ROUND = 1024  # so that the clock is read often enough
_STANDARD_ERRORS = 3.0  # by which another macro-action must be ahead


def best_macro(simulator: Simulator, belief: Belief, most: int, deadline: Deadline, seed: int) -> int:
    """Return the macro-action to play, after rollouts in at most `most` scenarios."""
    scenarios = draw_scenarios(belief, FIRST_ROUND, seed)
    games = new_simulations(1, scenarios.caves.shape[1])
    usual, candidates = choices_in(simulator, scenarios, games)
    rewards = belief.rules.rewards
    gains = np.zeros((0, N_CHOICES))  # [scenario, macro-action]: over the usual one
    while candidates.sum() > 1 and len(gains) < most and not (len(gains) and deadline.has_passed()):
        if len(gains):
            size = min(len(gains), _LARGEST_ROUND)
            scenarios = draw_scenarios(belief, size, draw(seed, len(gains)), scenarios)
        returns = np.zeros((len(scenarios.records), N_CHOICES))
        play_out(simulator, scenarios, games, candidates, returns)
        gains = np.vstack([gains, returns - returns[:, [usual]]])

        # A rare death may be missing from the sample, so the error allows for one.
        errors = np.sqrt((gains.var(axis=0) + rewards.death**2 / len(gains)) / len(gains))
        means = gains.mean(axis=0)
        sure_gains = np.where(candidates, means - _STANDARD_ERRORS * errors, 0)
        if sure_gains.max() > 0:
            usual = int(sure_gains.argmax())
            gains -= gains[:, [usual]]
            means = gains.mean(axis=0)
        candidates &= means > _STANDARD_ERRORS * abs(rewards.death) / most  # no less could ever be shown
        candidates[usual] = True
    return usual


def choices_in(simulator: Simulator, scenarios: Scenarios, games: Simulations) -> tuple[int, Array]:
    """Return the default policy's choice, and a flag for each macro-action that is worth trying.

    The policy is told its square, which the agent may doubt. So the choice is the commonest in the scenarios;
    and if that is to step, it is the step with the best mean value in them, or else to wait.
    """
    votes = np.zeros(N_CHOICES, np.int64)
    step_values = np.zeros(SHOT)
    candidates = np.zeros(N_CHOICES, np.bool_)
    _poll(simulator, scenarios, games, votes, step_values, candidates)
    usual = int(votes.argmax())
    if votes[:SHOT].sum() >= votes[SHOT:].max():
        usual = int(step_values.round(6).argmax()) if step_values.max() > 0 else WAIT
    candidates[usual] = True
    return usual, candidates


@kernel
def _poll(
    simulator: Simulator,
    scenarios: Scenarios,
    games: Simulations,
    votes: Array,
    step_values: Array,
    candidates: Array,
) -> None:
    for state in scenarios.records:
        maps = scenarios.maps[scenarios.maps_for[state.square, state.heading]]
        for macro in range(SHOT):
            games.scratch[STEP_VALUES, macro] = 0.0
        macro = default_macro(simulator, state, maps, games.scratch)
        votes[WAIT if macro == STOP else macro] += 1
        for macro in range(N_CHOICES):
            candidates[macro] |= is_worth_trying(simulator, state, maps, macro)
            if macro < SHOT:
                step_values[macro] += games.scratch[STEP_VALUES, macro]


@kernel
def play_out(
    simulator: Simulator, scenarios: Scenarios, games: Simulations, tried: Array, returns: Array
) -> None:
    """Fill in `returns[scenario, macro]` for each macro-action that is `tried`, with a rollout after it."""
    game = widen(0)
    for scenario in range(len(returns)):
        for macro in range(N_CHOICES):
            if tried[macro]:
                start(scenarios, scenario, games, game)
                reward, _ = play_macro(simulator, games, game, macro)
                returns[scenario, macro] = reward + rollout(simulator, games, game)
