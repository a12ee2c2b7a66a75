"""Partially observable Monte-Carlo planning (Silver and Veness, 2010), as kernels.

Start with `tree`, which has the search. `particle` is the game that a simulation plays, and `rollout` is the
policy beyond the tree. The agent that uses them is `planners.agents.monte_carlo`.
"""
