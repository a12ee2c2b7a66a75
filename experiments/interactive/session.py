"""One game played by a person. Until it ends, all that it shows comes from the percepts."""

from __future__ import annotations

import math
import re
from functools import reduce
from typing import NamedTuple

from belief import WumpusBelief
from belief.views import caveats, explored_picture, map_marks, percent
from experiments.decisions.judge import Judge, Verdict, points_text
from planners.assumptions import check_searchable
from planners.base import update_belief
from planners.values import MIN_PATHS, Position, Sampling, Value
from wumpus import Action, Game, Percept, World
from wumpus.render.board import captioned, draw_scene
from wumpus.render.picture import Picture
from wumpus.render.scene import sensed
from wumpus.support.progress import Progress, no_progress
from wumpus.support.text import printable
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


_N_RECALLED = 12  # of the earlier percepts
_N_TRACED = 8  # of the latest moves, in a trail
_N_LOOKED_AT = 3  # of the moves that seem costliest, which a review judges again with more paths


class Review(NamedTuple):
    """One of the player's moves, beside uba's."""

    step: int
    action: str
    best_action: str
    regret: Value  # on a few paths, which all the moves share so that their regrets can be added
    clear_regret: Value | None  # what to show, if it is beyond its noise


class PlaySession:
    """A game, the belief that its player could have, and the planner's advice on it."""

    def __init__(self, game: Game, known_worlds: tuple[World, ...] | None = None) -> None:
        self.game = game
        self.stopped = False
        self._judge = Judge(no_progress)
        self._decisions: list[tuple[WumpusBelief, Action]] = []
        self._advice: dict[Action, Value] = {}  # on the present step, once it has been asked for
        self.belief = self._judge.prior(game.rules, known_worlds=known_worlds)
        check_searchable(game.rules)
        self.belief.observe(game.percept)

    @property
    def over(self) -> bool:
        return self.stopped or self.game.outcome is not None

    def act(self, action: Action) -> None:
        """Take an action, and remember the belief in which it was chosen."""
        percept = self.game.step(action)
        self._decisions.append((self.belief.copy(), action))
        self._advice = {}
        if self.game.outcome is None:
            update_belief(self.belief, action, percept)

    def stop(self) -> None:
        """Give up the game. That is reviewed as a move after which nothing more is scored."""
        self.stopped = self.game.outcome is None

    def squares_of_interest(self) -> list[Square]:
        """Return the square ahead, then the unvisited ones, nearest first, and last the agent's own."""
        rules = self.belief.rules
        board = rules.bounding_board
        marks = map_marks(self.belief)
        here = board.square_at(int(self.belief.grid("agent").argmax()))
        ahead = None if self.belief.heading is None else rules.beside(here)[self.belief.heading]
        by_distance = [here]
        for square in by_distance:  # breadth first, round the walls
            by_distance += [near for near in rules.beside(square) if near and near not in by_distance]
        visited = set(board.squares_with(marks["V"] | marks["A"]))
        unvisited = [square for square in by_distance if square not in visited]
        return [square for square in dict.fromkeys([ahead, *unvisited, here]) if square is not None]

    def earlier_percepts(self) -> list[str]:
        """Return the percepts before the present one, latest first, if the map cannot record them.

        The map marks only what is certain now, which a noisy percept or a moving wumpus's stench is not.
        """
        rules = self.belief.rules
        if not (rules.sensor_noise or rules.wumpus_moves):
            return []
        percepts = []
        for step, (belief, _) in reversed(list(enumerate(self._decisions))[-_N_RECALLED:]):
            squares = rules.bounding_board.squares_with(belief.grid("agent").ravel() == 1)
            where = f" on {square_text(squares[0])}" if squares else ""
            percepts.append(f"step {step}{where}: {sensed(belief.last_percept or Percept())}")
        return percepts

    def explain(self, square: Square) -> str:
        """Return what the percepts imply about a square, in words."""
        if not self.belief.rules.bounding_board.holds(*square):
            return f"{square_text(square)} is off the board."
        return self.belief.explain(square)

    def probability(self, question: str) -> str:
        """Return the answer to a question such as "P22 | P31 given ~W13", or what is wrong with it."""
        if not question:
            return "After p, type a sentence such as P22 & ~P31, or P22 given ~W13."
        sentence, *conditions = re.split(r"\s+given\s+", question, maxsplit=1, flags=re.IGNORECASE)
        try:
            chance = self.belief.probability(sentence, *conditions)
        except ValueError as error:
            return printable(str(error).splitlines()[0])
        figure = "above 0.999" if 0.9995 <= chance < 1 else f"{chance:.3g}"
        return " ".join([f"The probability of {printable(question):.80} is {figure}.", *caveats(self.belief)])

    def trail(self) -> str:
        """Return the likeliest square after each of the latest moves, in hindsight, and the likelihood."""
        board = self.belief.rules.bounding_board
        actions = [action for _, action in self._decisions]
        moves = [step for step, action in enumerate(actions, 1) if action == Action.GO_FORWARD]
        places = []
        for step in [0, *moves][-_N_TRACED:]:
            chances = self.belief.grid("agent", step=step).ravel()
            square = square_text(board.square_at(int(chances.argmax())))
            places.append(f"step {step} {square} {percent(chances.max())}%")
        logged = self.belief.log_likelihood
        evidence = (
            f"Your percepts and survival had the probability {math.exp(logged):.3g} (log {logged:.2f})."
        )
        return " ".join(
            [f"Where you were, in hindsight: {', '.join(places)}.", evidence, *caveats(self.belief)]
        )

    def advice(self, progress: Progress) -> dict[Action, Value]:
        """Return the expected score to come after each action, with the recommended one first."""
        self._judge.progress = progress
        if not self._advice:
            *_, (position, _) = self._judge.positions([*self._decisions, (self.belief, Action.NO_OP)])
            self._advice = self._judge.advice(position)
        return self._advice

    def review(self, progress: Progress) -> list[Review]:
        """Return each move so far with its regret."""
        self._judge.progress = progress
        decisions = [*self._decisions, (self.belief, Action.NO_OP)] if self.stopped else self._decisions
        moves = list(self._judge.positions(decisions))
        verdicts = [self._verdict(i, *move, Sampling(MIN_PATHS)) for i, move in enumerate(moves)]
        regrets = [verdict.regret for verdict in verdicts]

        unsure = [i for i, regret in enumerate(regrets) if regret.mean > 0 and not regret.exact]
        for i in sorted(unsure, key=lambda i: -regrets[i].mean)[:_N_LOOKED_AT]:
            verdicts[i] = self._verdict(i, *moves[i], self._judge.closer_look(self.belief))

        reviews = []
        for i, ((_, action), regret, verdict) in enumerate(zip(moves, regrets, verdicts, strict=True)):
            played = ACTION_NAMES[action] if i < len(self._decisions) else "stop"
            clear_regret = verdict.regret if verdict.is_clear else None
            reviews.append(Review(i + 1, played, ACTION_NAMES[verdict.best_action], regret, clear_regret))
        return reviews

    def _verdict(self, i: int, position: Position, action: Action, sampling: Sampling) -> Verdict:
        """Judge the move with this index. One beyond the player's actions is the stop."""
        if i == len(self._decisions):
            return self._judge.verdict_on_score(position, 0, sampling)
        return self._judge.verdict(position, action, sampling)

    def verdict(self, reviews: list[Review]) -> str:
        """Return the sentence that sums up a game."""
        total = reduce(Value.plus, [review.regret for review in reviews], Value.known(0))
        return f"Your score is {self.game.score}, and your regret {points_text(total.mean, total.se)}."

    def status(self) -> tuple[str, str]:
        """Return a line on the game so far, and a line with the percept or with how the game ended."""
        so_far, latest = self.game.status()
        return so_far, "Stopped" if self.stopped else latest

    def picture(self) -> Picture:
        """Return a picture of what the player has perceived, or once the game is over, of the true world."""
        if self.over:
            return draw_scene(self.game.scene()._replace(captions=self.status()))
        return captioned(explored_picture(self.belief), self.status())
