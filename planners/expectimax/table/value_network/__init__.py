"""A small fitted network that estimates by how much a belief's value falls short of its relaxed value.

`features` describes a belief, and `network` holds and runs the weights, which `planners.training` produces.
"""
