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

import lazy_loader

# The exports are listed in __init__.pyi, and each is imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

__version__ = "0.1.0"
