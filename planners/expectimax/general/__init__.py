"""Expectimax on any board, with any numbers of things, and with slip.

Start with `relaxed_mdp`, which values each pose within one component. `search` looks ahead over the whole
belief, and ends on those values. `planner` sets the price of a step and plays the result.
"""
