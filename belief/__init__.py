"""What the percepts imply: an exact belief over the hidden world and the agent's own square."""

from belief._belief import Draw, WumpusBelief
from belief._errors import BeliefTooLarge, ImpossiblePercept

__all__ = ["BeliefTooLarge", "Draw", "ImpossiblePercept", "WumpusBelief"]
