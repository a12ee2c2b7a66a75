"""A template for an agent of your own. Copy this file anywhere, edit it, and run it:

python -m experiments.run --agent my_agent.py:MyAgent --fp 0.8 --trials 1000
python -m experiments.run --agent my_agent.py:MyAgent --fp 0.8 --show 0      # one game, board by board
"""

from __future__ import annotations

import numpy as np

from belief import WumpusBelief
from wumpus import Action, Percept, Rules


class MyAgent:
    # Called once in each worker, not once a trial. Options come from the command line: --set max_risk=0.1
    # If you need neither rules nor options, leave __init__ out.
    def __init__(self, rules: Rules, max_risk: float = 0.0) -> None:
        self.rules = rules
        self.max_risk = max_risk

    # Called before every trial: forget everything here. `rng` is optional. It depends only on the seed and
    # the trial, so rolling your random numbers with it makes every game repeatable.
    def reset(self, rng: np.random.Generator) -> None:
        self.rng = rng
        self.belief = WumpusBelief(self.rules)
        self.last_action: Action | None = None

    # Called at every step with percept.stench, .breeze, .glitter, .bump and .scream. Return an Action.
    def process(self, percept: Percept) -> Action:
        if self.last_action is None:
            self.belief.observe(percept)
        else:
            self.belief.update(self.last_action, percept)
        self.last_action = self.choose(percept)
        return self.last_action

    # Your ideas go here. This one wanders wherever it is safe to, and scores far below what is possible.
    def choose(self, percept: Percept) -> Action:
        if percept.glitter:
            return Action.GRAB
        safe_ahead = self.belief.p_death(Action.GO_FORWARD) <= self.max_risk
        if safe_ahead and not percept.bump and self.rng.random() < 0.8:
            return Action.GO_FORWARD
        return Action.TURN_LEFT if self.rng.random() < 0.7 else Action.TURN_RIGHT

    # Optional. Called when a trial ends, in "gold", "death", "timeout" or "climbed".
    def finish(self, outcome: str, score: int) -> None:
        pass
