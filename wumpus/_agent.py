"""What the runner expects of an agent."""

from __future__ import annotations

from typing import Protocol, runtime_checkable

from wumpus._terms import Action, Percept


@runtime_checkable
class Agent(Protocol):
    """Anything with these two methods. It sees the rules and its percepts, never the world.

    Two things are optional. A `reset` that accepts `rng` is given a numpy Generator that depends only on
    the run's seed and the trial. A `finish(outcome, score)` is called when a trial ends.
    """

    def reset(self) -> None:
        """Forget the last trial. Called before every trial."""

    def process(self, percept: Percept) -> Action:
        """Take in a percept and choose the next action."""
