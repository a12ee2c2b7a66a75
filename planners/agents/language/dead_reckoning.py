"""Dead reckoning: the agent's place and load, from its own actions and percepts alone."""

from __future__ import annotations

import math

from planners.agents.language.words import percept_in_words
from planners.llm.notebook import Observation
from wumpus import Action, Heading, Percept, Rules
from wumpus.board import STRIDES
from wumpus.terms import ACTION_TURNS

DIRECTIONS = tuple(heading.name.lower() for heading in Heading)


def reckoning_in_words(rules: Rules) -> str:
    lines = ["Places are named by dead reckoning from your actions."]
    if rules.random_start:
        lines.append(
            'They count from your starting square, called (0,0), and "east" is the way that you first faced.'
        )
    if rules.fp != 1:
        lines.append("It assumes that you never slip, so each place is only a guess.")
    return " ".join(lines)


class Reckoning:
    def __init__(self, rules: Rules, names_places: bool) -> None:
        self._rules, self._names_places = rules, names_places
        self._square, self._heading = (
            (0, 0) if rules.random_start else rules.start,
            Heading[rules.heading.upper()],
        )
        self._arrows = math.inf if rules.arrows == "unlimited" else rules.arrows
        self._golds, self._glitter = 0, False

    def observe(self, action: Action, percept: Percept) -> Observation:
        self._heading = Heading((self._heading + ACTION_TURNS.get(action, 0)) % len(Heading))
        (x, y), (dx, dy), moved = self._square, STRIDES[self._heading], action == Action.GO_FORWARD
        knows_walls = self._rules.size is not None and not self._rules.random_start
        if moved and not percept.bump and (not knows_walls or self._rules.board.holds(x + dx, y + dy)):
            self._square = x + dx, y + dy
        self._arrows -= action == Action.SHOOT and self._arrows > 0
        self._golds += action == Action.GRAB and self._glitter
        self._golds -= (
            action == Action.RELEASE and self._rules.may_release and self._golds and not self._glitter
        )
        self._glitter = percept.glitter

        place, facing = "({},{})".format(*self._square), DIRECTIONS[self._heading]
        whereabouts = f" {'On' if self._rules.fp == 1 else 'At a guess on'} {place} facing {facing}."
        carried = {"arrow": self._arrows, "gold": self._golds}
        load = " and ".join(_some(n, thing) for thing, n in carried.items() if n) or "nothing"
        text = percept_in_words(percept) + whereabouts * self._names_places
        return Observation(text, place, f"You carry {load}.", facing if moved else None)


def _some(n: float, thing: str) -> str:
    return f"the {thing}" if n == 1 else f"{thing}s" if n == math.inf else f"{n} {thing}s"
