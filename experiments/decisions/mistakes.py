"""The costliest decisions in a few games, with the reasons in words.

`grading` finds every decision's regret. This looks first at the decisions that can cost much, such as a risky
step or a shot, and at a few others only if it has found too little. So it is far quicker.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from belief import WumpusBelief
from belief.views import map_marks
from experiments.decisions.judge import Judge
from experiments.decisions.replay import Recording
from wumpus import Action
from wumpus.support.progress import Progress
from wumpus.terms import square_text

_MAX_MINOR_DECISIONS = 40
_MAX_LISTED_SQUARES = 6


class Mistake(NamedTuple):
    """A decision with regret, and the belief on which it was taken."""

    trial: int
    step: int  # how many actions came before it
    action: Action
    best_action: Action
    regret: float
    exact: bool
    belief: WumpusBelief

    def reasons(self) -> list[str]:
        """Return sentences that say what could have been known, and why that made another action better."""
        gives_up = "gives up" if self.exact else "is estimated to give up"
        loss = f"{self.regret:,.0f} points on average, against {self.best_action.name}"
        return [
            *_what_it_did(self.belief, self.action),
            _what_was_open(self.belief, self.best_action),
            f"{self.action.name} {gives_up} {loss}.",
        ]


class _Decision(NamedTuple):
    trial: int
    step: int
    belief: WumpusBelief
    action: Action


class MistakeFinder:
    """Keep one for a whole class or report, since it remembers what it has judged. It is for one thread."""

    def __init__(self, progress: Progress) -> None:
        self._judge = Judge(progress)

    def costliest(self, games: Mapping[int, Recording], n: int, hide_fp: bool = False) -> list[Mistake]:
        """Return up to n mistakes, the costliest first. `games` goes by the numbers of their trials."""
        major = []
        minor = []
        for decision in self._distinct_decisions(games, hide_fp):
            if _may_cost_much(decision.belief, decision.action):
                major.append(decision)
            else:
                minor.append(decision)
        found = self._mistakes_among(major)
        if len(found) < n:
            found += self._mistakes_among(minor[:_MAX_MINOR_DECISIONS])
        return sorted(found, key=lambda mistake: -mistake.regret)[:n]

    def _distinct_decisions(self, games: Mapping[int, Recording], hide_fp: bool) -> Iterator[_Decision]:
        """Yield the games' decisions. The same action on the same knowledge comes once."""
        seen = set()
        for trial, recording in games.items():
            prior = self._judge.prior(recording.game.rules, hide_fp)
            for step, (belief, action) in enumerate(recording.decisions(prior)):
                key = belief.components.tobytes(), action
                if key not in seen:
                    seen.add(key)
                    yield _Decision(trial, step, belief, action)

    def _mistakes_among(self, decisions: Iterable[_Decision]) -> list[Mistake]:
        mistakes = []
        for trial, step, belief, action in decisions:
            best_action, regret, exact = self._judge.verdict(belief, action)
            if regret:
                mistakes.append(Mistake(trial, step, action, best_action, regret, exact, belief))
        return mistakes


def _may_cost_much(belief: WumpusBelief, action: Action) -> bool:
    if action == Action.GO_FORWARD:
        return belief.p_death(action) > 0 or _is_on_gold(belief)
    if action == Action.SHOOT:
        return belief.has_arrow
    return action in (Action.CLIMB, Action.NO_OP, Action.RELEASE)


def _is_on_gold(belief: WumpusBelief) -> bool:
    return belief.last_percept is not None and belief.last_percept.glitter


def _what_it_did(belief: WumpusBelief, action: Action) -> Iterator[str]:
    """Yield sentences on what the action risked or achieved."""
    rewards = belief.rules.rewards
    risk = belief.p_death(action)
    if risk:
        odds = "was certain to be fatal" if risk == 1 else f"had a {risk:.0%} chance of being fatal"
        yield f"The step {odds}, and a death scores {rewards.death:,}."
        yield from _explanation_of_the_square_ahead(belief)
    elif action == Action.SHOOT and belief.has_arrow:
        percepts = belief.percept_probabilities(action)
        hit = sum(chance for percept, chance in percepts.items() if percept.scream)
        yield f"The arrow had a {hit:.0%} chance of a hit, and a shot scores {rewards.arrow:,}."
    elif action == Action.CLIMB and not belief.percept_probabilities(action):
        yield f"Climbing out ended the game {'with' if belief.has_gold else 'without'} gold."
    elif action != Action.GO_FORWARD:
        yield f"{action.name} brought it no nearer to a goal."


def _explanation_of_the_square_ahead(belief: WumpusBelief) -> list[str]:
    """Return the belief's sentences on the square ahead of the agent's likeliest, if there is one."""
    if belief.heading is None:
        return []
    board = belief.rules.bounding_board
    square = board.square_at(int(belief.grid("agent").argmax()))
    ahead = board.beside(square)[belief.heading]
    return belief.explain(ahead).splitlines() if ahead else []


def _what_was_open(belief: WumpusBelief, best: Action) -> str:
    """Return a sentence on what the agent could have gone for."""
    rules = belief.rules
    if _is_on_gold(belief):
        return f"The glitter showed a gold on its own square, worth {rules.rewards.gold:,}."
    if belief.has_gold and rules.wins_by_climbing:
        return f"It held gold, which is worth {rules.rewards.gold:,} only once it climbs out at the exit."

    board = rules.bounding_board
    marks = map_marks(belief)
    visited = marks["V"] | marks["A"]
    near = {neighbour for square in board.squares_with(visited) for neighbour in board.beside(square)}
    safe = [square for square in board.squares_with(marks["OK"] & ~visited) if square in near]
    if safe:
        names = ", ".join(square_text(square) for square in safe[:_MAX_LISTED_SQUARES])
        return f"Its percepts proved these unvisited squares safe: {names}."
    if best == Action.SHOOT:
        return "A shot shows whether the wumpus is ahead, and hit or miss, none is alive there afterwards."
    return "No unvisited square was provably safe, so it could only stop, shoot or take the best odds."
