"""What an agent is, and the loop in which it meets an environment.

An agent maps each percept to an action (Russell and Norvig, section 2.1). Nothing here is particular to the
wumpus world: `interact` runs any environment, with any number of agents.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, Protocol, TypeVar, runtime_checkable

PerceptType = TypeVar("PerceptType", contravariant=True)
ActionType = TypeVar("ActionType", covariant=True)


@runtime_checkable
class Agent(Protocol[PerceptType, ActionType]):
    """Anything with the methods `reset` and `process`.

    An agent sees the rules and its percepts, never the world. Two things are optional. A `reset` that accepts
    `rng` is given a numpy Generator that depends only on the run's seed and the trial. A method
    `finish(outcome, score)` is called when a trial ends.
    """

    def reset(self) -> None:
        """Forget the last trial. This is called before every trial."""

    def process(self, percept: PerceptType) -> ActionType:
        """Take in a percept and choose the next action.

        Args:
            percept: What the agent senses now. In the wumpus world it is a `Percept`.

        Returns:
            The action to play. In the wumpus world it is an `Action`.
        """


class Environment(Protocol):
    """A world that `interact` can run. It knows each agent by name only, and no agent gets hold of it."""

    def is_done(self) -> bool:
        """Return whether the run is over."""

    def percept(self, name: str) -> Any:
        """Return what an agent senses now.

        Args:
            name: The agent's name.
        """

    def execute(self, name: str, action: Any) -> None:
        """Change the world by an agent's action.

        Args:
            name: The agent's name.
            action: What its `process` returned.
        """


class Turn(NamedTuple):
    """What one agent sensed and did."""

    name: str
    percept: Any
    action: Any


def interact(environment: Environment, agents: Mapping[str, Agent]) -> Iterator[Turn]:
    """Reset the agents, and let them take turns until the environment is done.

    Args:
        environment: The world that they act in.
        agents: The agents by name, in the order of their turns.

    Yields:
        The named tuple (name, percept, action) of each turn, once the action has been executed.

    Raises:
        ValueError: If there is no agent.
    """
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
