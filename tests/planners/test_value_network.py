import numpy as np
import pytest
from scipy.ndimage import binary_dilation

from belief import WumpusBelief
from belief.views import map_marks
from benchmarks.training.fit import fit
from experiments import expected_score
from planners.agents.utility import planner_for
from planners.expectimax.table.leaves import evaluate_leaves, look_up
from planners.expectimax.table.search import new_stack
from planners.expectimax.table.successors import locate
from planners.expectimax.table.value_network.features import AGENT, MIRRORED, N_SQUARES, PIT, WUMPUS
from planners.expectimax.table.value_network.network import ACTIVITY, read_network, shortfall, write_network
from tests.histories import follow, random_history
from wumpus import Action, Rules
from wumpus.support.progress import no_progress

RULES = Rules(fp=0.8)


def features_of(belief):
    search = planner_for(belief, 2, no_progress).search
    table, value_network = search.table, search.value_network
    stack, situation = new_stack(1, 1e-4), (int(belief.heading), belief.steps_left)
    components, expansion = (
        stack.components[0, : locate(table, belief.components, 1e-12, stack.components[0])],
        stack.expansions[0, 0],
    )
    if not look_up(table, components, *situation, expansion):
        return None
    evaluate_leaves(table, value_network, components, *situation, expansion)
    return expansion["activity"]["features"].copy()


def test_the_features_are_the_beliefs_maps_facing_north_and_mirror_with_the_game():
    swap, compared = {Action.TURN_LEFT: Action.TURN_RIGHT, Action.TURN_RIGHT: Action.TURN_LEFT}, 0
    for seed in range(40):
        first, history = random_history(RULES, seed, steps=10)
        if first.glitter or any(percept.glitter for _, percept in history):
            continue
        belief, mirror = WumpusBelief(RULES), WumpusBelief(RULES)
        follow(first, [(Action.NO_OP, first), *history], belief)
        follow(first, [(Action.TURN_LEFT, first), *((swap.get(a, a), felt) for a, felt in history)], mirror)
        if (features := features_of(belief)) is None:
            continue
        reached = binary_dilation(map_marks(belief)["V"].reshape(4, 4) | (belief.grid("agent") == 1))
        for start, what, power in (AGENT, "agent", 1), (PIT, "pit", 2), (WUMPUS, "wumpus", 2):
            seen = np.rot90(features[start : start + N_SQUARES].reshape(4, 4) ** power, belief.heading)
            assert seen[reached] == pytest.approx(belief.grid(what)[reached], abs=1e-5)
        assert features_of(mirror)[MIRRORED] == pytest.approx(features, abs=3e-3)
        compared += 1
    assert compared >= 10


def test_the_kernel_computes_the_network_in_its_file(tmp_path):
    write_network(read_network(), tmp_path / "weights.json")
    (network,), (activity,) = read_network(tmp_path / "weights.json"), np.zeros(1, ACTIVITY)
    units = activity["features"][:] = np.random.default_rng(0).random(len(activity["features"]))
    for layer in network["first"], network["second"]:
        units = np.maximum(np.append(units, 1) @ layer, 0)
    assert shortfall(read_network()[0], activity) == pytest.approx(
        100 * np.append(units, 1) @ network["last"][:, 0], abs=0.01
    )


@pytest.mark.slowest
def test_a_short_fit_already_beats_the_bare_table(monkeypatch):
    fitted = fit(Rules(), [(1 / 3,)] * 2, rounds=14, seed=0, workers=2, progress=no_progress)
    scores = []
    for network in fitted, np.zeros_like(fitted):
        monkeypatch.setattr("planners.expectimax.table.planner.read_network", lambda _, found=network: found)
        scores.append(expected_score("uba", Rules(fp=1 / 3), 5000, seed=1, depth=1))
    assert scores[0].mean - scores[1].mean > 2 * np.hypot(scores[0].se, scores[1].se)
