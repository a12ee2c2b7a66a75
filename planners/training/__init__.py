"""Fitting the value network: `self_play` makes the examples, and `fit` regresses on them."""
