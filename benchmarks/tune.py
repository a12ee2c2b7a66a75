"""Compare search settings for uba, with a fifth of the noise of plain trials.

    python benchmarks/tune.py --fp 0.8 markdown=40,80 doubt_markdown=0,20,50

A trial is scored as the table's value of the start, less the expected loss against the table of each
decision that the agent made. That has the same mean as the real score, since the losses add up to the
difference, but most of the luck cancels. The worlds are not those that `experiments.run` deals for any
seed in the docs, so tuning here does not flatter the figures there.
"""

from __future__ import annotations

import argparse
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np
from numba import njit

from belief import WumpusBelief
from planners import make_agent
from planners._table.load import Table
from planners._uba.agent import DEFAULT_DEPTH, MAX_DEPTH, planner_for
from planners._uba.planner import TablePlanner
from planners._uba.search import new_stack
from planners._uba.spots import blend_for, fire, go_forward, locate, told_value
from wumpus import Action, Heading, Rules
from wumpus._batch import GameBatch
from wumpus._jit import Array, widen
from wumpus._terms import LEFT_TURN, RIGHT_TURN
from wumpus._work import no_progress, worker_count

FINE_GRAIN = 1e-5


@njit(nogil=True)
def table_value(table: Table, spots: Array, heading: int, steps: int) -> float:
    blend = blend_for(table.rungs, steps)
    total = 0.0
    for spot in spots:
        total += spot.mass * told_value(table, spot, heading, blend)
    return total


@njit(nogil=True)
def loss(table: Table, parts: Array, steps: int, action: int, room: Array, children: Array) -> float:
    """How much the table's value of a belief is expected to fall with this action, rewards counted."""
    if action == Action.GRAB:
        return 0.0
    spots, heading = room[: locate(table, parts, FINE_GRAIN, room)], widen(parts[0].heading)
    before = table_value(table, spots, heading, steps)
    if action == Action.NO_OP:
        return before
    if action == Action.GO_FORWARD:
        n, reward = go_forward(table, spots, heading, steps, children)
    elif action == Action.SHOOT:
        n, reward = fire(table, spots, heading, children)
    else:
        faced = (heading + (LEFT_TURN if action == Action.TURN_LEFT else RIGHT_TURN)) % 4
        return before - table.rewards.step - table_value(table, spots, faced, steps - 1)
    return before - reward - table_value(table, children[:n], heading, steps - 1)


@njit(nogil=True)
def losses(
    table: Table, parts: Array, bounds: Array, steps: int, actions: Array, room: Array, children: Array
) -> Array:
    each = np.empty(len(actions))
    for i, action in enumerate(actions):
        each[i] = loss(table, parts[bounds[i] : bounds[i + 1]], steps, action, room, children)
    return each


def steady_scores(planner: TablePlanner, prior: WumpusBelief, seeds: Array) -> tuple[Array, float]:
    """Each trial's low-noise score, and the processor seconds that the agent took."""
    table, n_games = planner.table, seeds.shape[1]
    (room,), (children,), _ = new_stack(1, FINE_GRAIN)
    no_glitter = prior._parts[prior._parts["gold"] != 1]
    spots = room[: locate(table, no_glitter, FINE_GRAIN, room)]
    start = table_value(table, spots, int(Heading.EAST), prior.steps_left)
    scores, seconds = np.full(n_games, start + prior.p_gold((1, 1)) * table.rewards.gold), 0.0

    agent = make_agent("uba", prior.rules)
    agent._planner = planner
    batch, team = GameBatch(prior.rules, *seeds), agent._team(seeds[0])
    while len(games := batch.running()):
        thinking, steps = games[~team.stopped[games]], team.steps_left
        began = time.thread_time()
        actions = team.process(games, batch.percepts(games))
        seconds += time.thread_time() - began
        if len(thinking):
            crowd = team.beliefs
            chosen = np.empty(len(crowd), np.int64)
            chosen[crowd.belief_of[thinking]] = team.minds["action"][thinking]
            lost = losses(table, crowd.parts, crowd.bounds, steps, chosen, room, children)
            scores[thinking] -= lost[crowd.belief_of[thinking]]
        batch.step(games, actions)
    return scores, seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("settings", nargs="*", metavar="NAME=A,B", help="every combination is tried")
    parser.add_argument("--fp", type=float, default=0.8)
    parser.add_argument("--max-steps", type=int, default=50)
    parser.add_argument("--trials", type=int, default=16_000)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()

    workers = worker_count(None)
    prior = WumpusBelief(Rules(fp=args.fp, max_steps=args.max_steps))
    table, defaults, _ = planner_for(prior, DEFAULT_DEPTH, workers, no_progress)
    seeds = np.random.default_rng(args.seed).integers(2**63, size=(2, args.trials))
    shares = [share.copy() for share in np.array_split(seeds, workers, axis=1)]
    grid = dict(setting.split("=") for setting in args.settings)
    for values in product(*(choices.split(",") for choices in grid.values())):
        changes = {name: type(getattr(defaults, name))(text) for name, text in zip(grid, values, strict=True)}
        settings = defaults._replace(**changes)
        planner = TablePlanner(table, settings, new_stack(MAX_DEPTH, settings.grain))
        with ThreadPoolExecutor(workers) as pool:
            parts, seconds = zip(
                *pool.map(steady_scores, [planner] * workers, [prior] * workers, shares), strict=True
            )
        scores = np.concatenate(parts)
        error = scores.std(ddof=1) / np.sqrt(len(scores))
        print(
            f"fp {args.fp} {changes}: {scores.mean():.1f} (se {error:.1f}), {sum(seconds):.1f} s", flush=True
        )


if __name__ == "__main__":
    main()
