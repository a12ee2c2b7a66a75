"""The costliest decisions in a few games, with the reasons in words.

`grading` gives every decision's regret. This looks first at those that can cost much, and so is far quicker.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from cachetools import LRUCache

from belief import WumpusBelief
from experiments.decisions.replay import Recording
from planners.agents.utility import Search, planner_for
from planners.base import default_belief
from planners.expectimax.reference import best_and_regret
from planners.progress_actions import with_progress_first
from wumpus import Action, Rules
from wumpus.dealing import as_told
from wumpus.support.parallel import worker_count
from wumpus.support.progress import Progress

_REMEMBERED = 50_000  # verdicts. Students play the same worlds, and often alike.
_MAX_MINOR_DECISIONS = 40
_MAX_LISTED = 6  # squares


class Mistake(NamedTuple):
    trial: int
    step: int  # how many actions came before it
    action: Action
    best_action: Action
    regret: float
    exact: bool
    belief: WumpusBelief

    def reasons(self) -> list[str]:
        """What could have been known, and why that made another action better."""
        expects = "gives up" if self.exact else "is estimated to give up"
        loss = f"{self.regret:,.0f} points on average, against {self.best_action.name}"
        verdict = f"{self.action.name} {expects} {loss}."
        return [
            *_what_it_did(self.belief, self.action),
            *_what_was_open(self.belief, self.best_action),
            verdict,
        ]


class MistakeFinder:
    """For one thread."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._planners: LRUCache[Rules, tuple[WumpusBelief, Search]] = LRUCache(2)  # each may hold a table
        self._verdicts: LRUCache[object, tuple[Action, float]] = LRUCache(_REMEMBERED)

    def costliest(self, games: Mapping[int, Recording], n: int, hide_fp: bool = False) -> list[Mistake]:
        """`games` goes by their trials' numbers. The same decision on the same knowledge counts once."""
        major, minor, seen = list[Any](), list[Any](), set()
        for trial, game in games.items():
            prior, planner = self._planner(as_told(game.game.rules, hide_fp))
            for step, (belief, action) in enumerate(game.decisions(prior.copy())):
                if (key := (belief.components.tobytes(), action)) not in seen:
                    seen.add(key)
                    (major if _may_cost_much(belief, action) else minor).append(
                        (planner, trial, step, belief, action)
                    )
        found = [mistake for each in major if (mistake := self._judge(*each)).regret]
        if len(found) < n:
            found += [
                mistake for each in minor[:_MAX_MINOR_DECISIONS] if (mistake := self._judge(*each)).regret
            ]
        return sorted(found, key=lambda mistake: -mistake.regret)[:n]

    def _judge(self, planner: Search, trial: int, step: int, belief: WumpusBelief, action: Action) -> Mistake:
        if (key := (belief.rules, belief.history, action)) not in self._verdicts:
            self._verdicts[key] = best_and_regret(
                with_progress_first(belief, planner.action_values(belief)), action
            )
        return Mistake(trial, step, action, *self._verdicts[key], planner.is_exact(belief), belief)

    def _planner(self, rules: Rules) -> tuple[WumpusBelief, Search]:
        if rules not in self._planners:
            prior = default_belief(rules)
            self._planners[rules] = prior, planner_for(prior, worker_count(None), self._progress)
        return self._planners[rules]


def _may_cost_much(belief: WumpusBelief, action: Action) -> bool:
    if action == Action.GO_FORWARD:
        return bool(belief.p_death(action) or _is_on_gold(belief))
    return action in (Action.CLIMB, Action.NO_OP, Action.RELEASE) or (
        action == Action.SHOOT and belief.has_arrow
    )


def _is_on_gold(belief: WumpusBelief) -> bool:
    return bool(belief.last_percept and belief.last_percept.glitter)


def _what_it_did(belief: WumpusBelief, action: Action) -> Iterator[str]:
    rewards, board = belief.rules.rewards, belief.rules.bounding_board
    if risk := belief.p_death(action):
        odds = "was certain to be fatal" if risk == 1 else f"had a {risk:.0%} chance of being fatal"
        yield f"The step {odds}, and a death scores {rewards.death:,}."
        square = board.square_at(int(belief.grid("agent").argmax()))
        if belief.heading is not None and (ahead := board.beside(square)[belief.heading]):
            yield from belief.explain(ahead).splitlines()
    elif action == Action.SHOOT and belief.has_arrow:
        hit = sum(
            chance for percept, chance in belief.percept_probabilities(action).items() if percept.scream
        )
        yield f"The arrow had a {hit:.0%} chance of a hit, and a shot scores {rewards.arrow:,}."
    elif action == Action.CLIMB and not belief.percept_probabilities(action):
        yield f"Climbing out ended the game {'with' if belief.has_gold else 'without'} gold."
    elif action != Action.GO_FORWARD:
        yield f"{action.name} brought it no nearer to a goal."


def _what_was_open(belief: WumpusBelief, best: Action) -> Iterator[str]:
    rules, marks = belief.rules, belief.marks()
    board, visited = rules.bounding_board, marks["V"] | marks["A"]
    near = {each for square in board.squares_with(visited) for each in board.beside(square)}
    safe = [square for square in board.squares_with(marks["OK"] & ~visited) if square in near]
    if _is_on_gold(belief):
        yield f"The glitter showed a gold on its own square, worth {rules.rewards.gold:,}."
    elif belief.has_gold and rules.mechanics.wins_by_climbing:
        yield f"It held gold, which is worth {rules.rewards.gold:,} only once it climbs out at the exit."
    elif safe:
        names = ", ".join("({},{})".format(*square) for square in safe[:_MAX_LISTED])
        yield f"Its percepts proved these unvisited squares safe: {names}."
    elif best == Action.SHOOT:
        yield "A shot shows whether the wumpus is ahead, and hit or miss, none is alive there afterwards."
    else:
        yield "No unvisited square was provably safe, so it could only stop, shoot or take the best odds."
