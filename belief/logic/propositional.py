"""Tell and ask for any propositional sentences (Russell and Norvig, sections 7.1 and 7.5).

A knowledge base entails a sentence just if the knowledge base and the sentence's negation are unsatisfiable
together. So every question here is put to a SAT solver, and a model that it finds is a counter-model.
"""

from __future__ import annotations

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

from belief.logic.cnf import (
    Clause,
    Cnf,
    Solver,
    add_to_solver,
    clause_text,
    cnf_of,
    conjunction_of,
    new_solver,
    only_clauses,
)
from belief.logic.core import Core, Effort, minimal_core
from belief.logic.dimacs import auxiliary_name, is_dimacs, read_dimacs, write_dimacs
from belief.logic.parser import parse
from belief.logic.proof import Premise, Proof, refute, write_proof
from belief.logic.sentences import Exactly, Sentence, negation, plain_name, substituted, text_of
from belief.logic.witness import Witness

_MAX_SHOWN = 30  # true symbols of a counter-model, in an error
_MAX_COUNTING_CONFLICTS = 50_000  # of the solver, on a user's sentence with "exactly"

Self = TypeVar("Self", bound="PropositionalKB")


class SymbolTable:
    """The solver's variable for each symbol, numbered from 1. A symbol prints as it was first spelled."""

    def __init__(self) -> None:
        self._names: list[str] = []  # [variable - 1]; empty for one that the conversion to CNF added
        self._variables: dict[str, int] = {}  # by `plain_name`

    def __len__(self) -> int:
        """Return the number of variables, those without a symbol included."""
        return len(self._names)

    def __contains__(self, name: str) -> bool:
        return plain_name(name) in self._variables

    def variable(self, name: str) -> int:
        """Return the symbol's variable, which is a new one if the symbol is new."""
        key = plain_name(name)
        if key not in self._variables:
            self._variables[key] = self.new_variable(name)
        return self._variables[key]

    def new_variable(self, name: str = "") -> int:
        """Return a variable that is not yet in use."""
        self._names.append(name)
        return len(self._names)

    def name(self, variable: int) -> str:
        """Return the variable's symbol; or if it has none, a name such as Aux_9 that no symbol has."""
        if variable <= len(self._names) and self._names[variable - 1]:
            return self._names[variable - 1]
        return auxiliary_name(variable, self.__contains__)

    def names(self) -> dict[int, str]:
        """Return the symbol of each variable that has one."""
        return {variable: name for variable, name in enumerate(self._names, 1) if name}

    def rename(self, old: str, new: str) -> None:
        """Give a variable another symbol. All sentences so far are then about `new`, and `old` is free."""
        variable = self._variables.pop(plain_name(old))
        self._variables[plain_name(new)] = variable
        self._names[variable - 1] = new

    def truncate(self, n_variables: int) -> None:
        """Forget all but the first variables."""
        while len(self._names) > n_variables:
            if name := self._names.pop():
                del self._variables[plain_name(name)]

    def copy(self) -> SymbolTable:
        """Return an independent table."""
        table = SymbolTable()
        table._names = self._names.copy()
        table._variables = self._variables.copy()
        return table


class _Entry(NamedTuple):
    """Why a sentence is known, and the sentence as the solver takes it."""

    reason: str
    cnf: Cnf


class _Extent(NamedTuple):
    """How much was known at some time."""

    n_entries: int
    n_variables: int


class PropositionalKB:
    """Sentences, and what they entail.

    They are kept with variables in place of their symbols, so that renaming a symbol changes them all.
    """

    def __init__(self) -> None:
        self._symbols = SymbolTable()
        self._entries: dict[Sentence, _Entry] = {}
        # These two are built when they are first needed, and then kept up to date.
        self._solver: Solver | None = None
        self._witness: Witness | None = None

    def tell(self, sentence: str) -> None:
        """Add a sentence to what is known.

        Args:
            sentence: Text such as "B11 <=> (P12 | P21)", or the whole text of a DIMACS file.

        Raises:
            ValueError: It cannot be parsed, or it contradicts what is known, so anything would follow.
        """
        if is_dimacs(sentence):
            news = [self._interpreted(clause) for clause in read_dimacs(sentence, self._symbols.__contains__)]
            fault = "this DIMACS file contradicts itself or what is known"
        else:
            news = [self._parse(sentence)]
            fault = f"{sentence[:100]} contradicts what is known; prove() of its negation shows why"

        if self._witness is None:
            self._witness = Witness()
            self._witness.require(self._known())
        earlier = self._extent()
        try:
            added = conjunction_of([self._add(parsed, "told") for parsed in news])
            if not self._witness.repair():
                solver = self._own_solver()
                if not _solve(solver, [], is_counting=bool(added.constraints)):
                    raise ValueError(fault)
                self._witness.adopt(solver.get_model())
        except BaseException:  # an interrupt too
            self._forget_since(earlier)
            raise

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
        if self._entails(parsed):
            return True
        if self._entails(negation(parsed)):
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
        return self._entails(self._parse(sentence))

    def counter_model(self, sentence: str) -> dict[str, bool] | None:
        """Find a model of all that is known in which a sentence is false.

        Args:
            sentence: Text such as "~P22".

        Returns:
            Each symbol's value in that model, or None if the sentence is entailed.

        Raises:
            ValueError: The sentence cannot be parsed.
        """
        parsed = self._parse(sentence)
        with self._question(parsed) as query:
            solver = self._solver_against(parsed, query)
            return None if solver is None else self._model_of(solver)

    def prove(self, sentence: str) -> Proof:
        """Prove a sentence by resolution, from only those known sentences that the proof needs.

        Args:
            sentence: Text such as "~P12".

        Returns:
            The numbered steps from the premises and the sentence's negation to a contradiction.

        Raises:
            ValueError: The sentence cannot be parsed, is not entailed, or has no proof short enough to read.
        """
        parsed = self._parse(sentence)
        effort = Effort()
        with self._question(parsed) as query:
            known = self._known()
            solver = effort.new_solver(conjunction_of([known, query]))
            if effort.solve(solver):
                raise ValueError(
                    f"{sentence[:100]} is not entailed: it is false in a counter-model, "
                    f"in which {_model_text(self._model_of(solver))}"
                )
            core = minimal_core(query, known, effort)
            premises = self._premises_of(core)
            negated = Premise(text_of(negation(parsed)), "the negation of the query")
            premises.update(dict.fromkeys(core.share_of(query), negated))
            return write_proof(refute(list(premises), effort), premises, self._symbols.name)

    @property
    def sentences(self) -> list[str]:
        """The text of each known sentence, in the order in which they were added."""
        return [text_of(sentence, self._symbols.name) for sentence in self._entries]

    def cnf(self) -> list[str]:
        """Write what is known in conjunctive normal form.

        Returns:
            The text of each clause, such as "~B11 | P12 | P21". The conversion may add symbols such as Aux_9.
        """
        clauses, n_variables = only_clauses(self._known(), len(self._symbols))
        names = {variable: self._symbols.name(variable) for variable in range(1, n_variables + 1)}
        return [clause_text(clause, names.__getitem__) for clause in clauses]

    def dimacs(self) -> str:
        """Write what is known in the DIMACS format, which SAT solvers read.

        Returns:
            The text of a file, whose comments give each symbol's number.
        """
        clauses, n_variables = only_clauses(self._known(), len(self._symbols))
        return write_dimacs(clauses, n_variables, self._symbols.names())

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
            "_witness": None,
        }

    def __repr__(self) -> str:
        n_sentences = len(self._entries)
        n_symbols = len(self._symbols.names())
        return f"<{type(self).__name__} of {n_sentences:,} sentences on {n_symbols:,} symbols>"

    def _parse(self, text: str) -> Sentence:
        return self._interpreted(parse(text))

    def _interpreted(self, sentence: Sentence) -> Sentence:
        """Return what a user's sentence means. A subclass may check and replace its symbols."""
        return sentence

    # What is known.

    def _add(self, sentence: Sentence, reason: str) -> Cnf:
        """Add a sentence without checking it, and return what the solver gains. Proofs give `reason`."""
        numbered = substituted(sentence, self._symbols.variable)
        if numbered in self._entries:
            return Cnf()
        cnf = cnf_of(numbered, self._symbols.new_variable)
        self._entries[numbered] = _Entry(reason, cnf)
        if self._solver is not None:
            add_to_solver(self._solver, cnf)
        if self._witness is not None:
            self._witness.require(cnf)
        return cnf

    def _known(self) -> Cnf:
        return conjunction_of(entry.cnf for entry in self._entries.values())

    def _own_solver(self) -> Solver:
        """Return the solver that holds just what is known."""
        if self._solver is None:
            self._solver = new_solver(self._known())
        return self._solver

    def _extent(self) -> _Extent:
        return _Extent(len(self._entries), len(self._symbols))

    def _forget_since(self, earlier: _Extent) -> None:
        """Take back the sentences and symbols that have been added since an earlier time."""
        while len(self._entries) > earlier.n_entries:
            self._entries.popitem()
        self._symbols.truncate(earlier.n_variables)
        self._solver = None
        self._witness = None

    # Questions.

    @contextmanager
    def _question(self, sentence: Sentence) -> Iterator[Cnf]:
        """Yield the negation of a sentence as the solver takes it, and then forget any new symbols in it."""
        n_variables = len(self._symbols)
        try:
            yield cnf_of(substituted(negation(sentence), self._symbols.variable), self._symbols.new_variable)
        finally:
            self._symbols.truncate(n_variables)

    def _entails(self, sentence: Sentence) -> bool:
        with self._question(sentence) as query:
            return self._solver_against(sentence, query) is None

    def _solver_against(self, sentence: Sentence, query: Cnf) -> Solver | None:
        """Return a solver with a model of what is known and of the sentence's negation `query`, if any."""
        if isinstance(sentence, Exactly) and substituted(sentence, self._symbols.variable) in self._entries:
            return None  # the solver would have to try every way to miss the count
        if not query.constraints and all(len(clause) == 1 for clause in query.clauses):
            # Literals can be assumed for one call, so the same solver serves again.
            solver = self._own_solver()
            assumptions = [literal for (literal,) in query.clauses]
        else:
            solver = new_solver(conjunction_of([self._known(), query]))
            assumptions = []
        return solver if _solve(solver, assumptions, is_counting=bool(query.constraints)) else None

    def _model_of(self, solver: Solver) -> dict[str, bool]:
        true_literals = set(solver.get_model())
        return {name: variable in true_literals for variable, name in self._symbols.names().items()}

    def _premises_of(self, core: Core) -> dict[Clause, Premise]:
        """Return the known sentence from which each clause of the core comes, in the sentences' order."""
        premises: dict[Clause, Premise] = {}
        for sentence, entry in self._entries.items():
            needed = [clause for clause in core.share_of(entry.cnf) if clause not in premises]
            if needed:
                premise = Premise(text_of(sentence, self._symbols.name), entry.reason)
                premises.update(dict.fromkeys(needed, premise))
        return premises


def _solve(solver: Solver, assumptions: list[int], is_counting: bool) -> bool:
    """Return whether the solver has a model. A count can take it years, so the search for one is limited."""
    if not is_counting:
        return solver.solve(assumptions)
    solver.conf_budget(_MAX_COUNTING_CONFLICTS)
    is_satisfiable = solver.solve_limited(assumptions)
    if is_satisfiable is None:
        raise ValueError('this "exactly" has too many cases to decide; count over fewer symbols')
    return is_satisfiable


def _model_text(model: dict[str, bool]) -> str:
    """Return a model in words, to follow "in which"."""
    true_symbols = [name for name, value in model.items() if value]
    if not true_symbols:
        return "every symbol is false"
    if len(true_symbols) > _MAX_SHOWN:
        true_symbols[_MAX_SHOWN:] = ["..."]
    return f"the true symbols are {', '.join(true_symbols)}"
