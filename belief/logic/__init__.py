"""Propositional logic for the wumpus world (Russell and Norvig, chapter 7).

Start with `propositional`, which has tell and ask for any sentences. It rests on three modules: `sentences`
is the language, `cnf` turns sentences into clauses for a SAT solver, and `proof` finds a short resolution
proof. Then `axioms` states the game as sentences, and `knowledge_base` tells them as the percepts come in.
"""

from belief.logic.knowledge_base import KnowledgeBase
from belief.logic.proof import Proof

__all__ = ["KnowledgeBase", "Proof"]
