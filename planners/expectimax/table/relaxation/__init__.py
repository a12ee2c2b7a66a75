"""Relaxed values: the best score to come for an agent that is told its square after each move.

This is an information relaxation (Brown, Smith and Sun, 2010), so it is exact without slip and an upper bound
with it. `state_index` numbers the states and `build_index` builds that. `sweep` and `solve` are the value
iteration, and `table` puts them together.
"""
