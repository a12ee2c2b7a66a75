"""The wumpus world: its rules, its worlds, the game, and what an agent is.

Read `terms` and `board` for the vocabulary, then `rules`, which is data, and then `dynamics`, which gives the
rules their meaning. The other modules build on those four:

    settings, setting_checks, presets   how settings are written and checked, and the built-in games
    chance                              random choices within a step: drawing them, or listing them all
    coverage                            which rules a specialised part allows
    trial_rules                         the size and start that a trial draws, and what its agent is told
    world, reference_worlds             where the pits, wumpuses and golds lie
    simulator, batch, game              games in compiled code: as records, many at once, and one at a time
    state, model                        the same game as a POMDP, in plain Python
    state_batch, initial_states         many states as arrays, and those in which a game can begin
    agent, dead_reckoning               what an agent is, and how it can keep track of itself
    world_files, render, gym            reading worlds, drawing them, and Gymnasium's environments
    jit, support                        numba, and plumbing for all the layers

A few words are not the textbook's:

    slip             a move that goes to the left or the right, and not ahead
    fp               the forward probability: the chance that a move does not slip
    thing            a pit, a wumpus or a gold; the first two are hazards
    trial            one game among the many of an experiment
    bounding board   the smallest board that covers every size that the rules allow
    kernel           a function that numba compiles to machine code
"""

import lazy_loader

# The exports are listed in __init__.pyi, and each is imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
