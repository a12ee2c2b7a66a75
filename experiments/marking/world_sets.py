"""Sets of worlds by seed, chosen by what it takes to win them.

A world's kind is found by playing it with kba, the knowledge-based agent, which enters only squares that it
has proved safe. If kba gets the gold the world is solvable, with or without the arrow. If it gives up on gold
that could be reached, the world forces a guess.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from itertools import count

from experiments.runner.seeds import trial_game
from planners import make_agent
from wumpus import Action, Game, Rules, World
from wumpus.coverage import BASIC_SETTINGS, Coverage

SOLVABLE = "solvable"
NEEDS_ARROW = "needs_arrow"
FORCES_GUESS = "forces_guess"
KINDS = (SOLVABLE, NEEDS_ARROW, FORCES_GUESS)

COVERAGE = Coverage(
    "choosing worlds by what it takes to win them",
    BASIC_SETTINGS | {"walls"},
    "Choose them without that rule: their files can be played with it.",
)

MAX_MISSES = 2000  # worlds in a row that are of no wanted kind

# The format of the files that each course's simulator reads.
COURSE_FORMATS = {"uci": "numbers", "hcmus": "dots"}


def worlds_of_kind(
    rules: Rules, seed: int, kinds: Collection[str], needs_both: bool = False
) -> Iterator[World]:
    """Yield the worlds of this seed's trials, in order.

    With any `kinds`, only the worlds of one of those. With `needs_both`, only those with a wumpus and a gold.
    """
    misses = 0
    for trial in count():
        game = trial_game(rules, seed, trial)
        world = game.world
        lacks_one = needs_both and not (world.wumpuses and world.golds)
        if not lacks_one and (not kinds or kind_of(world, game.rules) in kinds):
            misses = 0
            yield world
            continue
        misses += 1
        if misses == MAX_MISSES:
            wanted = " or ".join(kind.replace("_", "-") for kind in kinds) or "one with a wumpus and a gold"
            raise ValueError(f"none of {MAX_MISSES:,} worlds in a row is {wanted} under these rules")


def kind_of(world: World, rules: Rules) -> str | None:
    """Which of KINDS a world is, without slip. None if no agent can win it, or if the step limit decides."""
    COVERAGE.check(rules)
    game = Game(world, rules.replace(fp=1, random_start=False, start=world.start, heading=world.heading))
    agent = make_agent("kba", game.rules)
    if not _can_be_won(world, game.rules):
        return None
    shot_for_gold = False
    while game.outcome is None:
        action = agent.process(game.percept)
        game.step(action)
        if action == Action.NO_OP:  # it has given up, where it cannot climb out
            break
        if action == Action.SHOOT and game.golds:
            shot_for_gold = True

    if game.golds:
        return None if game.outcome == "timeout" else FORCES_GUESS
    if rules.wins_by_climbing and game.outcome != "gold":
        return None
    return NEEDS_ARROW if shot_for_gold else SOLVABLE


def _can_be_won(world: World, rules: Rules) -> bool:
    """Whether an agent that saw the world could reach every gold and the exit, shooting its way if it may."""
    blocked = set(world.pits)
    if not rules.arrows:
        blocked.update(world.wumpuses)
    reached = {world.start}
    frontier = [world.start]
    while frontier:
        for square in rules.beside(frontier.pop()):
            if square and square not in blocked and square not in reached:
                reached.add(square)
                frontier.append(square)

    needed = set(world.golds)
    if rules.wins_by_climbing:
        needed.add(rules.exit_square(world.start))
    return bool(world.golds) and needed <= reached
