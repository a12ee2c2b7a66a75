"""What one student's page shows: where their points went, their errors, and their costliest mistakes.

Every game is put down to one cause, such as an error, a loop or a death, and its cost is its score against
uba's on the same world. So the causes' costs add up to the student's gap to uba, with nothing estimated. The
page leads with the costliest cause of which it can show a clear case.

It is made from that student's trials and the built-in agents' alone, so it tells nothing of a classmate.
"""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from cachetools import LRUCache

from belief.views import explored_picture, heat_picture
from experiments.analysis.statistics import Estimate, mean_with_interval
from experiments.decisions.lapses import lapse_in
from experiments.decisions.mistakes import Mistake, MistakeFinder
from experiments.decisions.replay import Recording
from experiments.marking.gradebook import world_scores
from experiments.runner.job import Job
from experiments.runner.results import FAILED, Trial, actions_in
from wumpus import Game
from wumpus.render.board import NARROW_ROOM
from wumpus.render.picture import svg
from wumpus.render.scene import ENDINGS

N_MISTAKES = 3
_REMEMBERED_GAMES = 100_000
_MAX_DISTINCT_ERRORS = 5

# The causes other than a lapse. Each is the rest of a sentence that begins with "It".
_ERROR = "failed with an error"
_DEATH = "died, or uba did"
_OUT_OF_STEPS = "ran out of steps while still on its way"
_WIN = "won"


class Cause(NamedTuple):
    """The games that are put down to one cause, and the points a game that they cost, over all games."""

    words: str
    numbers: list[int]  # of the trials, from the one furthest behind uba
    cost: Estimate


class Feedback:
    """Gathers the values for the template student.html.

    Args:
        built_in: Each built-in agent's trials, by its name.
        yardstick: The trials of the agent that students are measured against.
        job: The games that everyone played.
        n_graded: How many of a student's games to search for mistakes: each cause's furthest behind.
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
        self._yardstick = yardstick
        self._games = [job.game(number) for number in range(len(yardstick))]
        self._job = job
        self._n_graded = n_graded
        self._finder = finder
        # Replaying every game is slow, and in one world many students take the same actions.
        self._known_causes: LRUCache[tuple[int, str, int], str] = LRUCache(_REMEMBERED_GAMES)

    def on(self, trials: Sequence[Trial]) -> dict[str, Any]:
        """The template's values for a student with these trials, but for their row of the gradebook."""
        causes = self._causes(trials)
        mistakes = self._mistakes(trials, causes)
        explained = [cause for cause in causes if cause.words == _ERROR or cause.words in mistakes]
        return {
            "built_in": self._built_in_means,
            "endings": _endings(trials),
            "errors": _commonest_errors(trials),
            "causes": causes,
            "lead": explained[0] if explained else None,
            "leads_with_errors": bool(explained) and explained[0].words == _ERROR,
            "is_graded": self._n_graded > 0,
            "mistakes": [_illustrated(mistake) for mistake in mistakes.values()],
        }

    def _causes(self, trials: Sequence[Trial]) -> list[Cause]:
        """The causes that the games are put down to, the costliest first."""
        words = np.array([self._cause_of(number, trial) for number, trial in enumerate(trials)])
        losses = np.array([best.score - own.score for best, own in zip(self._yardstick, trials, strict=True)])
        costliest_first = (-losses).argsort(kind="stable")
        causes = []
        for cause in dict.fromkeys(words.tolist()):
            by_world = np.where(words == cause, losses, 0).reshape(-1, self._job.tries).mean(axis=1)
            numbers = costliest_first[words[costliest_first] == cause].tolist()
            causes.append(Cause(cause, numbers, mean_with_interval(by_world)))
        return sorted(causes, key=lambda cause: -cause.cost.mean)

    def _cause_of(self, number: int, trial: Trial) -> str:
        """What a game is put down to. uba's deaths count against the student's, so that luck cancels."""
        if trial.outcome == FAILED:
            return _ERROR
        key = number, trial.actions, trial.steps
        if key not in self._known_causes:
            self._known_causes[key] = self._replayed_cause(number, trial)
        return self._known_causes[key]

    def _replayed_cause(self, number: int, trial: Trial) -> str:
        has_every_gold = trial.outcome == "gold" and len(self._games[number].golds) == 1
        if not has_every_gold and (stretch := lapse_in(self._recording(number, trial))):
            return stretch.lapse.value
        if "death" in (trial.outcome, self._yardstick[number].outcome):
            return _DEATH
        return _WIN if trial.outcome == "gold" else _OUT_OF_STEPS

    def _mistakes(self, trials: Sequence[Trial], causes: Sequence[Cause]) -> dict[str, Mistake]:
        """The costliest clear mistake of each of the costliest causes, where there is one."""
        costly = [cause for cause in causes if cause.cost.mean > 0 and cause.words != _ERROR][:N_MISTAKES]
        mistakes = {}
        for i, cause in enumerate(costly):
            share = len(range(i, self._n_graded, len(costly)))
            games = {number: self._recording(number, trials[number]) for number in cause.numbers[:share]}
            job = self._job
            for mistake in self._finder.costliest(games, 1, job.hide_fp, job.worlds_told, lapses_first=True):
                mistakes[cause.words] = mistake
        return mistakes

    def _recording(self, number: int, trial: Trial) -> Recording:
        game = self._games[number]
        return Recording(Game(game.world, game.rules, game.slip_seed), actions_in(trial.actions, trial.steps))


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
        picture = heat_picture(board, belief.grid(hazard), hazard, belief.rules.walls)
        pictures.append(svg(picture, f"the chance of a {hazard}"))
    return mistake._asdict() | {"reasons": mistake.reasons(), "pictures": pictures}
