"""Running trials, and reading, comparing and plotting their results.

Start with `trials.run_trials`, and then `runner.sequential`, the loop that plays one game.

    trials, runner, exact                 playing trials, and expected scores over the percept tree
    study, sweeps                         a grid of configurations
    courses, marking                      other simulators' agents, and marking a class
    datasets, quiz                        exact answers, for studies of reasoning
    settings, io                          the rules as columns and flags, and result files
    configuration, groups                 which trials belong together, and their labels
    statistics, summary, comparison       means, intervals and paired tests, and `tables` of them
    replay, grading, mistakes, frames     a recorded game again: checked, graded or drawn
    plots, report, interactive, cli       what a user sees; only `cli` prints
"""

from typing import TYPE_CHECKING

from wumpus.support.lazy import lazy_exports

if TYPE_CHECKING:
    from experiments.comparison import compare
    from experiments.exact.score import expected_score
    from experiments.grading import grade
    from experiments.interactive.widget import play
    from experiments.io.load import load
    from experiments.plots.distributions import plot_cdf, plot_scores
    from experiments.plots.means import plot_means, plot_sweep, plot_timing
    from experiments.plots.summaries import plot_estimates, plot_outcomes
    from experiments.runner.failures import AgentError
    from experiments.runner.seeds import trial_game
    from experiments.study import run_sweep
    from experiments.tables import summarize
    from experiments.trials import run_trials
else:
    __getattr__, __dir__ = lazy_exports(
        __name__,
        {
            "comparison": "compare",
            "exact.score": "expected_score",
            "grading": "grade",
            "interactive.widget": "play",
            "io.load": "load",
            "plots.distributions": "plot_cdf plot_scores",
            "plots.means": "plot_means plot_sweep plot_timing",
            "plots.summaries": "plot_estimates plot_outcomes",
            "runner.failures": "AgentError",
            "runner.seeds": "trial_game",
            "study": "run_sweep",
            "tables": "summarize",
            "trials": "run_trials",
        },
    )

__version__ = "0.1.0"

__all__ = [
    "AgentError",
    "compare",
    "expected_score",
    "grade",
    "load",
    "play",
    "plot_cdf",
    "plot_estimates",
    "plot_means",
    "plot_outcomes",
    "plot_scores",
    "plot_sweep",
    "plot_timing",
    "run_sweep",
    "run_trials",
    "summarize",
    "trial_game",
]
