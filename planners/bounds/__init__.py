"""A proven upper bound on any agent's expected score, by information relaxation (Brown, Smith and Sun, 2010).

Telling an agent its path so far can only help it, and the later it is told, the less. `table` starts from the
relaxed values. `search` tightens those by delaying that information for some macro-actions, `refine`
applies it to the entries that play visits most, and `ao_star` to the start of the game. Every number ever
stored is an upper bound, so the work may stop at any time. Games with no table are bounded by `free_moves`,
and small ones without slip by `solved`. Start with `prove`, which shares out the time.
"""
