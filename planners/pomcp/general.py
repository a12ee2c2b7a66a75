"""pomcp's simulations under any rules: scenarios from any belief, played on by the default policy.

Two things guard against the returns' great variance. Most of it is the luck of the world, such as whether its
gold can be reached, so the search goes by each return less what the default policy scores in the same
scenario. That control variate changes no macro-action's rank. And the default policy's choice is preferred.
"""

from __future__ import annotations

from planners.macro_actions import STOP
from planners.pomcp.tree import MAX_DEPTH, NONE, ROOT, Tree, back_up, descend, note_step, select
from planners.simulation.default_policy import default_macro, rollout
from planners.simulation.scenarios import (
    ENDED,
    N_CHOICES,
    WAIT,
    Scenarios,
    Simulations,
    Simulator,
    is_worth_trying,
    play_macro,
    start,
)
from wumpus.jit.kernels import inlined_kernel, kernel, widen

SIMULATIONS_OF_A_SCENARIO = 5  # which share one rollout of the default policy


@kernel
def simulate(
    tree: Tree, simulator: Simulator, scenarios: Scenarios, games: Simulations, usual: int, n: int
) -> None:
    """Grow the tree by `n` simulations. `usual` is the default policy's choice at the root."""
    game = widen(0)
    baseline = 0.0
    for simulation in range(n):
        scenario = simulation // SIMULATIONS_OF_A_SCENARIO
        if simulation % SIMULATIONS_OF_A_SCENARIO == 0:
            start(scenarios, scenario, games, game)
            baseline = rollout(simulator, games, game)
        start(scenarios, scenario, games, game)
        depth = _play_down_the_tree(tree, simulator, games, usual)
        back_up(tree, depth, rollout(simulator, games, game), baseline)


@inlined_kernel
def _play_down_the_tree(tree: Tree, simulator: Simulator, games: Simulations, usual: int) -> int:
    """Play until the game ends or leaves the tree, and return the length of the path."""
    game = widen(0)
    state, maps = games.records[game], games.maps[game]
    node = widen(ROOT)
    for depth in range(MAX_DEPTH):
        if node != ROOT:
            usual = default_macro(simulator, state, maps, games.scratch)
        if usual == STOP:
            usual = WAIT
        allowed = 1 << usual
        for macro in range(N_CHOICES):
            if is_worth_trying(simulator, state, maps, macro):
                allowed |= 1 << macro

        macro = select(tree, node, allowed, usual)
        weight = games.progress[game].discount
        reward, observation = play_macro(simulator, games, game, macro)
        note_step(tree, depth, node, macro, weight, reward)
        if observation == ENDED:
            return depth + 1
        node = descend(tree, node, macro, observation)
        if node == NONE:
            return depth + 1
    return MAX_DEPTH
