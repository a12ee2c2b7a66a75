"""Partially observable Monte-Carlo planning (Silver and Veness, 2010).

`tree` has the simulations, `particle` the game that they play, and `rollout` the policy beyond the tree.
"""
