"""One student's page. It is made from that student's trials and the built-in agents' alone."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from belief.render.heat_maps import felt_picture, heat_picture
from experiments.analysis.statistics import mean_with_interval
from experiments.decisions.mistakes import Mistake, MistakeFinder
from experiments.decisions.replay import Recording
from experiments.marking.gradebook import world_scores
from experiments.runner.job import Job
from experiments.runner.results import FAILED, Trial, actions_in
from wumpus.render.board import NARROW_ROOM
from wumpus.render.scene import ENDINGS
from wumpus.render.svg import svg

N_MISTAKES = 3
_MAX_ERRORS = 5  # distinct ones


class Feedback:
    """`graded` is how many of a student's games are searched for mistakes: those furthest behind uba."""

    def __init__(
        self, built_in: Mapping[str, Sequence[Trial]], tries: int, graded: int, finder: MistakeFinder
    ) -> None:
        self._built_in = {
            name: mean_with_interval(world_scores(trials, tries)) for name, trials in built_in.items()
        }
        self._yardstick = np.array([trial.score for trial in next(iter(built_in.values()))])
        self._graded, self._finder = graded, finder

    def of(self, job: Job, trials: Sequence[Trial]) -> dict[str, Any]:
        """What the template takes, but for the student's row of the gradebook."""
        gaps = np.array([trial.score for trial in trials]) - self._yardstick
        numbers = [i for i in gaps.argsort(kind="stable").tolist() if trials[i].steps][: self._graded]
        games = {i: Recording(job.game(i), actions_in(trials[i].actions, trials[i].steps)) for i in numbers}
        outcomes = Counter(trial.outcome for trial in trials)
        return {
            "built_in": self._built_in,
            "endings": {
                words: outcomes[kind]
                for kind, words in (ENDINGS | {FAILED: "Failed"}).items()
                if outcomes[kind]
            },
            "errors": _errors(trials),
            "n_graded": len(games),
            "mistakes": list(map(_shown, self._finder.costliest(games, N_MISTAKES, job.hide_fp))),
        }


def _errors(trials: Sequence[Trial]) -> list[dict[str, Any]]:
    counts, errors = Counter(trial.error for trial in trials if trial.error), []
    for error, count in counts.most_common(_MAX_ERRORS):
        number, trial = next((i, each) for i, each in enumerate(trials) if each.error == error)
        trace = json.loads(trial.notes or "{}").get("traceback", "")
        errors.append(
            {"text": error, "count": count, "trial": number, "steps": trial.steps, "traceback": trace}
        )
    return errors


def _shown(mistake: Mistake) -> dict[str, Any]:
    belief, board = mistake.belief, mistake.belief.rules.bounding_board
    felt = felt_picture(board, belief.marks(), belief.grid("agent"), belief.heading, room=NARROW_ROOM)
    pictures = [svg(felt, "what the agent had sensed")]
    pictures += [
        svg(heat_picture(board, belief.grid(name), name), f"the chance of a {name}")
        for name in ("pit", "wumpus")
    ]
    return mistake._asdict() | {"reasons": mistake.reasons(), "pictures": pictures}
