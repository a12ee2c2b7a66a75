"""The states of the POMDP."""

from __future__ import annotations

from typing import Any, NamedTuple

from wumpus.board import Size
from wumpus.terms import Heading, Outcome, Square

NOWHERE: frozenset[Square] = frozenset()


class Things(NamedTuple):
    """Where the wumpuses and the golds are now."""

    wumpuses: frozenset[Square]  # the live ones
    dead_wumpuses: frozenset[Square]
    golds: frozenset[Square]  # those that are not held
    golds_held: int


class State(NamedTuple):
    """All that decides a game's future and its percept. Once it has an `outcome`, it never changes.

    `things` says where the wumpuses and golds are. In a world with one of each, `wumpus` and `gold` say so
    too; in any other they are None.
    """

    pits: frozenset[Square]
    wumpus: Square | None
    gold: Square | None  # None while it is carried
    start: Square
    square: Square
    heading: Heading
    wumpus_alive: bool = True
    has_arrow: bool = True
    bump: bool = False
    scream: bool = False
    steps: int = 0
    outcome: Outcome | None = None
    spare_arrows: int = 0  # beyond the one of `has_arrow`
    score: int = 0  # kept only under a least score, where it bears on the future
    size: Size | None = None  # kept only where the rules do not tell it
    several: Things | None = None  # in place of `wumpus` and `gold`

    @classmethod
    def of(
        cls,
        pits: frozenset[Square],
        things: Things,
        start: Square,
        square: Square,
        heading: Heading,
        **others: Any,
    ) -> State:
        """The state with these things. `others` are any of the fields from `has_arrow` to `size`."""
        wumpus, gold, alive, several = fields_for(things)
        return cls(pits, wumpus, gold, start, square, heading, alive, **others, several=several)

    @property
    def things(self) -> Things:
        return things_in(self.wumpus, self.gold, self.wumpus_alive, self.several)


def fields_for(things: Things) -> tuple[Square | None, Square | None, bool, Things | None]:
    """A state's `wumpus`, `gold`, `wumpus_alive` and `several`."""
    live, dead, golds, held = things
    if len(live) + len(dead) == 1 == len(golds) + held:
        return min(live or dead), min(golds, default=None), bool(live), None
    return None, None, bool(live), things


def things_in(wumpus: Square | None, gold: Square | None, alive: bool, several: Things | None) -> Things:
    """The inverse of `fields_for`."""
    if several:
        return several
    wumpuses, golds = (NOWHERE if square is None else frozenset([square]) for square in (wumpus, gold))
    return Things(wumpuses if alive else NOWHERE, NOWHERE if alive else wumpuses, golds, int(not golds))
