"""Expectimax on small boards, with a table of relaxed values at its leaves.

`relaxation` numbers all the states of an agent that is told its square, which makes the state index, and
solves for their values, which makes the table.

Start with `search`. It takes a belief's `successors` from the state index, and values its `leaves` by the
table, corrected by the `value_network`. Without slip, `between_horizons` plays the optimum instead of that
search. `planner` chooses between the two, and is what the agents use.
"""
