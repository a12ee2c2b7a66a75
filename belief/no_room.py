"""Why percepts fit no world, where the cause is only that they leave no square for a wumpus or a gold.

The textbook's exercise on uncertainty has pits and nothing else. Its percepts have no stench and no glitter,
so under the rules of the whole game they can rule out every square that the wumpus or the gold could be on.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from belief.distribution import Distribution
from wumpus import Rules
from wumpus.terms import GLITTER, SCREAM, STENCH

_SIGN_OF = {"wumpus": STENCH, "gold": GLITTER}  # the bit of a percept by which a thing is sensed
_COUNT_OF = {"wumpus": "wumpuses", "gold": "golds"}


def no_room_advice(rules: Rules, fits_without: Callable[[Sequence[str]], bool]) -> str:
    """Return what to add to the message that some percepts fit no world, or "" if they have another cause.

    Args:
        rules: The rules under which the percepts are impossible.
        fits_without: Whether they would be possible in a cave with none of these things, "wumpus" or "gold".
    """
    for things in ("wumpus",), ("gold",), ("wumpus", "gold"):
        counts = [getattr(rules, _COUNT_OF[thing]) for thing in things]
        if all(counts) and fits_without(things):
            lack = "no square is" if max(counts) == 1 else "too few squares are"
            names = [
                thing if count == 1 else _COUNT_OF[thing] for thing, count in zip(things, counts, strict=True)
            ]
            settings = " and ".join(f"{_COUNT_OF[thing]}=0" for thing in things)
            return (
                f": {lack} left for the {' or the '.join(names)}. "
                f"For a cave with none, as in the textbook's exercise on pits, give the rules {settings}"
            )
    return ""


def advice_on_a_step(
    rules: Rules, before: Distribution, earlier_percepts: Sequence[int], action: int, percept: int
) -> str:
    """Return `no_room_advice` for a percept that cannot follow an action. Percepts are given as codes.

    The step fits a cave without some things if they have never been sensed, and all that is wrong with the
    percept is that they must be sensed now.
    """

    def fits_without(things: Sequence[str]) -> bool:
        signs = sum(_SIGN_OF[thing] for thing in things)
        if any(code & (signs | SCREAM) for code in (*earlier_percepts, percept)):
            return False
        after, _ = before.after(action, percept | signs)
        return after is not None

    return no_room_advice(rules, fits_without)


def rules_without(rules: Rules, things: Sequence[str]) -> Rules:
    """Return the rules for a cave with none of these things, "wumpus" or "gold"."""
    return rules.replace(**{_COUNT_OF[thing]: 0 for thing in things})
