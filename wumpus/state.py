"""The states of the POMDP, for `Model` and for sampling from a belief.

A state holds the wumpuses and golds as sets of squares, and the arrows as a count, which serves every game.
For the usual game with one of each, `wumpus`, `gold`, `wumpus_alive` and `has_arrow` read the same facts.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from wumpus.board import HOME, Size
from wumpus.terms import BUMP, SCREAM, Heading, Outcome, Square

NOWHERE: frozenset[Square] = frozenset()

_DERIVED_THINGS = frozenset({"wumpus", "gold", "wumpus_alive"})
_DERIVED_ARROWS = frozenset({"has_arrow", "spare_arrows"})


class Things(NamedTuple):
    """Where the wumpuses and the golds are now."""

    wumpuses: frozenset[Square]  # the live ones
    dead_wumpuses: frozenset[Square]
    golds: frozenset[Square]  # those that are not held
    golds_held: int

    @classmethod
    def one_of_each(cls, wumpus: Square | None, gold: Square | None, wumpus_alive: bool) -> Things:
        """Return the things of a world with one wumpus and one gold. A gold of None is held."""
        wumpuses = NOWHERE if wumpus is None else frozenset([wumpus])
        golds = NOWHERE if gold is None else frozenset([gold])
        if wumpus_alive:
            return cls(wumpuses, NOWHERE, golds, 1 - len(golds))
        return cls(NOWHERE, wumpuses, golds, 1 - len(golds))

    @property
    def has_one_of_each(self) -> bool:
        """Whether the world has exactly one wumpus, alive or dead, and one gold, lying or held."""
        return len(self.wumpuses) + len(self.dead_wumpuses) == 1 and len(self.golds) + self.golds_held == 1


class _Fields(NamedTuple):
    pits: frozenset[Square]
    things: Things
    start: Square
    square: Square
    heading: Heading
    arrows: int
    bump: bool
    scream: bool
    steps: int
    outcome: Outcome | None
    score: int
    size: Size | None


class State(_Fields):
    """All that decides a game's future and its percept. Once it has an `outcome`, it never changes.

    It is a named tuple of pits, things, start, square, heading, arrows, bump, scream, steps, outcome, score
    and size. The other arguments are ways to give `things` and `arrows`, and can be read back as properties.

    Args:
        pits: The squares of the pits.
        wumpus: The square of the one wumpus.
        gold: The square of the one gold, or None while it is carried.
        start: The square on which the game began.
        square: The agent's square.
        heading: The way that the agent faces.
        wumpus_alive: Whether the one wumpus is alive.
        has_arrow: Whether the agent has an arrow.
        bump: Whether the last action met a wall.
        scream: Whether the last action killed a wumpus.
        steps: How many actions have been played.
        outcome: How the game ended, or None while it runs.
        spare_arrows: How many arrows the agent has beyond the first.
        score: The score so far under a `least_score`, where it bears on the future. Otherwise 0.
        size: The board's size, where the rules do not tell it. Otherwise None.
        things: Any number of wumpuses and golds, in place of `wumpus`, `gold` and `wumpus_alive`: the sets
            `wumpuses`, `dead_wumpuses` and `golds`, and the count `golds_held`.
        arrows: The number of arrows, in place of `has_arrow` and `spare_arrows`.
    """

    __slots__ = ()

    def __new__(
        cls,
        pits: frozenset[Square],
        wumpus: Square | None = None,
        gold: Square | None = None,
        start: Square = HOME,
        square: Square = HOME,
        heading: Heading = Heading.EAST,
        wumpus_alive: bool = True,
        has_arrow: bool = True,
        bump: bool = False,
        scream: bool = False,
        steps: int = 0,
        outcome: Outcome | None = None,
        spare_arrows: int = 0,
        score: int = 0,
        size: Size | None = None,
        *,
        things: Things | None = None,
        arrows: int | None = None,
    ) -> State:
        if things is None:
            things = Things.one_of_each(wumpus, gold, wumpus_alive)
        if arrows is None:
            arrows = has_arrow + spare_arrows
        values = pits, things, start, square, heading, arrows, bump, scream, steps, outcome, score, size
        return tuple.__new__(cls, values)

    def __reduce__(self) -> tuple[Any, ...]:
        return State._make, (tuple(self),)  # the constructor does not take the fields in their order

    def _replace(self, **changes: Any) -> State:  # type: ignore[override]
        """Return the state with some changes, by any of the names that the constructor takes."""
        if not _DERIVED_THINGS.isdisjoint(changes):
            if not self.things.has_one_of_each:
                raise ValueError("this state does not have one wumpus and one gold, so replace its things")
            usual = {name: changes.pop(name, getattr(self, name)) for name in _DERIVED_THINGS}
            changes["things"] = Things.one_of_each(**usual)
        if not _DERIVED_ARROWS.isdisjoint(changes):
            changes["arrows"] = sum(changes.pop(name, getattr(self, name)) for name in _DERIVED_ARROWS)
        return _Fields._replace(self, **changes)  # type: ignore[return-value]

    @property
    def wumpus(self) -> Square | None:
        """The wumpus's square, alive or dead. None unless the world has one wumpus and one gold."""
        if not self.things.has_one_of_each:
            return None
        return min(self.things.wumpuses | self.things.dead_wumpuses)

    @property
    def gold(self) -> Square | None:
        """The gold's square. None while it is carried, and unless the world has one wumpus and one gold."""
        if not self.things.has_one_of_each:
            return None
        return min(self.things.golds, default=None)

    @property
    def event(self) -> int:
        """What the last action added to the percept, as a bit of its code: BUMP, SCREAM or 0."""
        if self.bump:
            return BUMP
        return SCREAM if self.scream else 0

    @property
    def wumpus_alive(self) -> bool:
        """Whether any wumpus is alive."""
        return bool(self.things.wumpuses)

    @property
    def has_arrow(self) -> bool:
        """Whether the agent has any arrow."""
        return self.arrows > 0

    @property
    def spare_arrows(self) -> int:
        """How many arrows the agent has beyond the first."""
        return max(self.arrows - 1, 0)
