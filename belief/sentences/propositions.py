"""What the symbols of a sentence say, as far as that is the same for a list of states and for a mixture."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from belief.base import BeliefTooLarge
from belief.general.weighted import WeightedStates
from belief.logic import symbols
from belief.logic.sentences import Sentence, Symbol
from belief.logic.symbols import Proposition
from belief.mixture import Mixture
from wumpus import Rules
from wumpus.jit.kernels import Array


def symbols_in(sentence: Sentence) -> Iterator[Symbol]:
    """Yield the symbols of a sentence from left to right, each as often as it occurs."""
    if isinstance(sentence, str | int):
        yield sentence
    else:
        for operand in sentence.operands:
            yield from symbols_in(operand)


def meaning_of(name: str, rules: Rules) -> Proposition:
    """Return what a symbol says of the game, or raise a ValueError if it says nothing."""
    meaning = symbols.meaning(name, rules)
    if meaning is None:
        raise ValueError(
            f"{name:.80} says nothing of the game, so it has no probability; "
            "write P, W, G, B, S, OK or L with a square, as in P12, or HaveArrow, HaveGold or WumpusAlive"
        )
    return meaning


def too_long(work: str) -> BeliefTooLarge:
    """Return the error for a sentence that would take too much work, which `work` names."""
    return BeliefTooLarge(
        f"this probability would take too long: it would {work}; "
        "ask about fewer squares, or estimate it from sample_states"
    )


def about_the_agent(distribution: Mixture | WeightedStates, rules: Rules, proposition: Proposition) -> Array:
    """Return for each part whether a proposition holds that speaks of no pit, wumpus or gold in the cave."""
    kind, square, heading, board = proposition
    if kind == symbols.FACING:
        return distribution.field("heading") == heading
    if kind == symbols.HAVE_ARROW:
        return distribution.field("arrows") != 0
    if kind == symbols.HAVE_GOLD:
        return distribution.field("golds_held") != 0
    if kind == symbols.SIZE:
        return np.array([possible == board for possible in rules.boards])[distribution.field("board")]
    assert square is not None
    if kind == symbols.WALL:
        is_off_board = np.array([not possible.holds(*square) for possible in rules.boards])
        return is_off_board[distribution.field("board")]
    return distribution.field("square") == rules.bounding_board.index_of(square)


def beside(rules: Rules, square: int) -> list[int]:
    """Return the indices of the squares beside one, with no wall between."""
    board = rules.bounding_board
    return [board.index_of(near) for near in rules.beside(board.square_at(square)) if near]


def within_smell(rules: Rules, square: int) -> list[int]:
    """Return the indices of the squares from which a wumpus would give a stench on this one."""
    return [square, *beside(rules, square)] if rules.stench_on_wumpus_square else beside(rules, square)
