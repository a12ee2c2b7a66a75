"""The costliest mistakes in a few games, with the reasons in words.

A mistake is one decision, or a lapse that lasts to the end of its game. `grading` finds every decision's
regret. This ranks the likely mistakes by the search's quick estimates, and plays out only the first few. So
it is far quicker, and can afford the paths that tell a mistake from noise.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from belief import WumpusBelief
from experiments.decisions import reasons
from experiments.decisions.judge import Judge, Verdict, points_text
from experiments.decisions.lapses import Lapse, lapse_in
from experiments.decisions.replay import Recording
from planners.expectimax.reference import backup
from planners.values import Position
from wumpus import Action, Game, Rules, World
from wumpus.support.progress import Progress

_MAX_MINOR_DECISIONS = 40
_MAX_FALSE_ALARMS = 3  # suspects that are played out in vain, before the search for more ends


class Mistake(NamedTuple):
    """A decision whose regret is clear, and the belief on which it was taken."""

    trial: int
    step: int  # how many actions came before it
    action: Action
    belief: WumpusBelief
    verdict: Verdict
    lapse: Lapse | None = None  # that began with this decision; the regret is then for the rest of the game
    scored: int = 0  # by the agent, in that rest

    def reasons(self) -> list[str]:
        """Return sentences that say what could have been known, and how many points were lost."""
        best = self.verdict.best_action.name
        regret = self.verdict.regret
        was_open = list(reasons.on_what_was_open(self.belief))
        if self.lapse is not None:
            expected = points_text(regret.mean + self.scored, regret.se)
            return [
                f"It {self.lapse.value}.",
                *was_open,
                f"From here on it scored {self.scored:,}. uba would play {best}, and expect {expected}.",
            ]
        loss = points_text(regret.mean, regret.se)
        return [
            *reasons.on_the_action(self.belief, self.action),
            *was_open,
            f"{self.action.name} gives up {loss} points on average, against uba's {best}.",
        ]


class _Decision(NamedTuple):
    trial: int
    step: int
    belief: WumpusBelief
    action: Action
    scored: int  # from here to the end of the game


class _Suspect(NamedTuple):
    """One decision, or all those of a lapse, with a quick guess at the points that were lost."""

    guess: float
    decisions: list[_Decision]
    lapse: Lapse | None = None


class MistakeFinder:
    """Keep one for a whole class or report, since it remembers what uba decided. It is for one thread."""

    def __init__(self, progress: Progress) -> None:
        self._judge = Judge(progress)

    def costliest(
        self,
        games: Mapping[int, Recording],
        n: int,
        hide_fp: bool = False,
        worlds_told: Callable[[Rules], tuple[World, ...] | None] = lambda rules: None,
        lapses_first: bool = False,
    ) -> list[Mistake]:
        """Return up to n mistakes, the costliest first. `games` goes by the numbers of their trials.

        With `lapses_first`, single decisions are looked at only if there are too few clear lapses.
        `worlds_told` returns the known worlds, if any, for a game's rules.
        """
        lapses = []
        major: list[_Decision] = []
        minor: list[_Decision] = []
        seen = set()  # the same action on the same knowledge counts once
        for trial, recording in games.items():
            game = recording.game
            stretch = lapse_in(Recording(Game(game.world, game.rules, game.slip_seed), recording.actions))
            prior = self._judge.prior(game.rules, hide_fp, worlds_told(game.rules))
            decisions = self._decisions(trial, recording, prior)
            if stretch is not None and stretch.step < len(decisions):
                lapses.append(self._suspected_lapse(decisions[stretch.step :], stretch.lapse))
                decisions = decisions[: stretch.step]
            for decision in decisions:
                key = decision.belief.key(), decision.action
                if key not in seen:
                    seen.add(key)
                    (major if _may_cost_much(decision.belief, decision.action) else minor).append(decision)

        found = []
        if lapses_first:
            found = self._mistakes_among(lapses, n)
            lapses = []
        if len(found) < n:
            found += self._mistakes_among([*lapses, *map(self._suspected_decision, major)], n - len(found))
        if len(found) < n:
            suspects = [self._suspected_decision(decision) for decision in minor[:_MAX_MINOR_DECISIONS]]
            found += self._mistakes_among(suspects, n - len(found))
        return sorted(found, key=lambda mistake: -mistake.verdict.regret.mean)

    def _decisions(self, trial: int, recording: Recording, prior: WumpusBelief) -> list[_Decision]:
        game = recording.game
        played = [(belief, action, game.score) for belief, action in recording.decisions(prior)]
        if played:
            game.step(recording.actions[-1])
        return [
            _Decision(trial, step, belief, action, game.score - score_before)
            for step, (belief, action, score_before) in enumerate(played)
        ]

    def _suspected_lapse(self, decisions: list[_Decision], lapse: Lapse) -> _Suspect:
        first = decisions[0]
        estimate = self._judge.evaluator(first.belief).policy.estimate
        return _Suspect(estimate(first.belief) - first.scored, decisions, lapse)

    def _suspected_decision(self, decision: _Decision) -> _Suspect:
        belief = decision.belief
        estimate = self._judge.evaluator(belief).policy.estimate
        return _Suspect(estimate(belief) - backup(belief, decision.action, estimate), [decision])

    def _mistakes_among(self, suspects: list[_Suspect], n: int) -> list[Mistake]:
        """Return the first n clear mistakes, going from the likeliest suspect to the least likely."""
        mistakes = []
        n_false_alarms = 0
        for mistake in self._judged(sorted(suspects, key=lambda suspect: -suspect.guess)):
            if mistake.verdict.is_clear:
                mistakes.append(mistake)
            elif not mistake.verdict.exact:
                n_false_alarms += 1
            if len(mistakes) == n or n_false_alarms == _MAX_FALSE_ALARMS:
                break
        return mistakes

    def _judged(self, suspects: list[_Suspect]) -> Iterator[Mistake]:
        """Yield each suspect's first decision that is not uba's own, if it has one, with the verdict."""
        for _, decisions, lapse in suspects:
            departure = self._first_departure(decisions)
            if departure is None:
                continue
            (trial, step, belief, action, scored), position = departure
            sampling = self._judge.closer_look(belief)
            if lapse is None:
                verdict = self._judge.verdict(position, action, sampling)
            else:
                verdict = self._judge.verdict_on_score(position, scored, sampling)
            yield Mistake(trial, step, action, belief, verdict, lapse, scored)

    def _first_departure(self, decisions: list[_Decision]) -> tuple[_Decision, Position] | None:
        positions = self._judge.positions((decision.belief, decision.action) for decision in decisions)
        for decision, (position, action) in zip(decisions, positions, strict=True):
            if action != self._judge.evaluator(position.belief).choice(position):
                return decision, position
        return None


def _may_cost_much(belief: WumpusBelief, action: Action) -> bool:
    if action == Action.GO_FORWARD:
        return belief.p_death(action) > 0
    if action == Action.SHOOT:
        return belief.has_arrow
    return action in (Action.CLIMB, Action.RELEASE)
