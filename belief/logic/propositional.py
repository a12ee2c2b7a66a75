"""Tell and ask for any propositional sentences (Russell and Norvig, sections 7.1 and 7.5).

A knowledge base entails a sentence just if the knowledge base and the sentence's negation are unsatisfiable
together. So every question here is put to a SAT solver, and a model that it finds is a counter-model.
"""

from __future__ import annotations

import copy
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

from belief.logic.cnf import (
    AtMost,
    Clause,
    Solver,
    add_to_solver,
    clause_text,
    clauses_of,
    constraint_clauses,
    constraints_of,
    new_solver,
)
from belief.logic.proof import Premise, Proof, minimal_core, refute, write_proof
from belief.logic.sentences import Exactly, Sentence, negation, parse, substituted, text_of

_MAX_SHOWN = 30  # true symbols of a counter-model, in an error

Self = TypeVar("Self", bound="PropositionalKB")


class SymbolTable:
    """The solver's variable for each symbol, numbered from 1."""

    def __init__(self) -> None:
        self.names: list[str] = []  # [variable - 1]; empty for one that the conversion to CNF added
        self.variables: dict[str, int] = {}

    def variable(self, name: str) -> int:
        """Return the symbol's variable, which is a new one if the symbol is new."""
        if name not in self.variables:
            self.variables[name] = self.new_variable(name)
        return self.variables[name]

    def new_variable(self, name: str = "") -> int:
        """Return a variable that is not yet in use."""
        self.names.append(name)
        return len(self.names)

    def name(self, variable: int) -> str:
        """Return the variable's symbol, or a name such as Aux_9 if it has none."""
        if variable <= len(self.names) and self.names[variable - 1]:
            return self.names[variable - 1]
        return f"Aux_{variable}"

    def rename(self, old: str, new: str) -> None:
        """Give a variable another symbol. All sentences so far are then about `new`, and `old` is free."""
        variable = self.variables.pop(old)
        self.variables[new] = variable
        self.names[variable - 1] = new

    def clauses(self, sentence: Sentence) -> list[Clause]:
        """Return the clauses of a sentence whose symbols are names, adding any variables that they need."""
        return clauses_of(substituted(sentence, self.variable), self.new_variable)

    def copy(self) -> SymbolTable:
        """Return an independent table."""
        table = SymbolTable()
        table.names = self.names.copy()
        table.variables = self.variables.copy()
        return table


class _Entry(NamedTuple):
    """Why a sentence is known, and the sentence as the solver takes it."""

    reason: str
    clauses: Sequence[Clause] = ()
    constraints: Sequence[AtMost] = ()


class PropositionalKB:
    """Sentences, and what they entail.

    They are kept with variables in place of their symbols, so that renaming a symbol changes them all.
    """

    def __init__(self) -> None:
        self._symbols = SymbolTable()
        self._entries: dict[Sentence | Exactly, _Entry] = {}
        self._solver: Solver | None = None  # built at the first question, and then kept up to date

    def tell(self, sentence: str) -> None:
        """Add a sentence to what is known.

        Args:
            sentence: Text such as "B11 <=> (P12 | P21)".

        Raises:
            ValueError: It cannot be parsed, or it contradicts what is known, so anything would follow.
        """
        parsed = self._parse(sentence)
        if not self._is_consistent_with(parsed):
            raise ValueError(f"{sentence[:100]} contradicts what is known; prove() of its negation shows why")
        self._add(parsed, "told")

    def ask(self, sentence: str) -> bool | None:
        """Ask whether a sentence follows from what is known.

        Args:
            sentence: Text such as "P22 | P31".

        Returns:
            True if the sentence is entailed, False if its negation is, and otherwise None.

        Raises:
            ValueError: The sentence cannot be parsed.
        """
        parsed = self._parse(sentence)
        if not self._is_consistent_with(negation(parsed)):
            return True
        if not self._is_consistent_with(parsed):
            return False
        return None

    def entails(self, sentence: str) -> bool:
        """Ask whether a sentence must be true.

        Args:
            sentence: Text such as "~P12".

        Returns:
            Whether the sentence is true in every model of what is known.

        Raises:
            ValueError: The sentence cannot be parsed.
        """
        return not self._is_consistent_with(negation(self._parse(sentence)))

    def counter_model(self, sentence: str) -> dict[str, bool] | None:
        """Find a model of all that is known in which a sentence is false.

        Args:
            sentence: Text such as "~P22".

        Returns:
            Each symbol's value in that model, or None if the sentence is entailed.

        Raises:
            ValueError: The sentence cannot be parsed.
        """
        symbols = self._symbols.copy()
        solver = self._satisfy(symbols.clauses(negation(self._parse(sentence))))
        if solver is None:
            return None
        true_literals = set(solver.get_model())
        return {name: variable in true_literals for variable, name in enumerate(symbols.names, 1) if name}

    def prove(self, sentence: str) -> Proof:
        """Prove a sentence by resolution, from only those known sentences that the proof needs.

        Args:
            sentence: Text such as "~P12".

        Returns:
            The numbered steps from the premises and the sentence's negation to a contradiction.

        Raises:
            ValueError: The sentence cannot be parsed, is not entailed, or has no proof short enough to read.
        """
        model = self.counter_model(sentence)
        if model is not None:
            raise ValueError(
                f"{sentence[:100]} is not entailed: it is false in a counter-model, "
                f"in which {_model_text(model)}"
            )
        negated = negation(self._parse(sentence))
        symbols = self._symbols.copy()
        query = symbols.clauses(negated)
        core = minimal_core(query, self._clauses(), self._constraints())
        premises = self._premises_of(core)
        for clause in query:
            if clause in core:
                premises[clause] = Premise(text_of(negated), "the negation of the query")
        return write_proof(refute(list(premises)), premises, symbols.name)

    @property
    def sentences(self) -> list[str]:
        """The text of each known sentence, in the order in which they were added."""
        return [text_of(sentence, self._symbols.name) for sentence in self._entries]

    def cnf(self) -> list[str]:
        """Write what is known in conjunctive normal form.

        Returns:
            The text of each clause, such as "~B11 | P12 | P21". The conversion may add symbols such as Aux_9.
        """
        return [clause_text(clause, self._symbols.name) for clause in self._all_clauses()]

    def dimacs(self) -> str:
        """Write what is known in the DIMACS format, which SAT solvers read.

        Returns:
            The text of a file, whose comments give each symbol's number.
        """
        clauses = self._all_clauses()
        lines = [f"c {variable} {name}" for variable, name in enumerate(self._symbols.names, 1) if name]
        lines.append(f"p cnf {self._last_variable(clauses)} {len(clauses)}")
        lines += [" ".join(map(str, (*clause, 0))) for clause in clauses]
        return "\n".join(lines) + "\n"

    def copy(self: Self) -> Self:
        """Copy the knowledge base.

        Returns:
            One that knows the same, and that can be told more without changing this one.
        """
        return copy.copy(self)

    def __getstate__(self) -> dict[str, Any]:
        """Return the state for a copy or a pickle. A solver cannot be copied, so a copy builds its own."""
        return vars(self) | {
            "_symbols": self._symbols.copy(),
            "_entries": self._entries.copy(),
            "_solver": None,
        }

    def __repr__(self) -> str:
        n_sentences = len(self._entries)
        n_symbols = len(self._symbols.variables)
        return f"<{type(self).__name__} of {n_sentences:,} sentences on {n_symbols:,} symbols>"

    def _parse(self, text: str) -> Sentence:
        """Parse a user's sentence. A subclass may also check its symbols."""
        return parse(text)

    def _add(self, sentence: Sentence | Exactly, reason: str) -> None:
        """Add a sentence without checking it. Proofs give `reason` for it."""
        numbered: Sentence | Exactly
        if isinstance(sentence, Exactly):
            variables = tuple(self._symbols.variable(str(name)) for name in sentence.symbols)
            numbered = Exactly(sentence.n, variables)
            entry = _Entry(reason, constraints=constraints_of(numbered))
        else:
            numbered = substituted(sentence, self._symbols.variable)
            if numbered in self._entries:
                return
            entry = _Entry(reason, clauses_of(numbered, self._symbols.new_variable))
        self._entries[numbered] = entry
        if self._solver is not None:
            add_to_solver(self._solver, entry.clauses, entry.constraints)

    def _know_only(self, other: PropositionalKB) -> None:
        """Replace all that is known by what another knowledge base knows."""
        self._symbols = other._symbols.copy()
        self._entries = other._entries.copy()
        self._solver = None

    def _is_consistent_with(self, sentence: Sentence) -> bool:
        """Whether the sentence is true in some model of what is known."""
        symbols = self._symbols.copy()  # a question must leave no new symbol behind
        return self._satisfy(symbols.clauses(sentence)) is not None

    def _satisfy(self, clauses: list[Clause]) -> Solver | None:
        """Return a solver with a model of what is known and of these clauses, or None if none exists."""
        if all(len(clause) == 1 for clause in clauses):
            # Literals can be assumed for one call, so the same solver serves again.
            if self._solver is None:
                self._solver = new_solver(self._clauses(), self._constraints())
            solver = self._solver
            is_satisfiable = solver.solve([literal for (literal,) in clauses])
        else:
            solver = new_solver(self._clauses() + clauses, self._constraints())
            is_satisfiable = solver.solve()
        return solver if is_satisfiable else None

    def _premises_of(self, core: dict[Clause, AtMost | None]) -> dict[Clause, Premise]:
        """Return the known sentence from which each clause of the core comes, in the sentences' order."""
        premises: dict[Clause, Premise] = {}
        for sentence, entry in self._entries.items():
            needed = [clause for clause in entry.clauses if clause in core and clause not in premises]
            if entry.constraints:
                needed += [clause for clause, constraint in core.items() if constraint in entry.constraints]
            if needed:
                premise = Premise(text_of(sentence, self._symbols.name), entry.reason)
                premises.update(dict.fromkeys(needed, premise))
        return premises

    def _clauses(self) -> list[Clause]:
        return [clause for entry in self._entries.values() for clause in entry.clauses]

    def _constraints(self) -> list[AtMost]:
        return [constraint for entry in self._entries.values() for constraint in entry.constraints]

    def _all_clauses(self) -> list[Clause]:
        """Return the clauses, with the cardinality constraints spelled out as clauses too."""
        clauses = self._clauses()
        for constraint in self._constraints():
            clauses += constraint_clauses(constraint, self._last_variable(clauses))
        return clauses

    def _last_variable(self, clauses: Iterable[Clause]) -> int:
        in_clauses = max((abs(literal) for clause in clauses for literal in clause), default=0)
        return max(len(self._symbols.names), in_clauses)


def _model_text(model: dict[str, bool]) -> str:
    """Return a model in words, to follow "in which"."""
    true_symbols = [name for name, value in model.items() if value]
    if not true_symbols:
        return "every symbol is false"
    if len(true_symbols) > _MAX_SHOWN:
        true_symbols[_MAX_SHOWN:] = ["..."]
    return f"the true symbols are {', '.join(true_symbols)}"
