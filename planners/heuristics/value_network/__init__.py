"""The value network: a small fitted network that says how much of a belief's relaxed value is out of reach.

`features` describes a belief, `network` holds and runs the weights, and `selfplay` and `fit` produce them.
"""
