"""Expectimax over beliefs (Russell and Norvig, section 17.5). Start with `reference`, which is plain Python.

The three folders hold the same search made fast, over macro-actions and with better leaves. Each has a
`planner` that follows the `Search` protocol in `base`, and uba takes the first that supports its rules:

- `table`, on small boards. Its leaves come from a table of the values for an agent that is told its square.
- `deterministic`, for an agent that knows its square and cannot slip. It solves small games outright.
- `general`, on any board, with any numbers of things, and with slip. It also takes mra home.

`gold_seen` values the beliefs that the table leaves out: the gold was seen, and left lying.
"""
