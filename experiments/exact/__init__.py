"""An agent's expected score, from its tree of percepts and their exact probabilities.

Start with `score`, which decides how much of the tree to sample. `breadth_first` walks the tree a level at a
time, for the built-in agents, and `depth_first` a path at a time, for any other. Both expand a node with
`branching`.
"""
