"""One game played by a person. Until it ends, all that it shows comes from the percepts."""

from __future__ import annotations

import math
from functools import partial
from typing import NamedTuple

from belief import WumpusBelief
from belief.views import explored_picture, map_marks
from experiments.decisions.judge import Judge
from planners.assumptions import check_searchable
from planners.base import update_belief
from planners.expectimax.reference import best_and_regret
from wumpus import Action, Game
from wumpus.render.board import captioned, draw_scene
from wumpus.render.picture import Picture
from wumpus.support.progress import Progress, no_progress
from wumpus.terms import Square, square_text

# What a player calls each action, and the key that takes it.
ACTION_NAMES = {
    Action.TURN_LEFT: "left",
    Action.GO_FORWARD: "forward",
    Action.TURN_RIGHT: "right",
    Action.GRAB: "grab",
    Action.SHOOT: "shoot",
    Action.NO_OP: "wait",
    Action.RELEASE: "release",
    Action.CLIMB: "climb",
}
ACTION_KEYS = dict(zip(ACTION_NAMES, "awdgsnrc", strict=True))


class Review(NamedTuple):
    """One of the player's moves, beside the best."""

    step: int
    action: str
    best_action: str
    regret: float


class PlaySession:
    """A game, the belief that its player could have, and the planner's advice on it."""

    def __init__(self, game: Game) -> None:
        self.game = game
        self.stopped = False
        self._judge = Judge(no_progress)
        self._decisions: list[tuple[WumpusBelief, Action]] = []
        self.belief = self._judge.prior(game.rules)
        check_searchable(game.rules)
        self.belief.observe(game.percept)

    @property
    def over(self) -> bool:
        return self.stopped or self.game.outcome is not None

    def act(self, action: Action) -> None:
        """Take an action, and remember the belief in which it was chosen."""
        percept = self.game.step(action)
        self._decisions.append((self.belief.copy(), action))
        if self.game.outcome is None:
            update_belief(self.belief, action, percept)

    def stop(self) -> None:
        """Give up the game. That is reviewed as a move after which nothing more is scored."""
        self.stopped = self.game.outcome is None

    def squares_of_interest(self) -> list[Square]:
        """Return the square ahead, then the unvisited ones, nearest first, and last the agent's own."""
        board = self.belief.rules.bounding_board
        marks = map_marks(self.belief)
        here = board.square_at(int(self.belief.grid("agent").argmax()))
        ahead = None if self.belief.heading is None else board.beside(here)[self.belief.heading]
        unvisited = sorted(board.squares_with(~(marks["V"] | marks["A"])), key=partial(math.dist, here))
        return [square for square in dict.fromkeys([ahead, *unvisited, here]) if square is not None]

    def explain(self, square: Square) -> str:
        """Return what the percepts imply about a square, in words."""
        if not self.belief.rules.bounding_board.holds(*square):
            return f"{square_text(square)} is off the board."
        return self.belief.explain(square)

    def advice(self, progress: Progress) -> dict[Action, float]:
        """Return the expected score to come after each action, best first. Among equals, waiting is last."""
        self._judge.progress = progress
        values = self._judge.ranked_values(self.belief)
        order = sorted(values, key=lambda action: (-round(values[action], 1), action == Action.NO_OP))
        return {action: values[action] for action in order}

    def review(self, progress: Progress) -> list[Review]:
        """Return each move so far with its regret."""
        self._judge.progress = progress
        reviews = []
        for step, (belief, action) in enumerate(self._decisions, 1):
            best, regret, _ = self._judge.verdict(belief, action)
            reviews.append(Review(step, ACTION_NAMES[action], ACTION_NAMES[best], regret))
        if self.stopped:
            values = self._judge.ranked_values(self.belief) | {Action.NO_OP: 0.0}  # which stands for stopping
            best, regret = best_and_regret(values, Action.NO_OP)
            reviews.append(Review(len(reviews) + 1, "stop", ACTION_NAMES[best] if regret else "stop", regret))
        return reviews

    def verdict(self, reviews: list[Review]) -> str:
        """Return the sentence that sums up a game."""
        kind = "regret"
        if reviews and not self._judge.is_exact(self.belief):
            kind = "estimated regret"
        total = sum(review.regret for review in reviews)
        return f"Your score is {self.game.score}, and your {kind} {total:.1f}."

    def status(self) -> tuple[str, str]:
        """Return a line on the game so far, and a line with the percept or with how the game ended."""
        so_far, latest = self.game.status()
        return so_far, "Stopped" if self.stopped else latest

    def picture(self) -> Picture:
        """Return a picture of what the player has perceived, or once the game is over, of the true world."""
        if self.over:
            return draw_scene(self.game.scene()._replace(captions=self.status()))
        return captioned(explored_picture(self.belief), self.status())
