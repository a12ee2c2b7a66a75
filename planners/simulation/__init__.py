"""Planners that simulate games, and so work under any rules and with any belief.

They need only states drawn from the belief, its marginals, and the compiled step of `wumpus.dynamics`. Read
`scenarios`, which plays one simulated game, and `default_policy`, which plays on where a search stops. It
judges by the rough belief in `chance_maps`. Then each search stands alone:

    rollouts    one step of policy improvement, which is how uba plays where it has no faster search
    despot      a tree over a fixed set of scenarios, with bounds from `hindsight`
    qmdp        the mean value of the game in which the state is known

The agents that use them are in `planners.agents.monte_carlo`. `planners.pomcp` builds on this package too.
"""
