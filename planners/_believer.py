"""What the agents that keep a belief have in common."""

from __future__ import annotations

from belief import WumpusBelief
from wumpus import Action, Percept


class Believer:
    """Keeps the exact belief up to date, and leaves the choice to `_choose`."""

    def __init__(self, prior: WumpusBelief) -> None:
        self.rules = prior.rules
        self._prior = prior
        self.reset()

    def reset(self) -> None:
        self._belief = self._prior.copy()
        self._last_action: Action | None = None

    @property
    def belief(self) -> WumpusBelief:
        """A copy of the belief on which the last action was chosen."""
        return self._belief.copy()

    def process(self, percept: Percept) -> Action:
        if self._last_action is None:
            self._belief.observe(percept)
        else:
            self._belief.update(self._last_action, percept)
        self._last_action = self._choose(self._belief)
        return self._last_action

    def _choose(self, belief: WumpusBelief) -> Action:
        raise NotImplementedError
