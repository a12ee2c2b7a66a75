"""What one student's page shows: how their games ended, their errors, and their costliest decisions.

It is made from that student's trials and the built-in agents' alone, so it tells nothing of a classmate.
"""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from belief.views import explored_picture, heat_picture
from experiments.analysis.statistics import mean_with_interval
from experiments.decisions.mistakes import Mistake, MistakeFinder
from experiments.decisions.replay import Recording
from experiments.marking.gradebook import world_scores
from experiments.runner.job import Job
from experiments.runner.results import FAILED, Trial, actions_in
from wumpus.render.board import NARROW_ROOM
from wumpus.render.picture import svg
from wumpus.render.scene import ENDINGS

N_MISTAKES = 3
_MAX_DISTINCT_ERRORS = 5


class Feedback:
    """Gathers the values for the template student.html.

    Args:
        built_in: Each built-in agent's trials, by its name.
        yardstick: The trials of the agent that students are measured against.
        job: The games that everyone played.
        n_graded: How many of a student's games to search for mistakes: those furthest behind the yardstick.
        finder: What searches them.
    """

    def __init__(
        self,
        built_in: Mapping[str, Sequence[Trial]],
        yardstick: Sequence[Trial],
        job: Job,
        n_graded: int,
        finder: MistakeFinder,
    ) -> None:
        self._built_in_means = {
            name: mean_with_interval(world_scores(trials, job.tries)) for name, trials in built_in.items()
        }
        self._yardstick_scores = np.array([trial.score for trial in yardstick])
        self._job = job
        self._n_graded = n_graded
        self._finder = finder

    def on(self, trials: Sequence[Trial]) -> dict[str, Any]:
        """The template's values for a student with these trials, but for their row of the gradebook."""
        games = self._worst_games(trials)
        mistakes = self._finder.costliest(games, N_MISTAKES, self._job.hide_fp)
        return {
            "built_in": self._built_in_means,
            "endings": _endings(trials),
            "errors": _commonest_errors(trials),
            "n_graded": len(games),
            "mistakes": [_illustrated(mistake) for mistake in mistakes],
        }

    def _worst_games(self, trials: Sequence[Trial]) -> dict[int, Recording]:
        """The games with any steps in which the student fell furthest behind, by their trials' numbers."""
        gaps = np.array([trial.score for trial in trials]) - self._yardstick_scores
        numbers = [number for number in gaps.argsort(kind="stable").tolist() if trials[number].steps]
        games = {}
        for number in numbers[: self._n_graded]:
            actions = actions_in(trials[number].actions, trials[number].steps)
            games[number] = Recording(self._job.game(number), actions)
        return games


def _endings(trials: Sequence[Trial]) -> dict[str, int]:
    """How many games ended in each way, by that way in words."""
    counts = Counter(trial.outcome for trial in trials)
    endings = ENDINGS | {FAILED: "Failed"}
    return {words: counts[outcome] for outcome, words in endings.items() if counts[outcome]}


def _commonest_errors(trials: Sequence[Trial]) -> list[dict[str, Any]]:
    """Each of the commonest errors, with its count and the first trial that had it."""
    texts = [trial.error for trial in trials]
    errors = []
    for text, count in Counter(filter(None, texts)).most_common(_MAX_DISTINCT_ERRORS):
        number = texts.index(text)
        first = trials[number]
        traceback = json.loads(first.notes or "{}").get("traceback", "")
        errors.append(
            {"text": text, "count": count, "trial": number, "steps": first.steps, "traceback": traceback}
        )
    return errors


def _illustrated(mistake: Mistake) -> dict[str, Any]:
    """A mistake's fields, with its reasons and with pictures of what the agent could have known."""
    belief = mistake.belief
    board = belief.rules.bounding_board
    pictures = [svg(explored_picture(belief, room=NARROW_ROOM), "what the agent had sensed")]
    for hazard in ("pit", "wumpus"):
        pictures.append(svg(heat_picture(board, belief.grid(hazard), hazard), f"the chance of a {hazard}"))
    return mistake._asdict() | {"reasons": mistake.reasons(), "pictures": pictures}
