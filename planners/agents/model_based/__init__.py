"""mra, the model-based reflex agent.

Start with `agent`, which has its rules. `routes` finds its routes, and `homing` its way home.
"""
