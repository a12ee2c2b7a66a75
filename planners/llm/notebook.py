"""What the scaffold remembers of one game: only what was perceived, and what the model wrote down."""

from __future__ import annotations

from itertools import groupby
from typing import Any, NamedTuple

from planners.llm.replies import one_line

RECENT = 10  # actions that are shown uncut

_BRIEF_LENGTH = 70
_MAX_BRIEF_LINES = 100
_NOTE_LENGTH = 300
_MAX_NOTES = _MAX_OBJECTS = 100


class Observation(NamedTuple):
    """What a game tells the scaffold at its start and after each action."""

    text: str
    place: str  # the game's name for where the player is
    inventory: str = ""
    direction: str | None = None  # in which the last action tried to go, if it did


class Notebook:
    def __init__(self, first: Observation, objective: str, directions: tuple[str, ...]) -> None:
        self.first = self.now = first
        self.objective, self._directions = objective, directions
        self.history: list[tuple[str, Observation]] = []
        self._exits: dict[str, dict[str, list[str]]] = {
            first.place: {}
        }  # where each way from each place has led
        self._notes: list[str] = []
        self._objects: dict[str, str] = {}

    def add(self, action: str, result: Observation) -> None:
        if result.direction:
            ends = self._exits[self.now.place].setdefault(result.direction, [])
            end = "went nowhere" if result.place == self.now.place else f"led to {result.place}"
            ends += [end] * (end not in ends)
        self._exits.setdefault(result.place, {})
        self.history.append((action, result))
        self.now = result

    def history_text(self, abridged: bool) -> str:
        n_old = max(len(self.history) - RECENT, 0) if abridged else 0
        lines = [f"At the start: {self.first.text}"]
        if n_old:
            lines += ["Earlier, in brief:", *self._brief_lines(n_old), "Most recently:"]
        recent = enumerate(self.history[n_old:], n_old + 1)
        return "\n".join(lines + [f"{step}. {action} -> {result.text}" for step, (action, result) in recent])

    def _brief_lines(self, n: int) -> list[str]:
        lines, step = [], 1
        briefs = (
            one_line(f"{action} -> {result.text}", _BRIEF_LENGTH) for action, result in self.history[:n]
        )
        for text, repeats in groupby(briefs):
            last = step + len(list(repeats)) - 1
            lines.append(f"{step}{f'-{last}' if last > step else ''}. {text}")
            step = last + 1
        return ["(still older steps are left out)"] * (len(lines) > _MAX_BRIEF_LINES) + lines[
            -_MAX_BRIEF_LINES:
        ]

    def map_text(self) -> str:
        lines = []
        for place, exits in self._exits.items():
            tried = "; ".join(f"{way} {' or '.join(ends)}" for way, ends in exits.items()) or "nothing"
            untried = ", ".join(way for way in self._directions if way not in exits) or "nothing"
            lines.append(
                f"{place}{' (you are here)' * (place == self.now.place)}. Tried: {tried}. Untried: {untried}."
            )
        return "\n".join(lines)

    def remember(self, note: object) -> None:
        if isinstance(note, str) and (text := one_line(note, _NOTE_LENGTH)) and text not in self._notes:
            self._notes = [*self._notes, text][-_MAX_NOTES:]

    def memory_text(self) -> str:
        return "\n".join(f"- {note}" for note in self._notes) or "No notes yet."

    def revise_objective(self, objective: object) -> None:
        if isinstance(objective, str) and objective.strip():
            self.objective = one_line(objective, _NOTE_LENGTH)

    def track(self, objects: Any) -> None:
        """An object with an empty place is struck off."""
        for entry in objects if isinstance(objects, list) else ():
            if isinstance(entry, dict) and entry.get("name"):
                name, place = (one_line(entry.get(key) or "", _BRIEF_LENGTH) for key in ("name", "place"))
                self._objects.pop(name.lower(), None)
                self._objects |= {name.lower(): place} if place else {}
        self._objects = dict(list(self._objects.items())[-_MAX_OBJECTS:])

    def objects_text(self) -> str:
        return "; ".join(f"{name}: {place}" for name, place in self._objects.items()) or "none yet"
