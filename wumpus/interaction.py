"""The percept-action loop, for any environment and any number of agents."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, Protocol

from wumpus.agent import Agent


class Environment(Protocol):
    """What `interact` needs. It knows each agent by name only, and no agent ever gets hold of it."""

    def is_done(self) -> bool: ...

    def percept(self, name: str) -> Any:
        """What this agent senses now."""

    def execute(self, name: str, action: Any) -> None: ...


class Turn(NamedTuple):
    name: str
    percept: Any
    action: Any


def interact(environment: Environment, agents: Mapping[str, Agent]) -> Iterator[Turn]:
    """Let the agents take turns until the environment is done, and yield each (name, percept, action)."""
    if not agents:
        raise ValueError("interact needs at least one agent")
    for agent in agents.values():
        agent.reset()
    while True:
        for name, agent in agents.items():
            if environment.is_done():
                return
            percept = environment.percept(name)
            action = agent.process(percept)
            environment.execute(name, action)
            yield Turn(name, percept, action)
