"""Weighing sentences in a mixture, without listing its worlds.

The sentences are split into cases, one symbol at a time, until each case settles them. So "P22 | P31" has
three: a pit on (2,2); none there and one on (3,1); and neither. A case is a conjunction of a few facts, which
`joint` weighs in each component.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import numpy as np

from belief.bitset import pack, unpack
from belief.logic import symbols
from belief.logic.sentences import (
    AND,
    FALSE,
    IMPLIES,
    NOT,
    OR,
    TRUE,
    Compound,
    Exactly,
    Sentence,
    Symbol,
    all_of,
    any_of,
    negation,
    substituted,
)
from belief.logic.symbols import Proposition
from belief.mixture import Mixture
from belief.sentences.joint import BESIDE, FACTS_SHAPE, FORGOTTEN_DEAD, ON, chance_of_facts
from belief.sentences.propositions import about_the_agent, beside, symbols_in, too_long, within_smell
from wumpus import Rules
from wumpus.dynamics import GOLDS, PITS, WUMPUSES
from wumpus.jit.kernels import Array

# Each limit is a few seconds' work at most. The second is checked before any of its work is done.
MAX_SPLITTING = 1_500_000  # symbols and connectives, summed over the cases that a sentence is split into
MAX_WEIGHING = 100_000_000  # cases times components, with more for each that is hard to weigh

_COST_OF_A_CASE = 50  # towards MAX_SPLITTING, beside its symbols
_COST_OF_A_CLUE = 1.5  # the factor by which a breeze or a stench in a case slows its weighing

Case = dict[int, bool]  # the truth of some atoms, each of which says that a thing is ON or BESIDE a square


class Splitter:
    """Weighs sentences in a mixture, by splitting them into cases.

    It first rewrites them with two sorts of symbol. A flag, which is a str, is something that each component
    knows, such as the agent's square. An atom, which is an int, is something that a factor leaves to chance.
    """

    def __init__(self, mixture: Mixture, rules: Rules, meanings: Mapping[Symbol, Proposition]) -> None:
        self._mixture = mixture
        self._rules = rules
        self._n_squares = rules.bounding_board.n_squares
        self._atoms_shape = *FACTS_SHAPE[:2], self._n_squares
        self._flags: dict[Symbol, Array] = {}  # [component]
        self._work = 0

        # At [kind, square], whether any component's factor may have such a thing there.
        self._suspects = np.array([self._in_any(name) for name in ("pits", "wumpus", "gold", "visited")])
        self._suspects[FORGOTTEN_DEAD] = mixture.components["n_forgotten_dead"].any()
        self._rewritten = {name: self._rewrite(meaning) for name, meaning in meanings.items()}

    def weigh(self, claim: Sentence, condition: Sentence) -> tuple[float, float]:
        """Return the probability that the condition holds and the claim is false, and that both hold."""
        claim = substituted(claim, self._rewritten.__getitem__)
        condition = substituted(condition, self._rewritten.__getitem__)
        jobs = []
        cost = 0.0
        for indices in self._groups():
            flags = {name: bool(values[indices[0]]) for name, values in self._flags.items()}
            cases = list(self._cases(claim, condition, flags))
            components = self._mixture.components.take(indices)
            jobs.append((components, cases))
            cost += self._cost_of(components, [case for case, _ in cases])
        if cost > MAX_WEIGHING:
            n_cases = max(len(cases) for _, cases in jobs)
            raise too_long(f"weigh {n_cases:,} cases in each component of the belief")

        totals = [0.0, 0.0]
        scratch = self._mixture.components[:1].copy()
        for components, cases in jobs:
            for case, holds in cases:
                totals[holds] += chance_of_facts(
                    components, self._mixture.model, self._facts_of(case), scratch
                )
        return totals[False], totals[True]

    # Rewriting

    def _rewrite(self, proposition: Proposition) -> Sentence:
        """Return a proposition in terms of flags and atoms."""
        kind = proposition.kind
        if kind == symbols.WUMPUS_ALIVE:
            if self._rules.wumpuses is not None:
                return self._are_alive()
            return any_of(*(self._atom(WUMPUSES, ON, square) for square in range(self._n_squares)))
        if proposition.square is None or kind in (symbols.LOCATION, symbols.WALL):
            return self._flag(about_the_agent(self._mixture, self._rules, proposition))

        square = self._rules.bounding_board.index_of(proposition.square)
        if kind == symbols.BREEZE:
            return self._atom(PITS, BESIDE, square)
        if kind == symbols.STENCH:
            return self._stench_on(square)
        if kind == symbols.GOLD:
            return any_of(self._flag(self._has("gold_lying", [square])), self._atom(GOLDS, ON, square))
        pit = self._atom(PITS, ON, square)
        wumpus = all_of(self._are_alive(), self._atom(WUMPUSES, ON, square))
        if kind == symbols.SAFE:
            return negation(any_of(pit, wumpus))
        return pit if kind == symbols.PIT else wumpus

    def _stench_on(self, square: int) -> Sentence:
        places = (BESIDE, ON) if self._rules.stench_on_wumpus_square else (BESIDE,)
        wumpus = any_of(*(self._atom(WUMPUSES, place, square) for place in places))
        if not self._rules.stench_outlives_wumpus:
            return all_of(self._are_alive(), wumpus)
        dead = self._flag(self._has("dead", within_smell(self._rules, square)))
        return any_of(dead, wumpus, *(self._atom(FORGOTTEN_DEAD, place, square) for place in places))

    def _are_alive(self) -> Sentence:
        """Return the flag which says that the wumpuses of a component's factor are alive."""
        return self._flag(self._mixture.field("wumpus_alive"))

    def _flag(self, values: Array) -> Sentence:
        """Return a symbol with this value in each component, or a constant if they all agree."""
        if values.all():
            return TRUE
        if not values.any():
            return FALSE
        name = f"flag{len(self._flags)}"
        self._flags[name] = values
        return name

    def _atom(self, kind: int, place: int, square: int) -> Sentence:
        """Return the symbol for a thing of some kind ON or BESIDE a square, or FALSE if none can be."""
        squares = [square] if place == ON else beside(self._rules, square)
        if not self._suspects[kind, squares].any():
            return FALSE
        return int(np.ravel_multi_index((kind, place, square), self._atoms_shape))

    def _has(self, field: str, squares: list[int]) -> Array:
        """Return for each component whether one of its sets of squares has any of these."""
        words = self._words_of(field)
        wanted = pack(np.isin(np.arange(self._n_squares), squares)[None]).view(np.int64)
        return np.count_nonzero(words & wanted, axis=1) > 0

    def _in_any(self, field: str) -> Array:
        """Return for each square whether it is in one of the sets of squares of any component."""
        union = np.bitwise_or.reduce(self._words_of(field), axis=0)
        return unpack(union.view(self._mixture.model.only.dtype), self._n_squares)[0]

    def _words_of(self, field: str) -> Array:
        """Return one of the components' sets of squares at [component, word of 64 bits]."""
        masks = np.ascontiguousarray(self._mixture.field(field))
        return masks.view(np.int64).reshape(len(masks), -1)

    # Splitting

    def _groups(self) -> list[Array]:
        """Return the indices of the components, in groups that agree on every flag."""
        group_of = np.zeros(len(self._mixture.components), np.int64)
        for values in self._flags.values():
            halves = 2 * group_of + values
            group_of = (np.cumsum(np.bincount(halves) > 0) - 1)[halves]
        return np.split(np.argsort(group_of, kind="stable"), np.bincount(group_of).cumsum()[:-1])

    def _cases(
        self, claim: Sentence, condition: Sentence, flags: Mapping[Symbol, bool]
    ) -> Iterator[tuple[Case, bool]]:
        """Yield cases that exclude each other and make up the condition, each with the truth of the claim."""
        # Each entry has the sentences so far, the values that are yet to be put into them, and its case.
        pending: list[tuple[Sentence, Sentence, Mapping[Symbol, bool], Case]] = []
        pending.append((claim, condition, flags, {}))
        while pending:
            claim, condition, latest, case = pending.pop()
            self._spend(_COST_OF_A_CASE + len(case) // 10)
            condition = self._simplified(condition, latest)
            if condition is FALSE:
                continue
            claim = self._simplified(claim, latest)
            atom = next(symbols_in(all_of(condition, claim)), None)
            if atom is None:
                yield case, claim is TRUE
                continue
            assert isinstance(atom, int)
            pending.append((claim, condition, {atom: False}, case | {atom: False}))
            if self._may_add(atom, case):
                pending.append((claim, condition, {atom: True}, case | {atom: True}))

    def _may_add(self, atom: int, case: Case) -> bool:
        """Whether an atom may be true in a case: not if all the things of its kind are placed."""
        kind, place = self._kind_and_place(atom)
        if place == BESIDE or kind == FORGOTTEN_DEAD:
            return True
        return self._true_in(case).count((kind, ON)) != self._mixture.model.rules.counts[kind]

    def _kind_and_place(self, atom: int) -> tuple[int, int]:
        """Return the kind of thing that an atom speaks of, and whether it puts it ON or BESIDE a square."""
        _, n_places, n_squares = self._atoms_shape
        return divmod(atom // n_squares, n_places)

    def _true_in(self, case: Case) -> list[tuple[int, int]]:
        """Return the kind and the place of each atom that is true in a case."""
        return [self._kind_and_place(atom) for atom, is_true in case.items() if is_true]

    def _simplified(self, sentence: Sentence, values: Mapping[Symbol, bool]) -> Sentence:
        """Return what is left of a sentence once some symbols have values. No constant stays within it."""
        if isinstance(sentence, str | int):
            if sentence not in values:
                return sentence
            return TRUE if values[sentence] else FALSE

        self._spend(1 + len(sentence.operands))
        operands = [self._simplified(operand, values) for operand in sentence.operands]
        undecided = tuple(operand for operand in operands if operand is not TRUE and operand is not FALSE)
        n_true = sum(operand is TRUE for operand in operands)
        n_false = len(operands) - len(undecided) - n_true
        if isinstance(sentence, Exactly):
            if not 0 <= sentence.n - n_true <= len(undecided):
                return FALSE
            return Exactly(sentence.n - n_true, undecided) if undecided else TRUE
        if sentence.connective == AND:
            if n_false:
                return FALSE
            return all_of(*undecided) if undecided else TRUE
        if sentence.connective == OR:
            if n_true:
                return TRUE
            return any_of(*undecided) if undecided else FALSE
        if len(undecided) == len(operands):
            return Compound(sentence.connective, undecided)
        if sentence.connective == NOT:
            return FALSE if n_true else TRUE
        if sentence.connective == IMPLIES and (operands[0] is FALSE or operands[1] is TRUE):
            return TRUE
        # What is left is a biconditional, or an implication that has the truth of one.
        if not undecided:
            return TRUE if operands[0] is operands[1] else FALSE
        return undecided[0] if n_true else negation(undecided[0])

    def _spend(self, work: int) -> None:
        self._work += work
        if self._work > MAX_SPLITTING:
            raise too_long("split the sentence into too many cases")

    # Weighing

    def _cost_of(self, components: Array, cases: list[Case]) -> float:
        """Return the rough cost of weighing these cases: 1 for a simple case in one component."""
        clues = (np.ascontiguousarray(components[field]).view(np.uint8) for field in ("breezy", "smelly"))
        per_case = len(components) + sum(int(np.unpackbits(masks).sum()) for masks in clues)
        if self._rules.apart:
            per_case *= 20 * self._n_squares
        n_clues = [sum(place == BESIDE for _, place in self._true_in(case)) for case in cases]
        return per_case * sum(_COST_OF_A_CLUE**n for n in n_clues)

    def _facts_of(self, case: Case) -> Array:
        """Return a case as `chance_of_facts` takes it."""
        flags = np.zeros((2, np.prod(self._atoms_shape)), np.bool_)
        flags[np.fromiter(case.values(), np.int64), np.fromiter(case, np.int64)] = True
        return pack(np.moveaxis(flags.reshape(2, *self._atoms_shape), 0, 2))
