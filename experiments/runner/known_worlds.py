"""The list of worlds that agents are told under --known-worlds, and how results record it.

An agent is told the list, and never which of its worlds it is in. So the list is in an order that has nothing
to do with the order of play, and is cut down only by what the agent is told anyway: a size or a start.

A copy in every row would make results grow with the square of the list. So each row has only the list's
name, which ends in a digest. The list itself is the worlds that the rows played, and what their column
`more_known_worlds` adds: those that were not played, or are in the list more than once.
"""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property

from experiments.runner.worlds import rules_on, world_in, world_text
from wumpus import Rules, World
from wumpus.trial_rules import as_told

SEPARATOR = " | "  # between the entries in a cell of more_known_worlds

_TIMES = " * "  # between an entry's count and its world


class WorldList:
    """A list of worlds. One that is in it twice is twice as likely.

    Args:
        counts: How often each world is in the list, by its `world_text`.
        worlds: The worlds that are at hand, by their text. Any other is read from its text when it is needed.
    """

    def __init__(self, counts: Mapping[str, int], worlds: Mapping[str, World] | None = None) -> None:
        self._counts = {text: counts[text] for text in sorted(counts, key=_digest)}
        self._worlds = worlds or {}
        self._told: dict[Rules, dict[Rules, tuple[World, ...]]] = {}

    @classmethod
    def of(cls, worlds: Collection[World]) -> WorldList:
        """Return the list of these worlds."""
        texts = [world_text(world) for world in worlds]
        return cls(Counter(texts), dict(zip(texts, worlds, strict=True)))

    @classmethod
    def recorded(cls, played: Iterable[str], more: Iterable[str]) -> WorldList:
        """Return the list in these cells of the columns world and more_known_worlds. Check its `name`."""
        counts = dict.fromkeys(played, 1)
        for cell in more:
            for entry in cell.split(SEPARATOR):
                count, _, text = entry.partition(_TIMES)
                if count.isdecimal():
                    counts[text] = int(count)
        return cls(counts)

    @cached_property
    def name(self) -> str:
        """Its length and a digest of its worlds, such as "20 #3fa9c2e1"."""
        digest = _digest("\n".join(self.entries_beyond(())))
        return f"{sum(self._counts.values())} #{digest[:8]}"

    def entries_beyond(self, played: Iterable[World]) -> list[str]:
        """Return the entries for more_known_worlds, in results that have played these worlds."""
        shown = {world_text(world) for world in played}
        return [f"{n}{_TIMES}{text}" for text, n in self._counts.items() if n > 1 or text not in shown]

    def told(self, run_rules: Rules, game_rules: Rules) -> tuple[World, ...]:
        """Return the worlds that the agent of one game cannot rule out by its rules.

        Args:
            run_rules: The run's rules, whose start may be "anywhere".
            game_rules: Those of the game, either the true ones or as the agent is told them.
        """
        if run_rules not in self._told:
            lists: dict[Rules, list[World]] = {}
            for world in self._listed:
                lists.setdefault(as_told(rules_on(world, run_rules)), []).append(world)
            self._told[run_rules] = {rules: tuple(worlds) for rules, worlds in lists.items()}
        return self._told[run_rules][as_told(game_rules)]

    @cached_property
    def _listed(self) -> list[World]:
        listed = []
        for text, count in self._counts.items():
            listed += [self._worlds.get(text) or world_in(text)] * count
        return listed


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
