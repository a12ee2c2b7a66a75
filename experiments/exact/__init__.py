"""An agent's expected score, from its tree of percepts and their exact probabilities.

`branching` takes one step down the tree. `together` walks it a level at a time, for the built-in agents, and
`alone` a path at a time, for any other. `score` decides how much to sample, and pools the walks.
"""
