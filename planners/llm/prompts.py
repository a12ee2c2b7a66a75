"""All that the scaffold shows a model: its notebook of the game, the prompts, and a user's own template.

A transcript replays only while these words stay exactly as they are.
"""

from __future__ import annotations

import json
import os
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from planners.llm.replies import one_line
from wumpus.support.files import check_size, read_text

# The notebook

_RECENT_STEPS = 10  # that are shown uncut
_BRIEF_LENGTH = 70
_MAX_BRIEF_LINES = 100
_NOTE_LENGTH = 300
_MAX_NOTES = 100
_MAX_OBJECTS = 100


class Observation(NamedTuple):
    """What a game tells the scaffold at its start and after each action.

    Attributes:
        text: What the player perceives, in words.
        place: The game's name for where the player is.
        inventory: What the player carries, in words.
        direction: The direction in which the last action tried to go, if it did.
    """

    text: str
    place: str
    inventory: str = ""
    direction: str | None = None


class Notebook:
    """What the scaffold remembers of one game: only what was perceived, and what the model wrote down."""

    def __init__(self, first: Observation, objective: str, directions: tuple[str, ...]) -> None:
        self.first = first
        self.now = first
        self.objective = objective
        self.history: list[tuple[str, Observation]] = []
        self._directions = directions
        # For each place and direction, where that has led.
        self._exits: dict[str, dict[str, list[str]]] = {first.place: {}}
        self._notes: list[str] = []
        self._objects: dict[str, str] = {}  # the place of each, the latest entry last

    def add_step(self, action: str, result: Observation) -> None:
        if result.direction:
            outcomes = self._exits[self.now.place].setdefault(result.direction, [])
            outcome = "went nowhere" if result.place == self.now.place else f"led to {result.place}"
            if outcome not in outcomes:
                outcomes.append(outcome)
        self._exits.setdefault(result.place, {})
        self.history.append((action, result))
        self.now = result

    def take_down(self, reply: Mapping[str, Any]) -> None:
        """Keep the objective, the note and the objects of a reply. What has the wrong type is passed over."""
        objective = reply.get("objective")
        if isinstance(objective, str) and objective.strip():
            self.objective = one_line(objective, _NOTE_LENGTH)
        if isinstance(reply.get("note"), str):
            self._add_note(one_line(reply["note"], _NOTE_LENGTH))
        if isinstance(reply.get("objects"), list):
            self._track(reply["objects"])

    def _add_note(self, note: str) -> None:
        if note and note not in self._notes:
            self._notes = [*self._notes, note][-_MAX_NOTES:]

    def _track(self, objects: list[Any]) -> None:
        for entry in objects:
            if not (isinstance(entry, dict) and entry.get("name")):
                continue
            name = one_line(entry["name"], _BRIEF_LENGTH).lower()
            place = one_line(entry.get("place") or "", _BRIEF_LENGTH)
            self._objects.pop(name, None)
            if place:  # an empty place strikes the object off
                self._objects[name] = place
        self._objects = dict(list(self._objects.items())[-_MAX_OBJECTS:])

    def history_text(self, abridged: bool) -> str:
        """Return a line for each step. If `abridged`, all but the last ten are shortened."""
        n_old = max(len(self.history) - _RECENT_STEPS, 0) if abridged else 0
        lines = [f"At the start: {self.first.text}"]
        if n_old:
            lines += ["Earlier, in brief:", *self._brief_lines(n_old), "Most recently:"]
        for step, (action, result) in enumerate(self.history[n_old:], n_old + 1):
            lines.append(f"{step}. {action} -> {result.text}")
        return "\n".join(lines)

    def _brief_lines(self, n_steps: int) -> list[str]:
        """Return the first steps as short lines. A run of equal steps takes one line."""
        steps = [f"{action} -> {result.text}" for action, result in self.history[:n_steps]]
        lines = []
        first = 1
        for text, repeats in groupby(one_line(step, _BRIEF_LENGTH) for step in steps):
            last = first + len(list(repeats)) - 1
            numbers = f"{first}-{last}" if last > first else f"{first}"
            lines.append(f"{numbers}. {text}")
            first = last + 1
        if len(lines) > _MAX_BRIEF_LINES:
            return ["(still older steps are left out)", *lines[-_MAX_BRIEF_LINES:]]
        return lines

    def map_text(self) -> str:
        lines = []
        for place, exits in self._exits.items():
            name = f"{place} (you are here)" if place == self.now.place else place
            tried = "; ".join(f"{way} {' or '.join(outcomes)}" for way, outcomes in exits.items())
            untried = ", ".join(way for way in self._directions if way not in exits)
            lines.append(f"{name}. Tried: {tried or 'nothing'}. Untried: {untried or 'nothing'}.")
        return "\n".join(lines)

    def memory_text(self) -> str:
        return "\n".join(f"- {note}" for note in self._notes) or "No notes yet."

    def objects_text(self) -> str:
        return "; ".join(f"{name}: {place}" for name, place in self._objects.items()) or "none yet"


# The prompts

TOOL_PREFIX = "tool:"
# llama.cpp's grammar puts required keys first, so an optional reason would come after the action.
REQUIRED_FIELDS = ["reason", "action"]
# It shows no action, which a small model would copy for ever. With no form at all, such a model writes prose.
REPLY_IN_JSON = 'Reply in JSON only, in the form {"action": "..."}'

_REVIEW_EVERY = 20  # steps between invitations to review the objective
_REMIND_EVERY = 9  # steps between reminders to list the objects
_TOOLS = {
    "map": "shows each place that you have been, and which directions you have tried from it",
    "memory": 'shows your notes; add one with "note"',
    "inventory": "shows what you carry",
}
_OBJECTS_SCHEMA = {
    "type": "array",
    "items": {
        "type": "object",
        "properties": {"name": {"type": "string"}, "place": {"type": "string"}},
        "required": ["name", "place"],
    },
    "description": (
        'a list of {"name", "place"} to add to your list of objects; an empty place strikes one off'
    ),
}


class Parts(NamedTuple):
    """Which parts of the scaffold are on."""

    objective: bool
    brief: bool  # shorten all but the last steps
    map: bool
    memory: bool
    inventory: bool
    objects: bool
    tool_counts: bool  # show them to the model; they are recorded either way

    @property
    def tools(self) -> list[str]:
        """The parts that are on and that the model calls by name."""
        return [tool for tool in _TOOLS if getattr(self, tool)]


def reply_schema(
    parts: Parts, actions: Sequence[str] | None, tools: Sequence[str], fields: Mapping[str, Any]
) -> dict[str, Any]:
    """Return the JSON schema of a reply that takes one of these actions or tools, with further fields."""

    def text(description: str) -> dict[str, Any]:
        return {"type": "string", "description": description}

    properties = {"reason": text("why, in a sentence"), "action": text("what you do (required)")}
    if actions is not None:
        properties["action"]["enum"] = [*actions, *(TOOL_PREFIX + tool for tool in tools)]
    if parts.objective:
        properties["objective"] = text("a new objective")
    if parts.memory:
        properties["note"] = text("something to keep in your memory")
    if parts.objects:
        properties["objects"] = _OBJECTS_SCHEMA
    return {"type": "object", "properties": properties | dict(fields), "required": REQUIRED_FIELDS}


def reply_format(schema: Mapping[str, Any]) -> str:
    """Return a schema in words, for servers that ignore it. Small models would copy a raw one back."""
    lines = ["Reply with one JSON object. Its fields:"]
    for name, field in schema["properties"].items():
        lines.append(f'- "{name}": {field.get("description") or json.dumps(field)}')
    return "\n".join(lines)


def system_prompt(instructions: str, parts: Parts, max_tool_calls: int, schema: Mapping[str, Any]) -> str:
    """Return what stays the same throughout a game: its rules, the tools and the form of a reply."""
    paragraphs = [instructions]
    if parts.tools and max_tool_calls:
        lines = [f"As your action you may call a tool, up to {max_tool_calls} times a step. It uses no step."]
        lines += [f'- "{TOOL_PREFIX}{tool}" {_TOOLS[tool]}.' for tool in parts.tools]
        paragraphs.append("\n".join(lines))
    paragraphs.append(reply_format(schema))
    return "\n\n".join(paragraphs)


def step_prompt(
    notebook: Notebook, parts: Parts, tool_counts: Counter[str], status: str, actions: Sequence[str] | None
) -> str:
    """Return the turn that shows the game so far, and asks for the next action."""
    step = len(notebook.history)
    paragraphs = []
    if parts.objective:
        objective = f"Your objective: {notebook.objective}"
        if step and step % _REVIEW_EVERY == 0:
            objective += ' It is time to review it: give a new "objective" if it no longer fits.'
        paragraphs.append(objective)
    paragraphs.append(notebook.history_text(parts.brief))
    if parts.objects:
        objects = f"Your list of objects: {notebook.objects_text()}."
        if step and step % _REMIND_EVERY == 0:
            objects += '\nReminder: list in "objects" each thing that you can interact with, and where it is.'
        paragraphs.append(objects)
    if parts.tool_counts and parts.tools:
        counts = ", ".join(f"{tool} {tool_counts[tool]}" for tool in parts.tools)
        paragraphs.append(f"Your tool calls so far: {counts}.")
    if status:
        paragraphs.append(status)
    paragraphs.append(question(actions))
    return "\n\n".join(paragraphs)


def question(actions: Sequence[str] | None) -> str:
    """Return the request to choose among these actions, or any command if none are listed."""
    choice = f"one of {', '.join(actions)}" if actions else "your next command"
    return f"Choose {choice}. {REPLY_IN_JSON}"


# A user's own template: text with placeholders such as {history}. Any other braces stay as they are.

_MAX_TEMPLATE_BYTES = 100_000
_PLACEHOLDER = re.compile(r"\{([A-Za-z_]+)\}")
_DIVIDER = re.compile(r"^---[ \t]*\n", re.MULTILINE)


def template_text(template: object, names: Collection[str]) -> str | None:
    """Return the text of a template, given as that text or as its file's path. None stays None.

    Raises:
        ValueError: There is no such file, or the template has no placeholder or one that is not in `names`.
    """
    if template is None:
        return None
    if not isinstance(template, str | os.PathLike):
        raise ValueError(f"template must be a file or text, not {template!r:.60}")
    text = str(template)
    if not _PLACEHOLDER.search(text):
        path = Path(text).expanduser()
        if not os.path.isfile(path):  # noqa: PTH113  (Path.is_file raises on a name that is too long)
            raise ValueError(f"there is no template file {text[:100]}")
        check_size(path, _MAX_TEMPLATE_BYTES)
        text = read_text(path)

    advice = "it may use " + ", ".join(f"{{{name}}}" for name in names)
    used = _PLACEHOLDER.findall(text)
    if not used:
        raise ValueError(f"the template has no placeholder; {advice}")
    for name in used:
        if name not in names:
            raise ValueError(f"the template has an unknown placeholder {{{name}}}; {advice}")
    return text.strip()


def fill_template(template: str | None, values: Mapping[str, str]) -> tuple[str, str]:
    """Return the system prompt and the user's turn, which a line of --- divides in the template.

    With no such line the system prompt is ours, and with no template both are.
    """

    def filled(text: str) -> str:
        return _PLACEHOLDER.sub(lambda match: values[match[1]], text.strip())

    *above, turn = _DIVIDER.split(template or "{prompt}", maxsplit=1)
    return filled("".join(above) or "{system}"), filled(turn)
