"""Plots of result tables. Each takes a table, draws on `ax` or on new axes, and returns the axes.

Start with `means`. `summaries` has shares, and `distributions` all the scores. They use `common`, and
`figures` makes files of them.
"""
