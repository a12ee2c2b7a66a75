"""A game played by a person.

Start with `session`, which keeps the game, the belief and the advice. `screen` lays it out for a terminal,
and `widget` for Jupyter. `exercises` checks the answers in the notebooks, wherever a student has saved them.
"""
