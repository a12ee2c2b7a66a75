"""Plots of result tables. Each takes a table, draws on `ax` or on new axes, and returns the axes.

means           mean scores against fp, a swept value or time; start here
distributions   all the scores
shares          outcomes and estimates, as stacked bars
common          what those three share
figures         whole figures, for files and pages
"""
