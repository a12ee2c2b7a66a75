"""The agents, and the means to let a language model play any game."""

from planners._bound.prove import upper_bound
from planners._llm.exchange import ModelError, ModelUnavailable
from planners._llm.model import LanguageModel
from planners._llm.notebook import Observation
from planners._llm.scaffold import Scaffold
from planners._registry import make_agent

__all__ = [
    "LanguageModel",
    "ModelError",
    "ModelUnavailable",
    "Observation",
    "Scaffold",
    "make_agent",
    "upper_bound",
]
