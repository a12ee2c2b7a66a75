"""Relaxed values: the best score to come for an agent that is told its square after each move.

This is an information relaxation (Brown, Smith and Sun, 2010), so it is exact without slip and an upper bound
with it. Such an agent's belief is a single component, and on a small board there are few enough to list.

Start with `state_index`, which numbers them; `build_index` builds that. `solve` is the value iteration, and
`table` gets its result from the cache or has it solved.
"""
