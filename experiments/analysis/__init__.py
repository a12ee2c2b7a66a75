"""Statistics, tables and plots of results. Start with `configuration`: no figure ever mixes two of those.

configuration   an agent, its options and its game, and the label that tells it from others
statistics      the summary of some trials, intervals, and the paired t test
formats         how each figure is written in a table, and tables as plain text
summary         what the run command reports, tallied as its trials come in

The run command uses only those four, which do without pandas. The rest work on result tables:

groups          a table split by configuration
comparison      differences of means
tables          a table for a paper, in Markdown, LaTeX or CSV
plots           figures
"""
