"""Compare search settings for uba or rla, with about a tenth of the noise of plain trials.

    python benchmarks/tune.py --fp 0.8,1/3 depth=1,2 margin=5,10

A trial is scored as the network's value of the start, less the expected loss by the network of each decision
that the agent made. However wrong the value network is, that has the same mean as the real score, since the
losses add up to the difference. But most of the luck cancels. The worlds are not those that `experiments.run`
deals for any seed in the docs, so tuning here does not flatter the figures there.
"""

from __future__ import annotations

import argparse
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
from numba import njit

from belief import WumpusBelief
from belief.arrays import Offsets
from belief.batch import BeliefBatch
from belief.factored import Components
from experiments.cli.readers import probabilities
from planners import make_agent
from planners.agents.utility import MAX_DEPTH, planner_for
from planners.expectimax.table.leaves import evaluate_leaves, look_up
from planners.expectimax.table.planner import with_markdowns
from planners.expectimax.table.search import Node, Settings, TableSearch, expand_macros, new_stack
from planners.expectimax.table.successors import locate
from planners.expectimax.table.value_network.network import NO_NETWORK
from planners.macro_actions import SHOT
from wumpus import Action, Rules
from wumpus.batch import GameBatch
from wumpus.dynamics import heading_after
from wumpus.jit.kernels import Array, widen
from wumpus.support.parallel import worker_count
from wumpus.support.progress import no_progress
from wumpus.terms import ActionCodes

FINE = Settings(depth=1, merge_threshold=1e-4)
GAMES_AT_A_TIME = 5000


@njit(nogil=True)
def value(search: TableSearch, n: int, heading: int, steps: int) -> float:
    components, expansion = search.stack.components[0, :n], search.stack.expansions[0, 0]
    look_up(search.table, components, heading, steps, expansion)
    evaluate_leaves(search.table, search.value_network, components, heading, steps, expansion)
    return max(expansion.leaf[0], 0.0)


@njit(nogil=True)
def worth(search: TableSearch, components: Components, steps: int, action: int) -> tuple[float, float]:
    """A belief's value, and how much that is expected to fall with this action, rewards counted."""
    rewards, heading = search.table.rules.rewards, widen(components[0].heading)
    if action == Action.GRAB:
        return rewards.gold, 0.0
    n = locate(search.table, components, search.settings.merge_threshold, search.stack.components[0])
    before, after = value(search, n, heading, steps), 0.0
    if action in (Action.GO_FORWARD.value, Action.SHOOT.value):
        macro = SHOT * (action == Action.SHOOT)
        expand_macros(search, Node(widen(0), n, heading, steps), 1 << macro, -np.inf)
        after = search.stack.upper_bounds[0, macro]
    elif action != Action.NO_OP:
        after = rewards.step + value(search, n, heading_after(heading, action), steps - 1)
    return before, before - after


@njit(nogil=True)
def losses(
    search: TableSearch, components: Components, offsets: Offsets, steps: int, actions: ActionCodes
) -> Array:
    each = np.empty(len(actions))
    for i, action in enumerate(actions):
        each[i] = worth(search, components[offsets[i] : offsets[i + 1]], steps, action)[1]
    return each


def steady_scores(agent: Any, judge: Any, rules: Rules, seeds: Array) -> tuple[Array, float]:
    """Each trial's low-noise score, and the processor seconds that the agent took."""
    prior, n_games = WumpusBelief(rules), seeds.shape[1]
    search, start = replace(judge.search, settings=FINE, stack=new_stack(1, FINE.merge_threshold)), 0.0
    search = replace(search, value_network=replace(search.value_network, least_weight=0.0))
    for percept, chance in prior.percept_probabilities(Action.NO_OP).items():
        first = prior.copy()
        first.observe(percept)
        action = int(Action.GRAB if percept.glitter else Action.NO_OP)
        start += chance * worth(search, first.components, rules.max_steps, action)[0]

    scores, seconds = np.full(n_games, start), 0.0
    batch, agents, truth = GameBatch(rules, *seeds), agent.new_batch(seeds[0]), BeliefBatch(prior, n_games)
    while len(games := batch.running()):
        thinking, steps = games[~agents.stopped[games]], agents.steps_left
        if not len(thinking):
            break
        truth.update(thinking, agents.memories["action"][thinking], batch.percepts(thinking))
        began = time.thread_time()
        actions = agents.process(games, batch.percepts(games))
        seconds += time.thread_time() - began
        chosen, beliefs = np.empty(len(truth), np.int64), truth.belief_of[thinking]
        chosen[beliefs] = agents.memories["action"][thinking]
        scores[thinking] -= losses(search, truth.components, truth.offsets, steps, chosen)[beliefs]
        batch.step(games, actions)
    return scores, seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("settings", nargs="*", metavar="NAME=A,B", help="every combination is tried")
    parser.add_argument("--agent", choices=["uba", "rla"], default="uba")
    parser.add_argument("--effort", default="normal")
    parser.add_argument("--no-network", action="store_true", help="use the markdowns of other boards")
    parser.add_argument("--fp", type=probabilities, default=[0.8])
    parser.add_argument("--max-steps", type=int, default=50)
    parser.add_argument("--trials", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()

    workers, grid = worker_count(None), dict(setting.split("=") for setting in args.settings)
    seeds = np.random.default_rng(args.seed).integers(2**63, size=(2, args.trials))
    shares = [
        each.copy() for each in np.array_split(seeds, max(workers, args.trials // GAMES_AT_A_TIME), axis=1)
    ]
    for fp, values in product(args.fp, product(*(choices.split(",") for choices in grid.values()))):
        rules = Rules(fp=fp, max_steps=args.max_steps)
        agent, judge = (
            make_agent(args.agent, rules, effort=args.effort),
            planner_for(WumpusBelief(rules), workers, no_progress),
        )
        utility = getattr(agent.planner, "planner", agent.planner)  # rla wraps uba's
        search = utility.search.search
        if args.no_network:
            search = with_markdowns(
                replace(search, value_network=replace(search.value_network, network=NO_NETWORK)), fp
            )
        changes = {
            name: type(getattr(search.settings, name))(text) for name, text in zip(grid, values, strict=True)
        }
        settings = replace(search.settings, **changes)
        search = replace(search, settings=settings, stack=new_stack(MAX_DEPTH, settings.merge_threshold))
        utility.search = utility.search._replace(search=search)
        with ThreadPoolExecutor(workers) as pool:
            played = [pool.submit(steady_scores, agent, judge, rules, share) for share in shares]
        scores, seconds = (
            np.concatenate([each.result()[0] for each in played]),
            sum(each.result()[1] for each in played),
        )
        error = scores.std(ddof=1) / np.sqrt(len(scores))
        print(f"fp {fp:.4g} {changes}: {scores.mean():.2f} (se {error:.2f}), {seconds:.1f} s", flush=True)


if __name__ == "__main__":
    main()
