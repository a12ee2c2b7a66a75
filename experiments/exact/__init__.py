"""An agent's expected score, from its tree of percepts and their exact probabilities.

`branching` takes one step down the tree. `breadth_first` walks it a level at a time, for the built-in agents, and
`depth_first` a path at a time, for any other. `score` decides how much to sample, and pools the walks.
"""
