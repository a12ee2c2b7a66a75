"""The probability of a sentence of logic, such as "P22 & ~P31", given another.

This is inference by enumeration (Russell and Norvig, section 12.3): P(a | b) is the weight of the states in
which both hold, over the weight of those where b does. A list of states is simply gone through. A mixture's
worlds are too many for that, so `cases` goes through the sentences' cases instead.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache, reduce

import numpy as np

from belief.distribution import Distribution
from belief.general.weighted import WeightedStates
from belief.logic import symbols
from belief.logic.parser import parse
from belief.logic.sentences import AND, IFF, NOT, OR, TRUE, Exactly, Sentence, Symbol
from belief.logic.symbols import Proposition
from belief.mixture import Mixture
from belief.sentences.cases import Splitter
from belief.sentences.propositions import (
    about_the_agent,
    beside,
    meaning_of,
    symbols_in,
    too_long,
    within_smell,
)
from wumpus import Rules
from wumpus.dynamics import HAS_DEAD_WUMPUS, HAS_GOLD, HAS_PIT, HAS_WUMPUS
from wumpus.jit.kernels import Array

MAX_LOOKUPS = 500_000_000  # symbols times parts: a few seconds' work


def probability(distribution: Distribution, rules: Rules, sentence: str, given: str | None) -> float:
    """Return the probability of a sentence. `WumpusBelief.probability` describes the arguments and errors."""
    claim = parse(sentence)
    condition = TRUE if given is None else parse(given)
    names = [*symbols_in(claim), *symbols_in(condition)]
    meanings = {name: meaning_of(str(name), rules) for name in dict.fromkeys(names)}
    if isinstance(distribution, Mixture):
        _check_lookups(len(meanings), distribution)
        p_false, p_true = Splitter(distribution, rules, meanings).weigh(claim, condition)
    else:
        assert isinstance(distribution, WeightedStates)
        _check_lookups(len(names), distribution)
        p_false, p_true = _weigh_states(distribution, rules, meanings, claim, condition)

    if p_true + p_false == 0:
        is_sample = isinstance(distribution, WeightedStates) and not distribution.is_exact
        why = "no particle of this approximate belief fits it" if is_sample else "it has probability 0"
        raise ValueError(f"cannot condition on {given!r:.200}, since {why}")
    return p_true / (p_true + p_false)  # exactly 0 or 1 if it is certain


def _check_lookups(n_symbols: int, distribution: Distribution) -> None:
    if n_symbols * len(distribution.weights) > MAX_LOOKUPS:
        raise too_long(f"look up {n_symbols:,} symbols in each of {len(distribution.weights):,} parts")


def _weigh_states(
    states: WeightedStates,
    rules: Rules,
    meanings: Mapping[Symbol, Proposition],
    claim: Sentence,
    condition: Sentence,
) -> tuple[float, float]:
    """Return the weights of the states that fit the condition and in which the claim is false, and true."""

    @cache
    def truth_of_symbol(name: Symbol) -> Array:
        return _truth_in_states(states, rules, meanings[name])

    def truth_of(sentence: Sentence) -> Array:
        if isinstance(sentence, str | int):
            return truth_of_symbol(sentence)
        operands = map(truth_of, sentence.operands)
        nowhere = np.zeros(len(states.weights), np.bool_)
        if isinstance(sentence, Exactly):
            return sum(operands, nowhere.astype(np.int32)) == sentence.n
        if sentence.connective == AND:
            return reduce(np.logical_and, operands, ~nowhere)
        if sentence.connective == OR:
            return reduce(np.logical_or, operands, nowhere)
        if sentence.connective == NOT:
            return ~next(operands)
        left, right = operands
        return left == right if sentence.connective == IFF else ~left | right

    fits = truth_of(condition)
    holds = truth_of(claim)
    return float(states.weights[fits & ~holds].sum()), float(states.weights[fits & holds].sum())


def _truth_in_states(states: WeightedStates, rules: Rules, proposition: Proposition) -> Array:
    """Return for each state whether a proposition holds."""

    def has_any(things: int, squares: list[int]) -> Array:
        return np.count_nonzero(states.states.caves[:, squares] & things, axis=1) > 0

    kind = proposition.kind
    if kind == symbols.WUMPUS_ALIVE:
        return states.field("wumpus_alive")
    if proposition.square is None or kind in (symbols.LOCATION, symbols.WALL):
        return about_the_agent(states, rules, proposition)
    square = rules.bounding_board.index_of(proposition.square)
    if kind == symbols.SAFE:
        return ~has_any(HAS_PIT | HAS_WUMPUS, [square])
    if kind == symbols.BREEZE:
        return has_any(HAS_PIT, beside(rules, square))
    if kind == symbols.STENCH:
        smelling = HAS_WUMPUS | HAS_DEAD_WUMPUS if rules.stench_outlives_wumpus else HAS_WUMPUS
        return has_any(smelling, within_smell(rules, square))
    return has_any({symbols.PIT: HAS_PIT, symbols.WUMPUS: HAS_WUMPUS, symbols.GOLD: HAS_GOLD}[kind], [square])
