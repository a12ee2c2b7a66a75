"""Propositional logic for the wumpus world (Russell and Norvig, chapter 7).

Start with `propositional`, which has tell and ask on a SAT solver, and `knowledge_base`, which adds the game
through `axioms` and `transitions`. `sentences` and `parser` are the language, `cnf` turns it into clauses,
and `unsat_core`, `resolution` and `proof` find a short proof and write it out.
"""

from belief.logic.knowledge_base import KnowledgeBase
from belief.logic.proof import Proof

__all__ = ["KnowledgeBase", "Proof"]
