"""Compare search settings for uba or rla, with about a tenth of the noise of plain trials.

    python benchmarks/tune.py --fp 0.8,1/3 depth=1,2 margin=5,10

A trial is scored as the network's value of the start, less the expected loss by the network of each decision
that the agent made. However wrong the value network is, that has the same mean as the real score, since the
losses add up to the difference. But most of the noise cancels. The worlds are not those that `wumpus run`
draws for any seed in the docs, so tuning here does not flatter the figures there.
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
from belief.batch import BeliefBatch
from belief.factored import Components, Offsets
from experiments.cli.values import probabilities
from planners import make_agent
from planners.expectimax.table.leaves import evaluate_leaves, look_up
from planners.expectimax.table.planner import TablePlanner, with_markdowns
from planners.expectimax.table.search import Node, Settings, TableSearch, expand_macros, new_stack
from planners.expectimax.table.successors import locate
from planners.expectimax.table.value_network.network import NO_NETWORK
from planners.macro_actions import SHOT
from wumpus import Action, Rules
from wumpus.batch import GameBatch
from wumpus.dynamics import heading_after
from wumpus.jit.kernels import Array, widen
from wumpus.support.runtime import worker_count
from wumpus.terms import ActionCodes

JUDGE_SETTINGS = Settings(depth=1, merge_threshold=1e-4)
GAMES_AT_A_TIME = 5000


@njit(nogil=True)
def leaf_value(judge: TableSearch, n: int, heading: int, steps: int) -> float:
    """The network's value of the belief in the first `n` components of the stack."""
    components = judge.stack.components[0, :n]
    expansion = judge.stack.expansions[0, 0]
    look_up(judge.table, components, heading, steps, expansion)
    evaluate_leaves(judge.table, judge.value_network, components, heading, steps, expansion)
    return max(expansion.leaf[0], 0.0)


@njit(nogil=True)
def value_and_loss(
    judge: TableSearch, components: Components, steps: int, action: int
) -> tuple[float, float]:
    """A belief's value, and how much that is expected to fall with this action, rewards counted."""
    rewards = judge.table.rules.rewards
    if action == Action.GRAB:
        return rewards.gold, 0.0
    heading = widen(components[0].heading)
    n = locate(judge.table, components, judge.settings.merge_threshold, judge.stack.components[0])
    before = leaf_value(judge, n, heading, steps)
    if action == Action.NO_OP:
        after = 0.0
    elif action in (Action.GO_FORWARD.value, Action.SHOOT.value):
        macro = SHOT if action == Action.SHOOT else 0
        expand_macros(judge, Node(widen(0), n, heading, steps), 1 << macro, -np.inf)
        after = judge.stack.upper_bounds[0, macro]
    else:
        after = rewards.step + leaf_value(judge, n, heading_after(heading, action), steps - 1)
    return before, before - after


@njit(nogil=True)
def expected_losses(
    judge: TableSearch, components: Components, offsets: Offsets, steps: int, actions: ActionCodes
) -> Array:
    """[belief]: the expected loss of its action."""
    losses = np.empty(len(actions))
    for i, action in enumerate(actions):
        losses[i] = value_and_loss(judge, components[offsets[i] : offsets[i + 1]], steps, action)[1]
    return losses


def new_judge(search: TableSearch) -> TableSearch:
    """The search for one thread, with the network at every leaf and next to no merging."""
    return replace(
        search,
        value_network=replace(search.value_network, least_weight=0.0),
        settings=JUDGE_SETTINGS,
        stack=new_stack(1, JUDGE_SETTINGS.merge_threshold),
    )


def start_value(judge: TableSearch, prior: WumpusBelief) -> float:
    """The network's value of the game, as the mean over the first percept."""
    value = 0.0
    for percept, chance in prior.percept_probabilities(Action.NO_OP).items():
        belief = prior.copy()
        belief.observe(percept)
        action = Action.GRAB if percept.glitter else Action.NO_OP
        value += chance * value_and_loss(judge, belief.components, prior.steps_left, int(action))[0]
    return value


def low_noise_scores(agent: Any, judge: TableSearch, rules: Rules, seeds: Array) -> tuple[Array, float]:
    """Each trial's low-noise score, and the processor seconds that the agent took."""
    prior = WumpusBelief(rules)
    n_games = seeds.shape[1]
    batch = GameBatch(rules, *seeds)
    agents = agent.new_batch(seeds[0])
    beliefs = BeliefBatch(prior, n_games)  # exact and told fp, whatever the agent's own are
    scores = np.full(n_games, start_value(judge, prior))
    seconds = 0.0
    while True:
        games = batch.running()
        if not len(games):
            return scores, seconds
        steps = agents.steps_left
        beliefs.update(games, agents.memories["action"][games], batch.percepts(games))

        began = time.thread_time()
        actions = agents.process(games, batch.percepts(games))
        seconds += time.thread_time() - began

        belief_of = beliefs.belief_of[games]
        chosen = np.empty(len(beliefs), np.int64)
        chosen[belief_of] = actions
        losses = expected_losses(judge, beliefs.components, beliefs.offsets, steps, chosen)
        scores[games] -= losses[belief_of]
        batch.step(games, actions, agents.no_op_is_final)


def agent_with(changes: dict[str, str], rules: Rules, args: argparse.Namespace) -> Any:
    """The agent to score, with these of its search's settings changed."""
    agent = make_agent(args.agent, rules, effort=args.effort)
    utility = getattr(agent.planner, "planner", agent.planner)  # rla wraps uba's planner
    search = utility.search.search
    if args.no_network:
        search = replace(search, value_network=replace(search.value_network, network=NO_NETWORK))
        search = with_markdowns(search, rules.fp)
    typed = {name: type(getattr(search.settings, name))(text) for name, text in changes.items()}
    search = replace(search, settings=replace(search.settings, **typed))
    utility.search = TablePlanner(search, agent.prior)
    return agent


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

    workers = worker_count(None)
    grid = dict(setting.split("=") for setting in args.settings)
    seeds = np.random.default_rng(args.seed).integers(2**63, size=(2, args.trials))
    n_shares = max(workers, args.trials // GAMES_AT_A_TIME)
    shares = [share.copy() for share in np.array_split(seeds, n_shares, axis=1)]
    for fp, values in product(args.fp, product(*(choices.split(",") for choices in grid.values()))):
        rules = Rules(fp=fp, max_steps=args.max_steps)
        changes = dict(zip(grid, values, strict=True))
        agent = agent_with(changes, rules, args)
        search = make_agent("uba", rules).planner.search.search
        with ThreadPoolExecutor(workers) as pool:
            futures = [
                pool.submit(low_noise_scores, agent, new_judge(search), rules, share) for share in shares
            ]
        scores = np.concatenate([future.result()[0] for future in futures])
        seconds = sum(future.result()[1] for future in futures)
        error = scores.std(ddof=1) / np.sqrt(len(scores))
        label = " ".join([f"fp {fp:.4g}", *(f"{name}={text}" for name, text in changes.items())])
        print(f"{label}: {scores.mean():.2f} (se {error:.2f}), {seconds:.1f} s", flush=True)


if __name__ == "__main__":
    main()
