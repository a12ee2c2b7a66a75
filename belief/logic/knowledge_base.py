"""A knowledge base that knows the game."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain

from belief.bitset import MAX_SQUARES
from belief.errors import ImpossiblePercept, game_over
from belief.logic.axioms import GOLD, KINDS, WALL, Statement, axioms, symbol
from belief.logic.parser import parse
from belief.logic.propositional import PropositionalKB
from belief.logic.sentences import TRUE, Sentence, substituted
from belief.logic.transitions import (
    Change,
    Situation,
    action_sentences,
    first_situation,
    percept_sentences,
    situation_after,
)
from wumpus import Action, Percept, Rules
from wumpus.dealing import as_told
from wumpus.rules import checked_rules, legal_action
from wumpus.terms import PERCEPTS, percept_code

_ABOUT_A_SQUARE = re.compile(rf"({'|'.join(KINDS)})\d+(_\d+)?", re.IGNORECASE)


class KnowledgeBase(PropositionalKB):
    """Propositional sentences, and what they entail. Without `rules` it begins empty.

    With `rules` it holds that game's axioms, and takes in percepts as a belief does. For the square (1, 2),
    P12 is a pit, W12 a live wumpus, G12 a gold, B12 a breeze, S12 a stench, and OK12 that it is safe. From 10
    on, write P10_3. All are about the present. Where the size is hidden there are also Wall12 and Size4x5.

    >>> kb = KnowledgeBase()
    >>> kb.tell("B11 <=> (P12 | P21)")
    >>> kb.tell("~B11")
    >>> kb.ask("~P12"), kb.ask("P12"), kb.ask("P22")
    (True, False, None)
    """

    def __init__(self, rules: Rules | None = None) -> None:
        super().__init__()
        self.rules = None if rules is None else as_told(checked_rules(rules))
        self._situation: Situation | None = None
        if self.rules is not None:
            _check_covered(self.rules)
            self._situation = first_situation(self.rules)
            vars(self).update(_with_axioms(self.rules).__getstate__())

    @property
    def situation(self) -> Situation:
        """The agent's `square`, `heading`, `arrows`, `golds_held` and `steps`."""
        return self._game()[1]

    def observe(self, percept: Percept) -> None:
        """Take in the first percept, which comes before any action."""
        (rules, now), percept = self._game(), PERCEPTS[percept_code(percept)]
        if now.steps:
            raise ValueError("observe takes the first percept only; use update(action, percept) after that")
        statements = chain(
            action_sentences(rules, now, Action.NO_OP, percept), percept_sentences(now, percept)
        )
        self._take_in(
            statements, now._replace(glitter=percept.glitter), f"{percept} cannot come at the start"
        )

    def update(self, action: Action | str, percept: Percept) -> None:
        """Take in an action and the percept that followed. That the game went on is evidence too."""
        rules, before = self._game()
        if before.steps == rules.max_steps:
            raise game_over(rules, before.steps)
        action, percept = legal_action(rules, action), PERCEPTS[percept_code(percept)]
        now = situation_after(rules, before, action, percept)
        statements = chain(action_sentences(rules, before, action, percept), percept_sentences(now, percept))
        self._take_in(
            statements, now, f"unless the game has ended, {percept} cannot come after {action.name}"
        )

    def _take_in(self, statements: Iterable[Statement | Change], now: Situation, complaint: str) -> None:
        earlier, n_known = self.__getstate__(), len(self._entries)
        for each in statements:
            if isinstance(each, Change):
                self._rename(*each)
            else:
                self._add(*each)
        if len(self._entries) > n_known and self._model_with(TRUE) is None:
            vars(self).update(earlier)
            raise ImpossiblePercept(f"step {now.steps}: {complaint} in any world that fits what is known")
        self._situation = now

    def _game(self) -> tuple[Rules, Situation]:
        if self.rules is None or self._situation is None:
            raise ValueError("percepts need the game's axioms: use KnowledgeBase(rules)")
        return self.rules, self._situation

    def _parse(self, text: str) -> Sentence:
        return substituted(parse(text), self._checked_symbol)

    def _checked_symbol(self, name: str) -> str:
        """A mistyped square would otherwise be a new symbol, of which nothing is known."""
        if self.rules is None or name in self._variables or not _ABOUT_A_SQUARE.fullmatch(name):
            return name
        if name.startswith(WALL) and self.rules.size:
            raise ValueError(f"these rules tell the size, so there is no symbol {name}")
        raise ValueError(
            f"{name} names no square of the {self.rules.bounding_board} board; "
            "write a capital P, W, G, B, S or OK, and then x and y, as in P12 or P10_3"
        )


def _check_covered(rules: Rules) -> None:
    if rules.fp != 1 or rules.random_start:
        cause = "after a random start" if rules.fp == 1 else f"under slip (fp={rules.fp})"
        raise ValueError(
            f"a knowledge base needs to know the agent's square, and {cause} it cannot; "
            "belief.WumpusBelief gives the exact probabilities there"
        )
    if rules.bounding_board.n_squares > MAX_SQUARES:
        raise ValueError(
            f"a knowledge base covers {MAX_SQUARES:,} squares, not a {rules.bounding_board} board"
        )


@lru_cache(maxsize=16)
def _with_axioms(rules: Rules) -> PropositionalKB:
    known = PropositionalKB()
    for square in rules.bounding_board.squares:
        known._variable(symbol(GOLD, square))  # golds that come by probability are in no axiom
    for statement in axioms(rules):
        known._add(*statement)
    return known
