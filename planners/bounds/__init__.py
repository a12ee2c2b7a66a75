"""A proven upper bound on any agent's expected score.

Telling an agent its path so far can only help it, and the later it is told, the less. `bounds` starts a
table from the relaxed values, `tighten` lowers its entries by putting the telling off for some moves,
`traffic` says which entries deserve the most work, and `tree` puts it off from the start of the game. Every
number ever stored is a bound, so the work may stop at any time. `prove` shares out the time.
"""
