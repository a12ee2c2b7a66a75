"""Dead reckoning: the agent's place and load, from its own actions and percepts alone."""

from __future__ import annotations

from planners.agents.language.words import percept_in_words
from planners.llm.notebook import Observation
from wumpus import Action, Heading, Percept, Rules
from wumpus.board import HOME, STRIDES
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
        self._square, self._heading = (0, 0) if rules.random_start else HOME, Heading.EAST
        self._has_arrow, self._has_gold, self._glitter = True, False, False

    def observe(self, action: Action, percept: Percept) -> Observation:
        self._heading = Heading((self._heading + ACTION_TURNS.get(action, 0)) % len(Heading))
        (x, y), (dx, dy), moved = self._square, STRIDES[self._heading], action == Action.GO_FORWARD
        if (
            moved
            and not percept.bump
            and (self._rules.random_start or self._rules.board.holds(x + dx, y + dy))
        ):
            self._square = x + dx, y + dy
        self._has_arrow &= action != Action.SHOOT
        self._has_gold = (
            self._has_gold or (action == Action.GRAB and self._glitter)
        ) and action != Action.RELEASE
        self._glitter = percept.glitter

        place, facing = "({},{})".format(*self._square), DIRECTIONS[self._heading]
        whereabouts = f" {'On' if self._rules.fp == 1 else 'At a guess on'} {place} facing {facing}."
        load = " and ".join(["the arrow"] * self._has_arrow + ["the gold"] * self._has_gold) or "nothing"
        text = percept_in_words(percept) + whereabouts * self._names_places
        return Observation(text, place, f"You carry {load}.", facing if moved else None)
