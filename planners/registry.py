"""The agents by name."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from planners.agents.knowledge_based import KnowledgeBasedAgent
from planners.agents.language.agent import LanguageModelAgent, switch
from planners.agents.learning import learning_agent
from planners.agents.model_based import model_based_agent
from planners.agents.reflex import random_agent, simple_reflex_agent
from planners.agents.utility import expectimax_agent, utility_agent
from planners.pomcp.planner import pomcp_agent
from planners.pomdp.agent import pomdp_py_agent
from wumpus import Rules
from wumpus.dealing import as_told
from wumpus.rules import checked_rules
from wumpus.support.random_streams import seed_from

# Each is called with the rules and a seed. Its options are its OPTIONS, or its keyword-only parameters.
AGENTS: dict[str, Callable[..., Any]] = {
    "sra": simple_reflex_agent,
    "mra": model_based_agent,
    "kba": KnowledgeBasedAgent,
    "uba": utility_agent,
    "expectimax": expectimax_agent,
    "pomcp": pomcp_agent,
    "rla": learning_agent,
    "lba": LanguageModelAgent,
    "pomdp-py": pomdp_py_agent,
    "random": random_agent,
}

NEVER_TOLD_FP = {"rla"}
DETERMINISTIC = {"mra", "kba", "uba", "expectimax", "rla"}


def make_agent(name: str, rules: Rules | None = None, seed: int | None = None, **options: Any) -> Any:
    """Build an agent by name, with its options as keywords. `seed` is for an agent that acts at random."""
    name = canonical_name(name)
    told = None if rules is None else as_told(checked_rules(rules))
    return AGENTS[name](told, seed_from(seed), **complete_options(name, options))


def keeps_belief(name: str, options: Mapping[str, Any]) -> bool:
    """Whether this agent could be misled by a world that its rules never deal."""
    return switch("belief", options) if name == "lba" else name not in ("sra", "random")


def canonical_name(name: str) -> str:
    if not isinstance(name, str) or name.strip().lower() not in AGENTS:
        raise ValueError(f"unknown agent {name!r}; choose from {', '.join(AGENTS)}")
    return name.strip().lower()


def complete_options(name: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """These options, with the agent's defaults for the rest."""
    parameters = inspect.signature(AGENTS[name]).parameters.values()
    defaults = {each.name: each.default for each in parameters if each.kind is each.KEYWORD_ONLY}
    defaults = getattr(AGENTS[name], "OPTIONS", defaults)
    for option in options:
        if option not in defaults:
            raise ValueError(
                f"{name} has no option {option!r}; its options are: {', '.join(defaults) or 'none'}"
            )
    return defaults | dict(options)
