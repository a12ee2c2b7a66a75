"""A quiz on reasoning, with exact answers.

Start with `kinds`, which has each kind of question, and `making`, which balances them. `histories` supplies
what they are about, and `questions` is their format. `asking` puts them to a model, `answers` reads replies,
and `scoring` and `plots` compare them with the `baselines`. `inspect_task` is the same quiz for Inspect.
"""

from typing import TYPE_CHECKING

from wumpus.support.lazy import lazy_exports

if TYPE_CHECKING:
    from experiments.quiz.making import make_quiz
    from experiments.quiz.plots import plot_accuracy, plot_calibration
    from experiments.quiz.questions import read_quiz
    from experiments.quiz.scoring import compare_models, mark_answers, score_quiz
else:
    __getattr__, __dir__ = lazy_exports(
        __name__,
        {
            "making": "make_quiz",
            "plots": "plot_accuracy plot_calibration",
            "questions": "read_quiz",
            "scoring": "compare_models mark_answers score_quiz",
        },
    )

__all__ = [
    "compare_models",
    "make_quiz",
    "mark_answers",
    "plot_accuracy",
    "plot_calibration",
    "read_quiz",
    "score_quiz",
]
