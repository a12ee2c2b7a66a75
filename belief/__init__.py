"""What the percepts imply: an exact belief over the hidden world and the agent's own square."""

from belief._belief import Draw, ImpossiblePercept, WumpusBelief

__all__ = ["Draw", "ImpossiblePercept", "WumpusBelief"]
