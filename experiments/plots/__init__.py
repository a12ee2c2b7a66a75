"""Plots of result tables. Each takes a table, draws on `ax` or on new axes, and returns the axes."""
