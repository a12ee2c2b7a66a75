# MOVED
from experiments.analysis.plots.shares import plot_estimates, plot_outcomes
