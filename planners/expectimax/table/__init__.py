"""Expectimax on small boards, with a table of relaxed values at its leaves.

Start with `search`. It takes a belief's `successors` from the state index, and values its `leaves` by the
table in `relaxation`, corrected by the `value_network`. Without slip, `between_horizons` plays the optimum in
its place. `planner` chooses between the two, and is what the agents use.
"""
