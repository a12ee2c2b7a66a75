"""A proven upper bound on any agent's expected score, by information relaxation (Brown, Smith and Sun, 2010).

Telling an agent its path so far can only help it, and the later it is told, the less. Every number that is
ever stored here is an upper bound, so the work may stop at any time. Start with `prove`, which chooses among
the methods and shares out the time.

For a game that has a table of relaxed values:

    search        expectimax that delays the telling for some macro-actions, with the table at its leaves
    table         a bound for every state: the relaxed value at first, then lowered by that search
    from_start    AO* from the start of the game, with that search at its leaves

For any other game:

    free_moves    AO* for an agent that is told its square and moves for free
    solved        the exact solution of a small game without slip

`ao_star` has the graph and the two orders of search that `from_start` and `free_moves` use.
"""
