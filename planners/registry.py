"""The built-in agents by name.

`AGENTS` has one record for each, which says how to build it and all that a runner of trials must know of it.
So to add an agent, write its file in `planners/agents/` and add its record here.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from planners.agents.language.agent import LOGISTICS, switch
from planners.llm.prompts import template_text
from planners.llm.scaffold import PLACEHOLDERS
from wumpus import Rules
from wumpus.rules import checked_rules
from wumpus.support.random_streams import seed_from
from wumpus.trial_rules import as_told, check_hidden_size

if TYPE_CHECKING:
    from planners.agents.monte_carlo import KnownWorlds

Options = Mapping[str, Any]


@dataclass(frozen=True)
class BuiltInAgent:
    """How to build one of the built-in agents, and what is known of it before it is built.

    Attributes:
        name: What the user calls it.
        builder: Where `build` is, as "module:name" within `planners`. A run imports only its own agents.
        is_deterministic: Whether the same percepts always get the same actions, unless it has `seconds`.
        learns_fp: Whether it estimates fp, and so is never told it.
        uses_language_model: Whether it asks a model for its actions. It then takes a `LanguageModel` as its
            option `model`, and its option `concurrency` says how many games may wait for replies at once.
        uses_search: It plans with uba's searches, which take long to compile.
        keeps_belief: Says from the complete options whether the agent keeps a belief, which a world that its
            rules never produce would mislead.
        unrecorded_options: The options that do not change how it plays. Results leave them out.
        read_files: Returns the options with each name of a file that decides play replaced by its contents.
    """

    name: str
    builder: str
    is_deterministic: bool = False
    learns_fp: bool = False
    uses_language_model: bool = False
    uses_search: bool = False
    keeps_belief: Callable[[Options], bool] = lambda options: True
    unrecorded_options: Collection[str] = ()
    read_files: Callable[[Options], dict[str, Any]] = dict

    @cached_property
    def build(self) -> Callable[..., Any]:
        """What builds the agent, when called as `build(rules, seed, **options)`.

        The agent's options are `build.OPTIONS` if it has that, and otherwise its keyword-only parameters. If
        it has a third, `known_worlds`, its prior can be a list of worlds.
        """
        return resolve_name(f"planners.{self.builder}")

    @property
    def defaults(self) -> dict[str, Any]:
        """Each of the agent's options, with its default value."""
        if hasattr(self.build, "OPTIONS"):
            return dict(self.build.OPTIONS)
        return {
            name: parameter.default
            for name, parameter in inspect.signature(self.build).parameters.items()
            if parameter.kind is parameter.KEYWORD_ONLY
        }

    @property
    def takes_known_worlds(self) -> bool:
        """Whether its prior can be a list of worlds."""
        return "known_worlds" in inspect.signature(self.build).parameters

    def complete_options(self, options: Options) -> dict[str, Any]:
        """Return all the agent's options: these, and its defaults for the rest. Unknown ones are refused."""
        defaults = self.defaults
        for option in options:
            if option not in defaults:
                known = ", ".join(defaults) or "none"
                raise ValueError(f"{self.name} has no option {option!r}; its options are: {known}")
        return self.read_files(defaults | dict(options))

    def recorded_options(self, options: Options) -> dict[str, Any]:
        """Return the options that decide how the agent plays, which are those that results record."""
        recorded = {name: value for name, value in options.items() if name not in self.unrecorded_options}
        if recorded.get("seconds", 0) is None:
            del recorded["seconds"]
        return recorded


def _with_template_text(options: Options) -> dict[str, Any]:
    return {**options, "template": template_text(options["template"], PLACEHOLDERS)}


AGENTS = {
    agent.name: agent
    for agent in (
        BuiltInAgent("sra", "agents.reflex:simple_reflex_agent", keeps_belief=lambda options: False),
        BuiltInAgent("mra", "agents.model_based.agent:model_based_agent", is_deterministic=True),
        BuiltInAgent("kba", "agents.knowledge_based:KnowledgeBasedAgent", is_deterministic=True),
        BuiltInAgent("uba", "agents.utility:utility_agent", is_deterministic=True, uses_search=True),
        BuiltInAgent("expectimax", "agents.utility:expectimax_agent", is_deterministic=True),
        BuiltInAgent("pomcp", "agents.pomcp:pomcp_agent"),
        BuiltInAgent("despot", "agents.monte_carlo:despot_agent"),
        BuiltInAgent("qmdp", "agents.monte_carlo:qmdp_agent"),
        BuiltInAgent(
            "rla", "agents.learning:learning_agent", is_deterministic=True, learns_fp=True, uses_search=True
        ),
        BuiltInAgent(
            "lba",
            "agents.language.agent:LanguageModelAgent",
            uses_language_model=True,
            keeps_belief=lambda options: switch("belief", options),
            unrecorded_options=LOGISTICS,
            read_files=_with_template_text,
        ),
        BuiltInAgent("pomdp-py", "pomdp.agent:pomdp_py_agent"),
        BuiltInAgent("random", "agents.reflex:random_agent", keeps_belief=lambda options: False),
    )
}


def make_agent(
    name: str,
    rules: Rules | None = None,
    seed: int | None = None,
    *,
    known_worlds: KnownWorlds = None,
    **options: Any,
) -> Any:
    """Build a built-in agent by name.

    Args:
        name: "sra", "mra", "kba", "uba", "expectimax", "pomcp", "despot", "qmdp", "rla", "lba", "pomdp-py" or
            "random".
        rules: The game that it will play, by default the standard one. It is not told a size that they hide.
        seed: For an agent that acts at random. With None, each agent draws differently.
        known_worlds: The worlds that it may be in, if it is told a list. sra and random ignore it.
        **options: The agent's own options, such as `depth=3` for uba.

    Returns:
        An `Agent`, ready for its first percept.

    Raises:
        ValueError: If the name or an option is unknown, an option has a bad value, or the agent does not
            cover these rules or cannot use `known_worlds`.
        TypeError: If `rules` is not a `Rules`.
    """
    if not isinstance(name, str) or name.strip().lower() not in AGENTS:
        raise ValueError(f"unknown agent {name!r}; choose from {', '.join(AGENTS)}")
    agent = AGENTS[name.strip().lower()]
    rules = checked_rules(rules)
    options = agent.complete_options(options)
    if agent.keeps_belief(options):
        check_hidden_size(rules)
    if known_worlds is not None and agent.takes_known_worlds:
        options["known_worlds"] = known_worlds
    elif known_worlds is not None and agent.keeps_belief(options):
        able = ", ".join(other.name for other in AGENTS.values() if other.takes_known_worlds)
        raise ValueError(f"{agent.name} cannot use a list of known worlds; these can: {able}")
    return agent.build(as_told(rules), seed_from(seed), **options)
