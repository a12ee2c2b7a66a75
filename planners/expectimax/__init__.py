"""Expectimax over beliefs (Russell and Norvig, section 17.5). Start with `reference`, which is plain Python.

The rest is the same search made fast, over macro-actions and with better leaves:

- `table_planner`, where relaxed values are tabulated. `decide` calls `search`, which takes its `successors`
  from the state index and its `leaves` from the table. Without slip, `between_horizons` makes it exact.
- `general_planner`, for any rules. It calls `mixture_search`, and as `homing` takes other agents home.
- `deterministic_planner`, for an agent that knows its square and cannot slip. It calls `deterministic`,
  which looks much further, and which `solved_games` runs to the end of a small game.
"""
