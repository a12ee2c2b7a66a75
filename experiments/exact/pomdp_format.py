"""The game in Cassandra's .pomdp format.

Every state that can be reached is numbered, and its transitions, observation and rewards are listed. The
format has no first percept, so each world gets a state before it, which any action leaves.

States have no step count, since solvers take a horizon. But no wumpus moves on a game's last step. So a step
in which one catches the agent earns only its action's reward, and leads to a state that charges the rest of
the death one step later. At the horizon that step never comes.

docs/researcher/other-libraries.md says how to read what a solver makes of it.
"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wumpus import Action, Model, Rules, State
from wumpus.coverage import BASIC_SETTINGS, Coverage
from wumpus.render.scene import sensed
from wumpus.support.checks import probability
from wumpus.support.files import atomic_write
from wumpus.support.progress import LoggedProgress
from wumpus.terms import PERCEPTS

# A further rule needs nothing here but a place in this list, unless it depends on the step count.
COVERAGE = Coverage("the .pomdp export", BASIC_SETTINGS | {"walls", "sensor_noise", "wumpus_moves"})
MAX_STATES = 500_000
FORMAT_VERSION = 1

_END = 0  # the one state for every ended game; the states before the first percept follow it
_OBSERVATIONS = {percept: sensed(percept).replace(", ", "-") for percept in PERCEPTS}


class _Caught(NamedTuple):
    """The state of an agent that a wumpus has caught, with the points that it has yet to be charged."""

    points: int


Numbers = dict[State | _Caught, int]


def write_pomdp(rules: Rules, path: Path, discount: float = 1.0) -> int:
    """Write a game to a .pomdp file, and return the number of its states."""
    COVERAGE.check(rules)
    model = Model(rules)
    probability("discount", discount)
    if model.n_worlds * _states_of_a_world(rules) > MAX_STATES:
        raise _too_large(rules)
    initial = model.initial()
    numbers = _numbered(model, list(initial), first=1 + len(initial))
    with atomic_write(path) as file:
        file.writelines(f"{line}\n".encode() for line in _lines(model, initial, numbers, discount))
    return 1 + len(initial) + len(numbers)


def _too_large(rules: Rules) -> ValueError:
    return ValueError(
        f"this game may pass an export's limit of {MAX_STATES:,} states; {_how_to_shrink(rules)}"
    )


def _how_to_shrink(rules: Rules) -> str:
    if rules.hide_size:
        return "its size is hidden, so every size counts; try --rule hide_size=false, with --size 3 or 2"
    longer_side = max(rules.bounding_board)
    if longer_side > 3:
        return "try --size 3 or --size 2"
    if longer_side > 2:
        return "try --size 2"
    if rules.least_score is not None:
        return "under a least score each score has its own states; try --rule least_score=none"
    return "try fewer wumpuses, golds or arrows"


def _states_of_a_world(rules: Rules) -> int:
    """Return a rough count of one world's states: poses, arrows, kills, places of gold and scores."""
    n_squares = rules.bounding_board.n_squares
    n_wumpuses = n_squares if rules.wumpuses is None else rules.wumpuses
    n_golds = n_squares if rules.golds is None else rules.golds
    if rules.may_release:
        n_places = n_squares
    elif n_golds > 1:
        n_places = 2  # lying or held
    else:
        n_places = 1
    n_shots = 1 if rules.arrows == "unlimited" else max(rules.arrows, 1)
    n_scores = 1 + abs(rules.least_score or 0)
    return int(n_squares * 4 * (1 + n_shots * 2**n_wumpuses) * n_places**n_golds * n_scores)


def solver_notes(discount: float) -> list[str]:
    """Return warnings about what outside solvers make of a file with this discount."""
    sarsop = "SARSOP stops on a discount of 1, so for it export with one below 1, such as --discount 0.99."
    julia = "POMDPFiles.jl ignores the start line, so give its solver that initial belief yourself."
    return [sarsop, julia] if discount == 1 else [julia]


def _outcomes(
    model: Model, state: State, action: Action
) -> Iterator[tuple[State | _Caught | None, float, int]]:
    """Yield each state that can follow, or None if the game ends; with its probability and the reward."""
    for after, chance in model.transition(state, action).items():
        reward = model.reward(state, action, after)
        if after.outcome is None:
            yield after._replace(steps=0), chance, reward
        elif after.square in after.things.wumpuses - state.things.wumpuses:
            own_reward = model.reward(state, action, after._replace(outcome=None))
            yield _Caught(reward - own_reward), chance, own_reward
        else:
            yield None, chance, reward


def _numbered(model: Model, states: list[State], first: int) -> Numbers:
    """Return a number for each state that can be reached from `states`, by breadth-first search."""
    numbers: Numbers = {state: first + i for i, state in enumerate(states)}
    progress = LoggedProgress()
    for done, state in enumerate(states):
        progress("Following the states found so far", done, len(states))
        for action in model.rules.actions:
            for after, _, _ in _outcomes(model, state, action):
                if after is not None and after not in numbers:
                    numbers[after] = first + len(numbers)
                    if isinstance(after, State):
                        states.append(after)
        if first + len(numbers) > MAX_STATES:
            raise _too_large(model.rules)
    return numbers


def _lines(model: Model, initial: dict[State, float], numbers: Numbers, discount: float) -> Iterator[str]:
    rules = model.rules
    yield f"# The wumpus world, from wumpus-pomdp (export format {FORMAT_VERSION}): {rules}"
    yield "# The first action does nothing but bring the first percept."
    yield f"# So solve this for a horizon of {rules.max_steps + 1}."
    yield from (f"# {note}" for note in solver_notes(discount))
    yield f"discount: {_decimal(discount)}\nvalues: reward\nstates: {1 + len(initial) + len(numbers)}"
    yield "actions: " + " ".join(action.name for action in rules.actions)
    yield "observations: " + " ".join([*_OBSERVATIONS.values(), "over"])
    yield "start: " + " ".join(["0.0", *map(_decimal, initial.values()), *["0.0"] * len(numbers)])
    yield f"T: * : {_END} : {_END} 1.0\nO: * : {_END} : over 1.0"
    for number, start in enumerate(initial, start=1):
        yield f"T: * : {number} : {numbers[start]} 1.0\nO: * : {number} : nothing 1.0"
    progress = LoggedProgress()
    for done, (state, number) in enumerate(numbers.items()):
        progress("Writing states", done, len(numbers))
        if isinstance(state, _Caught):
            charge = state.points / discount if discount else 0.0  # it comes a step late
            yield f"O: * : {number} : over 1.0\nT: * : {number} : {_END} 1.0"
            yield f"R: * : {number} : * : * {_decimal(charge)}"
            continue
        for percept, chance in model.observation_probabilities(state).items():
            yield f"O: * : {number} : {_OBSERVATIONS[percept]} {_decimal(chance)}"
        for action in rules.actions:
            chances: dict[int, float] = {}
            reward = 0.0
            for after, chance, points in _outcomes(model, state, action):
                target = _END if after is None else numbers[after]
                chances[target] = chances.get(target, 0.0) + chance
                reward += chance * points
            yield from (f"T: {action.name} : {number} : {to} {_decimal(p)}" for to, p in chances.items())
            yield f"R: {action.name} : {number} : * : * {_decimal(reward)}"


def _decimal(number: float) -> str:
    """Write a number without an exponent, which older parsers refuse."""
    return np.format_float_positional(number, precision=15, trim="0")
