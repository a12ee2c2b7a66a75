"""Fitting uba's value network. `make fit` runs it, as `python -m benchmarks.training`.

`fit` has the loop and the regression, and `self_play` makes the examples. The weights that it writes ship
with the package, so no user of the library needs this code.
"""
