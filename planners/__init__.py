"""The agents."""

from planners._registry import make_agent

__all__ = ["make_agent"]
