"""The general filter: a belief as weighted states, which needs nothing of the rules but `wumpus.dynamics`.

Read `weighted` first, which answers questions by summing over the states. `listed` then updates a list of all
of them exactly. Where they are too many, `particles` keeps a sample, and `rejuvenation` keeps that sample
varied. `prior` has the states that both begin from.
"""
