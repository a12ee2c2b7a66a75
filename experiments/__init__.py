"""Running trials, and reading, comparing and plotting their results.

Start with `study.run_trials`, and then `runner.sequential`, the loop that plays one game. Each row imports
only from the rows below it.

    run, cli                        the command line, which alone prints
    marking                         a class's gradebook, and a page for each student
    report, interactive, quiz       pages of results, playing by hand, and questions with exact answers
    decisions                       a recorded game again: replayed, graded, drawn, or as a data set
    study                           a run: its jobs, its cores or cluster, and its journal
    exact, analysis                 expected scores over the percept tree; statistics, tables and plots
    results                         result files and journals
    runner                          playing a job's trials
    submissions                     finding, importing and adapting users' agents

Some words that are used throughout:

    trial       one game of a run, known by its number
    job         one agent, under one set of rules, for some number of trials
    chunk       consecutive trials of a job, which are played and saved together
    journal     the file in which a run saves its chunks as they finish, so that it can be resumed
    fp          the forward probability: that a move goes ahead, and does not slip to one side
    uba         the utility-based agent, our best planner; `planners.registry` has the other built-in agents
    Theseus     an earlier project, whose simulator is "the reference" for the standard game
    Holder, UC Irvine, Toronto
                courses with simulators of their own, whose students' agents play here unchanged
"""

import lazy_loader

# The exports are listed in __init__.pyi, and each is imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

__version__ = "0.1.0"
