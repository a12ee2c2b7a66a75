"""Making particles differ again, by Metropolis-Hastings moves that leave the posterior as it is.

Each particle keeps its whole trajectory: its first state, and the seed that decided each of its steps. A move
proposes a change to those, drawn so that it keeps the prior, and replays the history through the dynamics. It
is accepted with the ratio of the new likelihood to the old.

A trajectory that cannot have given the history has misfits: senses that are wrong, or ends of the game that
did not come. A move that adds one is refused, so particles that fit stay so. A move that removes one is
accepted, so the same moves repair particles that do not fit.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from belief.bitset import count
from belief.general.prior import PriorTables, draw_first_state
from belief.general.weighted import History, step_in_belief
from wumpus import StateBatch
from wumpus.board import WALL
from wumpus.chance import Draws, begin, new_draws, option_at
from wumpus.dynamics import INDEPENDENT, RuleTables, may_lie, true_percept
from wumpus.initial_states import begin_state
from wumpus.jit.kernels import Array, Record, allocating_kernel, inlined_kernel, kernel, widen
from wumpus.jit.structs import Struct
from wumpus.state_batch import Caves, Records, copy_state, new_state
from wumpus.support.random_streams import draw, uniform
from wumpus.terms import RUNNING, TIMEOUT

_SEED = np.uint16  # of one step. It is small, since resampling copies every trajectory.

# The moves. The first two deal things again where the agent has sensed nothing, which is seldom refused.
_ALL_FAR_THINGS, _FAR_THINGS, _SHIFT_A_THING, _ONE_SQUARE, _ONE_STEP, _EVERYTHING = range(6)
_FAR, _SENSED = np.False_, np.True_
_ACCEPTANCE = -2  # the counter of a move's seed that decides whether it is accepted
_ROUND = (_ALL_FAR_THINGS, *[_SHIFT_A_THING, _ONE_SQUARE] * 8, _FAR_THINGS, _ONE_STEP, _EVERYTHING)


class Trajectories(NamedTuple):
    """For each particle: how it began, what decided its steps, where it is now, and how well that fits."""

    first_records: Records
    first_caves: Caves
    seeds: Array  # [particle, step]
    records: Records
    caves: Caves
    log_likelihoods: Array  # of the percepts that it can give
    misfits: Array

    @classmethod
    def beginning_in(cls, states: StateBatch) -> Trajectories:
        """Return trajectories of no steps."""
        n = len(states)
        present = states.records, states.caves
        return cls(*present, np.zeros((n, 0), _SEED), *present, np.zeros(n), np.zeros(n, np.int64))

    def chosen(self, indices: Array) -> Trajectories:
        """Return copies of the trajectories with these indices."""
        return Trajectories(*(array.take(indices, axis=0) for array in self))

    def with_room_for_a_step(self) -> Trajectories:
        """Return trajectories that `extend` may change."""
        everyone = np.arange(len(self.seeds))
        seeds = np.hstack([self.seeds, np.zeros((len(everyone), 1), _SEED)])
        present = self.records, self.caves, self.log_likelihoods, self.misfits
        copies = (array.take(everyone, axis=0) for array in present)
        return Trajectories(self.first_records, self.first_caves, seeds, *copies)


@dataclass(frozen=True)
class Evidence(Struct):
    """What the moves are judged by."""

    prior: PriorTables
    actions: Array  # [step]
    percepts: Array  # [step]
    sensed: Array  # [kind, square]: whether the agent may have been near enough to sense such a thing there


def evidence_of(prior: PriorTables, history: History, maybe_visited: Array) -> Evidence:
    """Return the evidence of a history. `maybe_visited` has a flag for each square."""
    actions, percepts = np.array(history, np.int64).reshape(-1, 2).T.copy()
    beside = prior.rules.adjacent[maybe_visited]
    near = maybe_visited.copy()
    near[beside[beside != WALL]] = True
    return Evidence(prior, actions, percepts, np.array([near, near, maybe_visited]))


@kernel
def extend(
    rules: RuleTables, paths: Trajectories, action: int, percept: int, seed: int, weights: Array
) -> None:
    """Take one random step in each trajectory, and write the probability that it gives the percept."""
    draws = new_draws()
    step = paths.seeds.shape[1] - 1
    for i, state in enumerate(paths.records):
        paths.seeds[i, step] = draw(seed, i)
        step_seed = _seed_of(paths.seeds[i], step)
        log_likelihood, misfits = _follow(rules, state, paths.caves[i], action, percept, step_seed, draws)
        paths.log_likelihoods[i] += log_likelihood
        paths.misfits[i] += misfits
        weights[i] = 0.0 if misfits else math.exp(log_likelihood)


@inlined_kernel
def _seed_of(seeds: Array, step: int) -> int:
    """Return the seed of a step, which differs from those of all other steps."""
    return step << 16 | widen(seeds[step])


@inlined_kernel
def _follow(
    rules: RuleTables, state: Record, cave: Array, action: int, percept: int, seed: int, draws: Draws
) -> tuple[float, int]:
    """Take one step of the history in a state. Return the log likelihood of the percept, and the misfits."""
    misfits = 0
    if state.outcome == TIMEOUT:
        misfits += 1
        state.outcome = RUNNING
    begin(draws, seed)
    step_in_belief(rules, state, cave, action, draws)
    if state.outcome != RUNNING and state.outcome != TIMEOUT:
        misfits += 1
        state.outcome = TIMEOUT if state.steps == rules.max_steps else RUNNING

    sensed = true_percept(rules, state, cave)
    likelihood = rules.report_chances[sensed, percept]
    if likelihood == 0:
        return 0.0, misfits + max(count(sensed ^ percept), 1)
    return (math.log(likelihood) if likelihood < 1 else 0.0), misfits


@allocating_kernel
def rejuvenate(evidence: Evidence, paths: Trajectories, tolerance: float, seed: int) -> None:
    """Try a round of moves on each trajectory. `tolerance` is the odds of accepting one more misfit."""
    first, state = new_state(), new_state()
    first_cave, cave = np.empty_like(paths.caves[0]), np.empty_like(paths.caves[0])
    seeds = np.empty_like(paths.seeds[0])
    squares = np.empty(len(cave), np.int64)
    for i in range(len(paths.misfits)):
        for number, move in enumerate(_ROUND):
            move_seed = draw(seed, i * len(_ROUND) + number)
            copy_state(paths.first_records[i], paths.first_caves[i], first, first_cave)
            if move < _ONE_STEP and not _change_cave(evidence, move, first, first_cave, squares, move_seed):
                continue
            for step in range(len(seeds)):
                seeds[step] = paths.seeds[i, step]
            if move >= _ONE_STEP:
                _change_seeds(evidence.prior, move, first, first_cave, seeds, move_seed)

            # A tolerance allows as many more misfits as a geometric distribution says.
            log_u = math.log(1 - uniform(move_seed, widen(_ACCEPTANCE)))
            most = paths.misfits[i] + (int(log_u / math.log(tolerance)) if tolerance else 0)
            copy_state(first, first_cave, state, cave)
            log_likelihood, misfits = _replay(evidence, state, cave, seeds, most)
            if misfits > most or (
                misfits == paths.misfits[i] and log_u > log_likelihood - paths.log_likelihoods[i]
            ):
                continue

            copy_state(first, first_cave, paths.first_records[i], paths.first_caves[i])
            copy_state(state, cave, paths.records[i], paths.caves[i])
            for step in range(len(seeds)):
                paths.seeds[i, step] = seeds[step]
            paths.log_likelihoods[i] = log_likelihood
            paths.misfits[i] = misfits


@kernel
def _replay(
    evidence: Evidence, state: Record, cave: Array, seeds: Array, most_misfits: int
) -> tuple[float, int]:
    """Take a first state through the history. Return its log likelihood and its misfits, if not too many."""
    rules = evidence.prior.rules
    draws = new_draws()
    log_likelihood = 0.0
    misfits = 0
    for step, action in enumerate(evidence.actions):
        logged, missed = _follow(
            rules, state, cave, action, evidence.percepts[step], _seed_of(seeds, step), draws
        )
        log_likelihood += logged
        misfits += missed
        if misfits > most_misfits:
            break
    return log_likelihood, misfits


@allocating_kernel
def squares_after(evidence: Evidence, paths: Trajectories) -> Array:
    """Return the agent's square in each trajectory after the evidence, which may be only a beginning."""
    state = new_state()
    cave = np.empty_like(paths.caves[0])
    squares = np.empty(len(paths.misfits), np.int64)
    for i in range(len(squares)):
        copy_state(paths.first_records[i], paths.first_caves[i], state, cave)
        _replay(evidence, state, cave, paths.seeds[i], paths.misfits[i])
        squares[i] = state.square
    return squares


@kernel
def _change_seeds(prior: PriorTables, move: int, first: Record, cave: Array, seeds: Array, seed: int) -> None:
    """Draw one step and the fp again, or the whole trajectory."""
    if move == _ONE_STEP:
        steps_ago = int(len(seeds) * uniform(seed, 0) ** 2)  # the latest steps are the easiest to change
        seeds[len(seeds) - 1 - steps_ago] = draw(seed, 1)
        first.candidate = option_at(prior.fp_chances, uniform(seed, 2))
    else:
        draw_first_state(prior, first, cave, draw(seed, 0))
        for step in range(len(seeds)):
            seeds[step] = draw(seed, step + 1)


@kernel
def _change_cave(
    evidence: Evidence, move: int, first: Record, cave: Array, squares: Array, seed: int
) -> bool:
    """Change a first state's cave. Return whether it is now another that the prior allows.

    `squares` is working memory.
    """
    rules = evidence.prior.rules
    if len(evidence.prior.records):  # a known world cannot be changed in part
        return False
    n_kinds = len(rules.counts)
    kind = draw(seed, n_kinds) % n_kinds
    if move == _ALL_FAR_THINGS:
        has_changed = False
        for kind in range(n_kinds):
            n = _list_squares(evidence, kind, first, _FAR, squares)
            has_changed |= _deal_again(rules, kind, cave, squares[:n], draw(seed, kind))
    elif move == _FAR_THINGS:
        n = _list_squares(evidence, kind, first, _FAR, squares)
        has_changed = _deal_again(rules, kind, cave, squares[:n], draw(seed, kind))
    elif move == _SHIFT_A_THING:
        has_changed = _shift_a_thing(evidence, kind, first, cave, draw(seed, kind))
    elif rules.counts[kind] == INDEPENDENT:
        n = _list_squares(evidence, kind, first, _SENSED, squares)
        i = draw(seed, n_kinds + 1) % max(n, 1)
        has_changed = _deal_again(rules, kind, cave, squares[i : min(i + 1, n)], draw(seed, kind))
    else:
        has_changed = False
    if not has_changed:
        return False
    for things in cave:
        if rules.clashes[things]:
            return False
    begin_state(rules, first, cave)
    return True


@inlined_kernel
def _list_squares(evidence: Evidence, kind: int, first: Record, sensed: np.bool_, squares: Array) -> int:
    """List the squares where a kind of thing may lie, and was or was not `sensed`. Return their number."""
    n = 0
    for square in range(len(squares)):
        has_room = may_lie(evidence.prior.rules, kind, first.board, first.start, square)
        if has_room and evidence.sensed[kind, square] == sensed:
            squares[n] = square
            n += 1
    return n


@inlined_kernel
def _shift_a_thing(evidence: Evidence, kind: int, first: Record, cave: Array, seed: int) -> bool:
    """Move one thing of a kind by two random steps, which keeps it beside one neighbour. Return if it moved.

    So a pit or a wumpus can trade places with another cause of the same breeze or stench.
    """
    rules = evidence.prior.rules
    bit = 1 << kind
    n_things = 0
    for things in cave:
        n_things += things & bit != 0
    if n_things == 0:
        return False
    n_to_skip = draw(seed, 0) % n_things
    source = 0
    while n_to_skip or not cave[source] & bit:
        n_to_skip -= cave[source] & bit != 0
        source += 1

    target = source
    for step in 1, 2:
        beyond = rules.adjacent[target, draw(seed, step) % 4]
        if beyond != WALL:
            target = beyond
    if cave[target] & bit or not may_lie(rules, kind, first.board, first.start, target):
        return False
    cave[source] ^= bit
    cave[target] ^= bit
    return evidence.sensed[kind, source] or evidence.sensed[kind, target]  # other moves shift the far ones


@inlined_kernel
def _deal_again(rules: RuleTables, kind: int, cave: Array, squares: Array, seed: int) -> bool:
    """Deal one kind of thing on these squares as the prior would. Return whether anything has changed."""
    bit = 1 << kind
    n_left = 0
    for square in squares:
        n_left += cave[square] & bit != 0
    has_changed = False
    for i, square in enumerate(squares):
        chance = rules.chances[kind] if rules.counts[kind] == INDEPENDENT else n_left / (len(squares) - i)
        is_here = chance > 0 and uniform(seed, i) < chance
        n_left -= is_here
        if is_here != (cave[square] & bit != 0):
            cave[square] ^= bit
            has_changed = True
    return has_changed
