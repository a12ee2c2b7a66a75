"""A knowledge base that knows the game (Russell and Norvig, section 7.7).

It starts from the axioms of its rules. It then takes in actions and percepts through the same two methods as
a belief, `observe` and `update`, and a sentence is entailed where the belief gives it probability 1.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache

from belief.base import ImpossiblePercept, game_over
from belief.bitset import MAX_SQUARES
from belief.logic.axioms import (
    GOLD,
    KINDS,
    WALL,
    Renaming,
    Statement,
    action_sentences,
    axioms,
    percept_sentences,
    symbol,
)
from belief.logic.cnf import import_pysat
from belief.logic.propositional import PropositionalKB
from belief.logic.sentences import TRUE, Sentence, parse, substituted
from wumpus import Action, Percept, Rules
from wumpus.dead_reckoning import Situation, first_situation, situation_after
from wumpus.rules import checked_rules, legal_action
from wumpus.terms import PERCEPTS, percept_code
from wumpus.trial_rules import as_told, check_hidden_size

_ABOUT_A_SQUARE = re.compile(rf"({'|'.join(KINDS)})\d+(_\d+)?", re.IGNORECASE)


class KnowledgeBase(PropositionalKB):
    """Propositional sentences, and what they entail.

    With `rules` it holds that game's axioms, and takes in percepts as a belief does. For the square (1, 2),
    P12 is a pit, W12 a live wumpus, G12 a gold, B12 a breeze, S12 a stench, and OK12 that it is safe. From 10
    on, write P10_3. All are about the present. Where the size is hidden there are also Wall12 and Size4x5.

    Args:
        rules: The game, or None for a knowledge base that begins empty.

    Raises:
        ValueError: Under these rules the agent cannot know its square, the board has over 1,024 squares, or a
            hidden size is not among their `sizes`.
        TypeError: `rules` is not a `Rules`.
        ImportError: python-sat is not installed.

    Examples:
        >>> kb = KnowledgeBase()
        >>> kb.tell("B11 <=> (P12 | P21)")
        >>> kb.tell("~B11")
        >>> kb.ask("~P12"), kb.ask("P12"), kb.ask("P22")
        (True, False, None)
    """

    def __init__(self, rules: Rules | None = None) -> None:
        import_pysat()  # to fail here, and not in the middle of a game
        super().__init__()
        self.rules: Rules | None = None
        self._situation: Situation | None = None
        if rules is not None:
            check_hidden_size(checked_rules(rules))
            self.rules = as_told(rules)
            _check_supported(self.rules)
            self._situation = first_situation(self.rules)
            self._know_only(_only_axioms(self.rules))

    @property
    def situation(self) -> Situation:
        """The agent's `square`, `heading`, `arrows`, `golds_held` and `steps`.

        Raises:
            ValueError: The knowledge base has no rules.
        """
        _, situation = self._rules_and_situation()
        return situation

    def observe(self, percept: Percept) -> None:
        """Take in the first percept, which comes before any action.

        Args:
            percept: What the agent senses on the start square.

        Raises:
            ImpossiblePercept: It contradicts what is known, which then stays as it was.
            ValueError: The knowledge base has no rules, or has already taken in an action.
        """
        rules, start = self._rules_and_situation()
        percept = _checked_percept(percept)
        if start.steps:
            raise ValueError("observe takes the first percept only; use update(action, percept) after that")
        # As after NO_OP, there can be no bump and no scream.
        statements = [
            *action_sentences(rules, start, Action.NO_OP, percept),
            *percept_sentences(start, percept),
        ]
        if not self._add_if_consistent(statements):
            raise _impossible(0, f"{percept} cannot come at the start")
        self._situation = start._replace(glitter=percept.glitter)

    def update(self, action: Action | str, percept: Percept) -> None:
        """Take in an action and the percept that followed. That the game went on is evidence too.

        Args:
            action: What the agent did, or its name.
            percept: What the agent sensed afterwards.

        Raises:
            ImpossiblePercept: It contradicts what is known, which then stays as it was.
            ValueError: The knowledge base has no rules, the game has no such action, or no step is left.
        """
        rules, before = self._rules_and_situation()
        if before.steps == rules.max_steps:
            raise game_over(rules, before.steps)
        action = legal_action(rules, action)
        percept = _checked_percept(percept)
        now = situation_after(rules, before, action, percept)
        statements = [*action_sentences(rules, before, action, percept), *percept_sentences(now, percept)]
        if not self._add_if_consistent(statements):
            raise _impossible(
                now.steps, f"unless the game has ended, {percept} cannot come after {action.name}"
            )
        self._situation = now

    def _add_if_consistent(self, statements: Iterable[Statement | Renaming]) -> bool:
        """Add all the statements and return True; or if they lead to a contradiction, none and False."""
        earlier = PropositionalKB()
        earlier._know_only(self)
        for statement in statements:
            if isinstance(statement, Renaming):
                self._symbols.rename(statement.symbol, statement.former)
            else:
                self._add(*statement)
        has_news = len(self._entries) > len(earlier._entries)
        if has_news and not self._is_consistent_with(TRUE):
            self._know_only(earlier)
            return False
        return True

    def _rules_and_situation(self) -> tuple[Rules, Situation]:
        if self.rules is None or self._situation is None:
            raise ValueError("percepts need the game's axioms: use KnowledgeBase(rules)")
        return self.rules, self._situation

    def _parse(self, text: str) -> Sentence:
        return substituted(parse(text), self._checked_symbol)

    def _checked_symbol(self, name: str) -> str:
        """Return the name, unless it is a mistyped square, which would pass for a new and unknown symbol."""
        if self.rules is None or name in self._symbols.variables or not _ABOUT_A_SQUARE.fullmatch(name):
            return name
        if name.startswith(WALL) and self.rules.size:
            raise ValueError(f"these rules tell the size, so there is no symbol {name}")
        raise ValueError(
            f"{name} names no square of the {self.rules.bounding_board} board; "
            "write a capital P, W, G, B, S or OK, and then x and y, as in P12 or P10_3"
        )


def _check_supported(rules: Rules) -> None:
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


def _checked_percept(percept: Percept) -> Percept:
    """Return any five truth values as a `Percept`."""
    return PERCEPTS[percept_code(percept)]


def _impossible(step: int, claim: str) -> ImpossiblePercept:
    return ImpossiblePercept(f"step {step}: {claim} in any world that fits what is known")


@lru_cache(maxsize=16)
def _only_axioms(rules: Rules) -> PropositionalKB:
    """Return the axioms in CNF, which every game under these rules copies."""
    kb = PropositionalKB()
    for square in rules.bounding_board.squares:
        kb._symbols.variable(symbol(GOLD, square))  # golds that come by probability are in no axiom
    for sentence, reason in axioms(rules):
        kb._add(sentence, reason)
    return kb
