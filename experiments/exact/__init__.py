"""What can be worked out exactly from a game's probabilities, with no trials.

A deterministic agent's games form a tree with a branch for each percept. Start with `percept_tree`, which
expands one node of it. `breadth_first` walks the tree a level at a time, for the built-in agents, and
`depth_first` a path at a time, for any other. `score` turns walks into an expected score, and `policy` turns
one into a policy graph. `pomdp_format` lists the game's states for outside solvers.
"""
