"""A blind dog eats and drinks what it finds: first on a line, then on a grid with a person who plays fetch.

python examples/park.py
"""

from __future__ import annotations

import argparse
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from wumpus import Agent, interact

Place = tuple[int, int]

STRIDES = {"east": (1, 0), "west": (-1, 0), "north": (0, 1), "south": (0, -1)}
OPPOSITE = {"east": "west", "west": "east", "north": "south", "south": "north"}


class Sniff(NamedTuple):
    """The dog's percept."""

    here: frozenset[str]  # of "food", "water", "ball" and "person"
    bump: bool
    has_ball: bool


class View(NamedTuple):
    """The person's percept."""

    own_place: Place
    dog: Place
    ball: Place | str  # where it lies, or who has it


class Throw(NamedTuple):
    target: Place


class Park:
    """The environment. Places count from (1, 1), and a line is a park of height 1."""

    def __init__(self, size: Place, food: Iterable[Place], water: Iterable[Place], **places: Place) -> None:
        """`places` says where the dog starts, and the person if there is one."""
        self.size = size
        self.places = places
        self.things = {"food": set(food), "water": set(water)}
        self.ball: Place | str = "person"
        self._bumped = dict.fromkeys(places, False)
        for place in (*places.values(), *self.things["food"], *self.things["water"]):
            if not self._holds(place):
                raise ValueError(f"{place} is outside the {size[0]}x{size[1]} park")

    def _holds(self, place: Place) -> bool:
        return 1 <= place[0] <= self.size[0] and 1 <= place[1] <= self.size[1]

    def is_done(self) -> bool:
        return not any(self.things.values())

    def percept(self, name: str) -> Sniff | View:
        place = self.places[name]
        if name == "person":
            return View(place, self.places["dog"], self.ball)
        here = {thing for thing, places in self.things.items() if place in places}
        if self.ball == place:
            here.add("ball")
        if self.places.get("person") == place:
            here.add("person")
        return Sniff(frozenset(here), self._bumped[name], has_ball=self.ball == name)

    def execute(self, name: str, action: str | Throw) -> None:
        place = self.places[name]
        self._bumped[name] = False
        if isinstance(action, Throw):
            if self.ball == name and self._holds(action.target):
                self.ball = action.target
        elif action in STRIDES:
            dx, dy = STRIDES[action]
            ahead = place[0] + dx, place[1] + dy
            if self._holds(ahead):
                self.places[name] = ahead
            else:
                self._bumped[name] = True
        elif action == "eat":
            self.things["food"].discard(place)
        elif action == "drink":
            self.things["water"].discard(place)
        elif action == "take the ball" and self.ball == place:
            self.ball = name
        elif action == "drop the ball" and self.ball == name:
            self.ball = place


class BlindDog:
    """It ploughs the park row by row, from fence to fence, so it comes upon everything in the end."""

    def reset(self) -> None:
        self._along = "east"  # the direction along its row
        self._across = "north"  # the direction to the next row
        self._last_step = ""

    def process(self, percept: Sniff) -> str:
        if "food" in percept.here:
            return "eat"
        if "water" in percept.here:
            return "drink"
        if percept.bump and self._last_step == self._along:  # the row is done
            self._along = OPPOSITE[self._along]
            self._last_step = self._across
            return self._across
        if percept.bump:  # there is no further row
            self._across = OPPOSITE[self._across]
        if percept.has_ball and "person" in percept.here:
            return "drop the ball"
        if "ball" in percept.here and "person" not in percept.here:
            return "take the ball"
        self._last_step = self._along
        return self._along


class Person:
    """Throws the ball, waits until the dog has found it, and goes to meet the dog."""

    def __init__(self, park_size: Place, seed: int) -> None:
        self._park_size = park_size
        self._seed = seed

    def reset(self) -> None:
        self._rng = np.random.default_rng(self._seed)

    def process(self, percept: View) -> str | Throw:
        if percept.ball == "person":
            x, y = self._rng.integers(1, self._park_size, endpoint=True).tolist()
            return Throw((x, y))
        if percept.ball == percept.own_place:
            return "take the ball"
        if percept.ball != "dog" or percept.dog == percept.own_place:
            return "wait"
        dx, dy = np.subtract(percept.dog, percept.own_place)
        if dy:
            return "north" if dy > 0 else "south"
        return "east" if dx > 0 else "west"


def watch(title: str, park: Park, agents: dict[str, Agent]) -> None:
    """Run the agents until the park is done, and print each action."""
    print(title)
    for name, _, action in interact(park, agents):
        deed = f"throw to {action.target}" if isinstance(action, Throw) else action
        if deed != "wait":
            print(f"  {name} at {park.places[name]}: {deed}")
    print("  Nothing is left to eat or drink.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seed", type=int, default=0, help="decides the throws")
    seed = abs(parser.parse_args().seed)
    watch("On a line", Park((7, 1), food=[(5, 1)], water=[(1, 1), (7, 1)], dog=(3, 1)), {"dog": BlindDog()})
    park = Park((4, 4), food=[(3, 2), (1, 1)], water=[(2, 4)], dog=(2, 1), person=(4, 4))
    watch("On a grid", park, {"dog": BlindDog(), "person": Person(park.size, seed)})


if __name__ == "__main__":
    main()
