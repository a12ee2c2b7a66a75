"""Tell and ask. A sentence is entailed if the knowledge base is unsatisfiable with its negation."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

from belief.logic.cnf import (
    AtMost,
    Clause,
    add_to,
    clause_text,
    clauses_of,
    limit_clauses,
    limits_of,
    new_solver,
)
from belief.logic.parser import parse
from belief.logic.proof import Premise, Proof, write_proof
from belief.logic.resolution import refute
from belief.logic.sentences import Exactly, Sentence, negation, substituted, text_of
from belief.logic.unsat_core import minimal_core

_MAX_SHOWN = 30  # true symbols of a counter-model, in an error

Self = TypeVar("Self", bound="PropositionalKB")


class _Entry(NamedTuple):
    reason: str
    clauses: Sequence[Clause] = ()
    limits: Sequence[AtMost] = ()


class PropositionalKB:
    """Sentences are kept with numbers for their symbols, so that renaming a symbol changes them all."""

    def __init__(self) -> None:
        self._names: list[str] = []  # [variable - 1]; empty for one that only the CNF has
        self._variables: dict[str, int] = {}
        self._entries: dict[Sentence | Exactly, _Entry] = {}
        self._solver: Any = None

    def tell(self, sentence: str) -> None:
        """Add a sentence. One that contradicts what is known is refused, since then anything would follow."""
        parsed = self._parse(sentence)
        if self._model_with(parsed) is None:
            raise ValueError(f"{sentence[:100]} contradicts what is known; prove() of its negation shows why")
        self._add(parsed, "told")

    def ask(self, sentence: str) -> bool | None:
        """True if it is entailed, False if its negation is, and otherwise None."""
        if self.entails(sentence):
            return True
        return False if self._model_with(self._parse(sentence)) is None else None

    def entails(self, sentence: str) -> bool:
        """Whether `ask` would say True."""
        return self._model_with(negation(self._parse(sentence))) is None

    def counter_model(self, sentence: str) -> dict[str, bool] | None:
        """Each symbol's value in a model of all that is known, where this is false. None if entailed."""
        found = self._model_with(negation(self._parse(sentence)))
        if found is None:
            return None
        names, solver = found
        true = set(solver.get_model())
        return {name: variable in true for variable, name in enumerate(names, 1) if name}

    def prove(self, sentence: str) -> Proof:
        """A resolution proof from the few sentences that it needs, or a ValueError if not entailed."""
        if (model := self.counter_model(sentence)) is not None:
            true = [name for name, value in model.items() if value]
            listed = ", ".join(true[:_MAX_SHOWN]) + ", ..." * (len(true) > _MAX_SHOWN)
            raise ValueError(
                f"{sentence[:100]} is not entailed: it is false in a counter-model, "
                f"in which {f'the true symbols are {listed}' if true else 'every symbol is false'}"
            )
        extended, denial = self.copy(), negation(self._parse(sentence))
        query = clauses_of(substituted(denial, extended._variable), extended._new_variable)
        core = minimal_core(query, self._clauses(), self._limits())
        premises: dict[Clause, Premise] = {}
        for known, entry in self._entries.items():
            needed = [each for each in entry.clauses if each in core and each not in premises]
            needed += [each for each, limit in core.items() if limit in entry.limits] if entry.limits else []
            premises |= (
                dict.fromkeys(needed, Premise(text_of(known, extended._name), entry.reason)) if needed else {}
            )
        denied = Premise(text_of(denial), "the negation of the query")
        premises |= {each: denied for each in query if each in core}
        return write_proof(refute(list(premises)), premises, extended._name)

    @property
    def sentences(self) -> list[str]:
        """All that it was told, in order."""
        return [text_of(each, self._name) for each in self._entries]

    def cnf(self) -> list[str]:
        """Its clauses, such as "~B11 | P12 | P21". A symbol such as Aux_9 was added by the conversion."""
        return [clause_text(clause, self._name) for clause in self._all_clauses()]

    def dimacs(self) -> str:
        """Its clauses in the format that SAT solvers read. Comments give each symbol's number."""
        clauses = self._all_clauses()
        lines = [
            f"c {variable} {name}"
            for name, variable in sorted(self._variables.items(), key=lambda each: each[1])
        ]
        lines.append(f"p cnf {self._top(clauses)} {len(clauses)}")
        return "\n".join([*lines, *(" ".join(map(str, (*clause, 0))) for clause in clauses), ""])

    def copy(self: Self) -> Self:
        """An independent knowledge base."""
        return copy.copy(self)

    def __getstate__(self) -> dict[str, Any]:
        """A solver cannot be copied, so a copy builds its own."""
        own = {name: getattr(self, name).copy() for name in ("_names", "_variables", "_entries")}
        return vars(self) | own | {"_solver": None}

    def __repr__(self) -> str:
        return (
            f"<{type(self).__name__} of {len(self._entries):,} sentences on {len(self._variables):,} symbols>"
        )

    def _parse(self, text: str) -> Sentence:
        return parse(text)

    def _add(self, sentence: Sentence | Exactly, reason: str) -> None:
        numbered: Sentence | Exactly
        if isinstance(sentence, Exactly):
            numbered = Exactly(sentence.n, tuple(map(self._variable, map(str, sentence.symbols))))
            entry = _Entry(reason, limits=limits_of(numbered))
        elif (numbered := substituted(sentence, self._variable)) in self._entries:
            return
        else:
            entry = _Entry(reason, clauses_of(numbered, self._new_variable))
        self._entries[numbered] = entry
        if self._solver:
            add_to(self._solver, entry.clauses, entry.limits)

    def _rename(self, old: str, new: str) -> None:
        """All sentences so far are then about `new`, and `old` is free for another meaning."""
        self._variables[new] = variable = self._variables.pop(old)
        self._names[variable - 1] = new

    def _model_with(self, sentence: Sentence) -> tuple[Sequence[str], Any] | None:
        """The variables' names and a solver that holds a model, if this is consistent with the rest."""
        extended = PropositionalKB()
        extended._names, extended._variables = self._names.copy(), self._variables.copy()
        clauses = clauses_of(substituted(sentence, extended._variable), extended._new_variable)
        if all(len(each) == 1 for each in clauses):  # then they can be assumed, and the solver stays as it is
            solver = self._solver = self._solver or new_solver(self._clauses(), self._limits())
            is_satisfiable = solver.solve([each for (each,) in clauses])
        else:
            is_satisfiable = (solver := new_solver(self._clauses() + clauses, self._limits())).solve()
        return (extended._names, solver) if is_satisfiable else None

    def _variable(self, name: str) -> int:
        if name not in self._variables:
            self._variables[name] = self._new_variable(name)
        return self._variables[name]

    def _new_variable(self, name: str = "") -> int:
        self._names.append(name)
        return len(self._names)

    def _name(self, variable: int) -> str:
        return (variable <= len(self._names) and self._names[variable - 1]) or f"Aux_{variable}"

    def _clauses(self) -> list[Clause]:
        return [clause for entry in self._entries.values() for clause in entry.clauses]

    def _limits(self) -> list[AtMost]:
        return [limit for entry in self._entries.values() for limit in entry.limits]

    def _all_clauses(self) -> list[Clause]:
        clauses = self._clauses()
        for limit in self._limits():
            clauses += limit_clauses(limit, self._top(clauses))
        return clauses

    def _top(self, clauses: Iterable[Clause]) -> int:
        return max([len(self._names), *(abs(each) for clause in clauses for each in clause)])
