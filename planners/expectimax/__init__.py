"""Expectimax over beliefs (Russell and Norvig, section 17.5). Start with `reference`, which is plain Python.

The rest is the same search made fast, over macro-actions and with better leaves:

- `table_planner`, where relaxed values are tabulated. `decide` calls `search`, which takes its `successors`
  from the state index and its `leaves` from the table. Without slip, `between_horizons` makes it exact.
- `frontier_planner`, for any rules. It calls `mixture_search`, or without slip `deterministic`, which
  `solved_games` runs to the end of a small game. `homing` is the way home, for every agent.
"""
