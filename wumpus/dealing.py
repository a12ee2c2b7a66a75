"""From rules that draw their size or start to those of one game, and to what its agent is told."""

from __future__ import annotations

from bisect import bisect
from functools import lru_cache
from itertools import accumulate

from wumpus.board import Board, Size
from wumpus.rules import Rules, all_settings
from wumpus.settings import AMOUNTS, Settings
from wumpus.support.random_streams import draw
from wumpus.terms import Square

DEALING = (
    *("size", "sizes", "start", "heading", "random_start", "pit_region", "apart", "gold_may_be_on_start"),
    *AMOUNTS,
    *AMOUNTS.values(),
)

# Counters of the world's stream. Those from 0 up deal the world itself.
_SIZE, _START = -4, -5


def is_drawn(rules: Rules) -> bool:
    return rules.size is None or rules.mechanics.start == "anywhere"


def drawn(rules: Rules, seed: int) -> Rules:
    """The rules of the world with this seed. Stored results replay through this, so it must never change."""
    if not is_drawn(rules):
        return rules
    boards, totals = _cumulative_weights(rules)
    board = boards[bisect(totals, draw(seed, _SIZE) % totals[-1])]
    return settled(rules, board.size, board.square_at(draw(seed, _START) % board.n_squares))


@lru_cache(maxsize=64)
def _cumulative_weights(rules: Rules) -> tuple[list[Board], list[int]]:
    return list(rules.boards), list(accumulate(rules.boards.values()))


@lru_cache(maxsize=4096)
def settled(rules: Rules, size: Size, start: Square) -> Rules:
    """The rules on a board of this size; and with this start, if theirs may be anywhere."""
    if rules.mechanics.start == "anywhere":
        return rules.replace(size=size, start=start)
    return rules if rules.size == size else rules.replace(size=size)


def all_settled(rules: Rules) -> list[Rules]:
    """All that `drawn` can give."""
    n_starts = None if rules.mechanics.start == "anywhere" else 1
    return [settled(rules, board.size, start) for board in rules.boards for start in board.squares[:n_starts]]


def settings_that_deal(rules: Rules) -> Settings:
    """Rules that agree on these deal the same world from a seed."""
    settings = all_settings(rules) | ({} if rules.size is None else {"sizes": None})
    return {name: settings[name] for name in DEALING}


@lru_cache(maxsize=4096)
def as_told(rules: Rules, hide_fp: bool = False) -> Rules:
    """Without what the agent may not know."""
    hidden = ["fp"] * hide_fp + ["size"] * rules.mechanics.hide_size
    return rules.replace(**dict.fromkeys(hidden)) if hidden else rules
