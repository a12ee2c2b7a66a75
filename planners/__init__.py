"""The agents, and the means to let a language model play any game."""

from planners.bounds.prove import upper_bound
from planners.llm.exchange import ModelError, ModelUnavailable
from planners.llm.model import LanguageModel
from planners.llm.notebook import Observation
from planners.llm.scaffold import Scaffold
from planners.registry import make_agent

__all__ = [
    "LanguageModel",
    "ModelError",
    "ModelUnavailable",
    "Observation",
    "Scaffold",
    "make_agent",
    "upper_bound",
]
