"""Propositional logic for the wumpus world (Russell and Norvig, chapter 7).

Start with `propositional`, which has tell and ask for any sentences. It rests on these:

    sentences, parser   the language, and the many ways in which people write it
    cnf, dimacs         sentences as clauses for a SAT solver, and those as a file
    witness             a model that is kept, so that telling seldom needs the solver
    core, proof         the clauses that a proof needs, and their resolution

Then `symbols` names what can be said of the game, `axioms` states the game as sentences, and
`knowledge_base` tells them as the percepts come in.
"""

from belief.logic.knowledge_base import KnowledgeBase
from belief.logic.proof import Proof

__all__ = ["KnowledgeBase", "Proof"]
