"""What the percepts imply: an exact belief over the hidden world and the agent's own square."""

from belief.errors import BeliefTooLarge, ImpossiblePercept
from belief.mixture import Draw, WumpusBelief

__all__ = ["BeliefTooLarge", "Draw", "ImpossiblePercept", "WumpusBelief"]
