"""A knowledge base that knows the game (Russell and Norvig, section 7.7).

It starts from the axioms of its rules. It then takes in actions and percepts through the same two methods as
a belief, `observe` and `update`, and a sentence is entailed where the belief gives it probability 1.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache

from belief.base import ImpossiblePercept, game_over
from belief.bitset import MAX_SQUARES
from belief.logic.axioms import (
    Renaming,
    Statement,
    action_sentences,
    axioms,
    count_reason,
    percept_sentences,
    present_value,
)
from belief.logic.cnf import Cnf, conjunction_of, import_pysat, new_solver
from belief.logic.propositional import PropositionalKB
from belief.logic.sentences import Sentence, substituted
from belief.logic.symbols import GOLD, meaning, symbol
from belief.no_room import no_room_advice
from wumpus import Action, Percept, Rules
from wumpus.coverage import BASIC_SETTINGS, Coverage
from wumpus.dead_reckoning import Situation, first_situation, situation_after
from wumpus.rules import checked_rules, legal_action
from wumpus.terms import PERCEPTS, percept_code
from wumpus.trial_rules import as_told, check_hidden_size

COVERAGE = Coverage(
    "the knowledge base",
    BASIC_SETTINGS - {"fp", "random_start"} | {"walls"},
    "Logic needs to know the agent's square, with true senses and a wumpus that stays put; "
    "belief.WumpusBelief and uba do not",
)


class KnowledgeBase(PropositionalKB):
    """Propositional sentences, and what they entail.

    With `rules` it holds that game's axioms, and takes in percepts as a belief does. For the square (1, 2),
    P12 is a pit, W12 a live wumpus, G12 a gold, B12 a breeze, S12 a stench, OK12 that it is safe, and L12
    that the agent is there. From 10 on, write P10_3. There are also FacingEast and its like, HaveArrow,
    HaveGold and WumpusAlive, and where the size is hidden, Wall12 and Size4x5. All are about the present.

    Args:
        rules: The game, or None for a knowledge base that begins empty.

    Raises:
        ValueError: The rules have slip, a random start, sensor noise or a moving wumpus, the board has over
            1,024 squares, or a hidden size is not among their `sizes`.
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
            known = _only_axioms(self.rules).copy()
            self._symbols = known._symbols
            self._entries = known._entries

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
        self._add_evidence(statements, f"step 0: {percept} cannot come at the start")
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
        claim = f"step {now.steps}: unless the game has ended, {percept} cannot come after {action.name}"
        self._add_evidence(statements, claim)
        self._situation = now

    def _add_evidence(self, statements: Iterable[Statement | Renaming], claim: str) -> None:
        """Add all the statements; or if that is a contradiction, add none, and raise with the `claim`."""
        earlier = self._extent()
        renamings = []
        for statement in statements:
            if isinstance(statement, Renaming):
                self._symbols.rename(statement.symbol, statement.former)
                renamings.append(statement)
            else:
                self._add(*statement)
        if self._extent() == earlier or self._own_solver().solve():
            return
        rules, _ = self._rules_and_situation()
        advice = no_room_advice(rules, self._fits_without)
        self._forget_since(earlier)
        for renaming in renamings:
            self._symbols.rename(renaming.former, renaming.symbol)
        raise ImpossiblePercept(f"{claim} in any world that fits what is known{advice}")

    def _fits_without(self, things: Sequence[str]) -> bool:
        """Whether what is known would be consistent if the axioms counted none of these things."""
        reasons = set(map(count_reason, things))
        parts = []
        for entry in self._entries.values():
            if entry.reason in reasons:
                at_most, _ = entry.cnf.constraints
                parts.append(Cnf(constraints=[at_most._replace(n=0)]))
            else:
                parts.append(entry.cnf)
        return new_solver(conjunction_of(parts)).solve()

    def _rules_and_situation(self) -> tuple[Rules, Situation]:
        if self.rules is None or self._situation is None:
            raise ValueError("percepts need the game's axioms: use KnowledgeBase(rules)")
        return self.rules, self._situation

    def _interpreted(self, sentence: Sentence) -> Sentence:
        if self.rules is None:
            return sentence
        return substituted(sentence, self._interpreted_symbol)

    def _interpreted_symbol(self, name: str) -> Sentence:
        """Return what a name means now: itself, if it is a known symbol or the user's own."""
        rules, now = self._rules_and_situation()
        proposition = None if name in self._symbols else meaning(name, rules)
        return name if proposition is None else present_value(rules, now, proposition)


def _check_supported(rules: Rules) -> None:
    COVERAGE.check(rules)
    if rules.bounding_board.n_squares > MAX_SQUARES:
        raise ValueError(
            f"a knowledge base covers {MAX_SQUARES:,} squares, not a {rules.bounding_board} board"
        )


def _checked_percept(percept: Percept) -> Percept:
    """Return any five truth values as a `Percept`."""
    return PERCEPTS[percept_code(percept)]


@lru_cache(maxsize=16)
def _only_axioms(rules: Rules) -> PropositionalKB:
    """Return the axioms in CNF, which every game under these rules copies."""
    kb = PropositionalKB()
    for square in rules.bounding_board.squares:
        kb._symbols.variable(symbol(GOLD, square))  # golds that come by probability are in no axiom
    for sentence, reason in axioms(rules):
        kb._add(sentence, reason)
    return kb
