"""What an agent is."""

from __future__ import annotations

from typing import Protocol, TypeVar, runtime_checkable

Sensed = TypeVar("Sensed", contravariant=True)
Done = TypeVar("Done", covariant=True)


@runtime_checkable
class Agent(Protocol[Sensed, Done]):
    """Anything with these two methods. In the wumpus world it takes a Percept and returns an Action.

    It sees the rules and its percepts, never the world. Two things are optional. A `reset` that accepts `rng`
    is given a numpy Generator that depends only on the run's seed and the trial. A `finish(outcome, score)`
    is called when a trial ends.
    """

    def reset(self) -> None:
        """Forget the last trial. Called before every trial."""

    def process(self, percept: Sensed) -> Done:
        """Take in a percept and choose the next action."""
