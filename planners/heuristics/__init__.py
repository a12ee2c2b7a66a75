"""What several searches share to value a belief without searching it.

- `value_iteration` plans on a known map. Start here. `shortest_paths` does that without slip, and faster.
- `frontier` is the leaf heuristic: the expected score from exploring further.
- `leaving` prices the way home, in each of the ways that the searches and mra need.
"""
