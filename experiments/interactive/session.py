"""One game played by a person. Until it ends, all that it shows comes from the percepts."""

from __future__ import annotations

import math
from functools import partial
from typing import NamedTuple

from belief import WumpusBelief
from belief.render.heat_maps import felt_picture
from planners.agents.utility import Search, planner_for
from planners.assumptions import check_searchable
from planners.base import default_belief, update_belief
from planners.expectimax.reference import best_and_regret
from planners.progress_actions import with_progress_first
from wumpus import Action, Game
from wumpus.render.board import captioned, draw_scene
from wumpus.render.shapes import Picture
from wumpus.support.progress import Progress
from wumpus.support.runtime import worker_count
from wumpus.terms import Square


class Review(NamedTuple):
    step: int
    action: str
    best_action: str
    regret: float


class PlaySession:
    def __init__(self, game: Game) -> None:
        self.game, self.belief = game, default_belief(game.rules)
        check_searchable(game.rules)
        self.belief.observe(game.percept)
        self.stopped = False
        self._decisions: list[tuple[WumpusBelief, Action]] = []
        self._planner: Search | None = None

    @property
    def over(self) -> bool:
        return self.stopped or self.game.outcome is not None

    def act(self, action: Action) -> None:
        percept = self.game.step(action)
        self._decisions.append((self.belief.copy(), action))
        if self.game.outcome is None:
            update_belief(self.belief, action, percept)

    def stop(self) -> None:
        """This is reviewed as a move after which nothing more is scored."""
        self.stopped = not self.game.outcome

    def squares_of_interest(self) -> list[Square]:
        """The square ahead, and then the unvisited ones, nearest first."""
        board, marks, heading = self.belief.rules.bounding_board, self.belief.marks(), self.belief.heading
        here = board.square_at(int(self.belief.grid("agent").argmax()))
        ahead = None if heading is None else board.beside(here)[heading]
        unvisited = sorted(board.squares_with(~(marks["V"] | marks["A"])), key=partial(math.dist, here))
        return list(dict.fromkeys(filter(None, [ahead, *unvisited, here])))

    def explain(self, square: Square) -> str:
        if not self.belief.rules.bounding_board.holds(*square):
            return "({},{}) is off the board.".format(*square)
        return self.belief.explain(square)

    def advice(self, progress: Progress) -> dict[Action, float]:
        """The expected score still to come after each action, best first. Among equals, waiting is last."""
        values = self._values(self.belief, progress)
        order = sorted(values, key=lambda action: (-round(values[action], 1), action == Action.NO_OP))
        return {action: values[action] for action in order}

    def review(self, progress: Progress) -> list[Review]:
        reviews = []
        for step, (belief, action) in enumerate(self._decisions, 1):
            best, regret = best_and_regret(self._values(belief, progress), action)
            reviews.append(Review(step, action.name, best.name, regret))
        if self.stopped:
            best, regret = best_and_regret(
                self._values(self.belief, progress) | {Action.NO_OP: 0.0}, Action.NO_OP
            )
            reviews.append(Review(len(reviews) + 1, "stop", best.name if regret else "stop", regret))
        return reviews

    def verdict(self, reviews: list[Review]) -> str:
        exact = self._planner is None or self._planner.is_exact(self.belief)
        total = sum(review.regret for review in reviews)
        return f"Your score is {self.game.score}, and your {'' if exact else 'estimated '}regret {total:.1f}."

    def _values(self, belief: WumpusBelief, progress: Progress) -> dict[Action, float]:
        self._planner = self._planner or planner_for(belief, worker_count(None), progress)
        return with_progress_first(belief, self._planner.action_values(belief))

    def picture(self) -> Picture:
        if self.over:
            return draw_scene(self.game.scene())
        belief = self.belief
        perceived = felt_picture(
            belief.rules.bounding_board, belief.marks(), belief.grid("agent"), belief.heading
        )
        return captioned(perceived, self.game.status())
