"""Sets of worlds by seed, chosen by what it takes to win them."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from itertools import count

from experiments.runner.seeds import trial_game
from planners import make_agent
from wumpus import Game, Rules, World
from wumpus.board import Board
from wumpus.terms import Action

SOLVABLE, NEEDS_ARROW, FORCES_GUESS = KINDS = "solvable", "needs_arrow", "forces_guess"

MAX_MISSES = 2000  # worlds in a row that are of no wanted kind

# The files that each course's simulator reads.
COURSE_FORMATS = {"uci": "numbers", "hcmus": "dots"}


def worlds_of_kind(
    rules: Rules, seed: int, kinds: Collection[str], needs_both: bool = False
) -> Iterator[World]:
    """The worlds of this seed's trials, in order; with any `kinds`, only those of one of them.

    A grid cannot hold a world with no wumpus or no gold, so `needs_both` leaves those out.
    """
    misses = 0
    for trial in count():
        game = trial_game(rules, seed, trial)
        fits = not needs_both or (game.world.wumpuses and game.world.golds)
        misses = 0 if fits and (not kinds or kind_of(game.world, game.rules) in kinds) else misses + 1
        if misses == MAX_MISSES:
            wanted = " or ".join(kind.replace("_", "-") for kind in kinds) or "one with a wumpus and a gold"
            raise ValueError(f"none of {MAX_MISSES:,} worlds in a row is {wanted} under these rules")
        if not misses:
            yield game.world


def kind_of(world: World, rules: Rules) -> str | None:
    """By how kba fares without slip. None if no agent can win it, or if the step limit decides."""
    known_start = {"random_start": False, "start": world.start, "heading": world.heading}
    game = Game(world, rules.replace(fp=1, **known_start))
    agent, n_shots, action = make_agent("kba", game.rules), 0, None
    if not _can_be_won(world, game.rules):
        return None
    while game.outcome is None and action != Action.NO_OP:
        game.step(action := agent.process(game.percept))
        n_shots += action == Action.SHOOT and bool(game.golds)
    if not game.golds and (game.outcome == "gold" or not rules.mechanics.wins_by_climbing):
        return NEEDS_ARROW if n_shots else SOLVABLE
    return FORCES_GUESS if game.golds and game.outcome != "timeout" else None


def _can_be_won(world: World, rules: Rules) -> bool:
    """Whether an agent that saw the world could reach every gold and the exit, shooting its way if it may."""
    blocked = {*world.pits, *(() if rules.arrows else world.wumpuses)}
    board, reached = Board.of(world.size), [world.start]
    for square in reached:
        reached += [
            each for each in board.beside(square) if each and each not in blocked and each not in reached
        ]
    needed = [*world.golds, *[rules.exit] * (rules.mechanics.wins_by_climbing and rules.exit != "start")]
    return bool(world.golds) and set(needed) <= set(reached)
