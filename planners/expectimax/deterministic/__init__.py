"""Expectimax for an agent that knows its square and cannot slip.

Start with `search`, whose options are whole paths. `solved_games` runs it to the end of a small game, and
keeps the values in a table of `transpositions`. `planner` walks the chosen paths.
"""
