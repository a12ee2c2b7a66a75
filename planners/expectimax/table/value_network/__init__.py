"""A small fitted network that estimates by how much a belief's value falls short of its relaxed value.

Start with `features`, which describes a belief. `network` reads the weights and runs them. `make fit`
produces the weights.
"""
