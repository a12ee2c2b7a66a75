"""The rules of one trial, and what its agent is told of them.

A run's rules may leave the board's size and the start to chance. `drawn` settles both from a world's seed,
which gives the rules that the game is played by. `as_told` then takes out what the agent may not know: a
hidden size, and fp if that is hidden too. The told rules must be a true prior for the game: they allow the
trial's world, and they weigh each board by all that the agent knows.
"""

from __future__ import annotations

import math
from bisect import bisect
from functools import lru_cache
from itertools import accumulate

from wumpus.board import HOME, Board, Size
from wumpus.rules import Rules, misfits
from wumpus.setting_checks import MAX_WEIGHT, board_weights
from wumpus.settings import AMOUNTS, Settings
from wumpus.support.random_streams import draw
from wumpus.terms import Square

# The settings that decide which world a seed gives.
WORLD_SETTINGS = (
    "size",
    "sizes",
    "start",
    "heading",
    "random_start",
    "pit_region",
    "apart",
    "gold_may_be_on_start",
    *AMOUNTS.keys(),
    *AMOUNTS.values(),
)

# Counters for draws from a world's seed. `initial_states` lists the others that are in use.
_SIZE_COUNTER, _START_COUNTER = -4, -5


def is_drawn(rules: Rules) -> bool:
    """Return whether each trial draws its size or its start."""
    return rules.size is None or rules.start == "anywhere"


def drawn(rules: Rules, seed: int) -> Rules:
    """Return the rules of the world with this seed. Stored results replay through these draws."""
    if not is_drawn(rules):
        return rules
    boards, totals = _cumulative_weights(rules)
    board = boards[bisect(totals, draw(seed, _SIZE_COUNTER) % totals[-1])]
    start = board.square_at(draw(seed, _START_COUNTER) % board.n_squares)
    return settled(rules, board.size, start)


@lru_cache(maxsize=64)
def _cumulative_weights(rules: Rules) -> tuple[list[Board], list[int]]:
    return list(rules.boards), list(accumulate(rules.boards.values()))


@lru_cache(maxsize=4096)
def settled(rules: Rules, size: Size, start: Square) -> Rules:
    """Return the rules on a board of this size; and with this start, if theirs may be anywhere."""
    if rules.start != "anywhere":
        return rules if rules.size == size else rules.replace(size=size)
    if rules.size is None and rules.hide_size:
        return rules.replace(size=size, start=start, sizes=_sizes_given_a_start(rules))
    return rules.replace(size=size, start=start)


def _sizes_given_a_start(rules: Rules) -> dict[str, int]:
    """Return the weights of the hidden sizes for an agent that is told which start was drawn.

    This is Bayes' rule: a board of n squares draws any one of them with probability 1/n. `as_told` leaves out
    the boards that do not have that square.
    """
    odds = {board: weight / board.n_squares for board, weight in rules.boards.items()}
    common_multiple = math.lcm(*(board.n_squares for board in odds))
    scale = min(common_multiple, MAX_WEIGHT / max(odds.values()))  # weights are whole numbers, with a limit
    return {str(board): max(round(odds[board] * scale), 1) for board in odds}


def all_settled(rules: Rules) -> list[Rules]:
    """Return all the rules that `drawn` can return."""
    every = []
    for board in rules.boards:
        starts = board.squares if rules.start == "anywhere" else [HOME]
        every += [settled(rules, board.size, start) for start in starts]
    return every


def world_settings(rules: Rules) -> Settings:
    """Return the values of the WORLD_SETTINGS. Rules that agree on them give the same world from a seed."""
    settings = {name: getattr(rules, name) for name in WORLD_SETTINGS}
    if rules.size is not None:
        settings["sizes"] = None
    return settings


@lru_cache(maxsize=4096)
def as_told(rules: Rules, hide_fp: bool = False) -> Rules:
    """Return the rules without what the agent may not know."""
    if rules.hide_size:
        rules = _with_size_hidden(rules)
    if hide_fp:
        rules = rules.replace(fp=None)
    return rules


def _with_size_hidden(rules: Rules) -> Rules:
    """Return the rules with no size, and with only those of their `sizes` on which they can be played.

    An agent that is told that it starts on (6, 1), or that there are five pits, can rule out small boards.
    """
    weights = board_weights(rules.sizes or ())
    playable = {str(board): weight for board, weight in weights.items() if not any(misfits(rules, board))}
    if len(playable) == len(weights):
        return rules.replace(size=None)
    if not playable:
        reason = next(misfits(rules, max(weights)))
        raise ValueError(
            f"these rules fit none of the sizes that the agent is told: {reason}; "
            "set hide_size = false, or other sizes"
        )
    return rules.replace(size=None, sizes=playable)


def check_hidden_size(rules: Rules) -> None:
    """Refuse a hidden size that is not among the `sizes`, for a belief that would take it to be impossible.

    Call this on the game's own rules, since the told ones no longer have the size.
    """
    if rules.hide_size and rules.size is not None and rules.board not in board_weights(rules.sizes or ()):
        raise ValueError(
            f"{rules.board} is not among the sizes that the agent is told, so its belief would be wrong; "
            "set hide_size = false, or other sizes"
        )
