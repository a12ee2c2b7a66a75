"""Partially observable Monte-Carlo planning (Silver and Veness, 2010), as kernels.

Start with `tree`, which has the search. Two kinds of simulation can grow that tree:

    general     any rules and any belief, on the scenarios of `planners.simulation`
    factored    many times as fast, for the rules in its COVERAGE; it plays the game in `particle`

The agent that uses them is `planners.agents.pomcp`.
"""
