"""Plots of result tables. Each takes a table, draws on `ax` or on new axes, and returns the axes.

Start with `summaries`, for means and shares. `distributions` shows all the scores, and both use `common`.
"""
