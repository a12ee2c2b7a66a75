"""The scaffold's words. A transcript replays only while they stay exactly as they are."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from planners.llm.notebook import Notebook

REVISE_EVERY, REMIND_EVERY = 20, 9  # steps
TOOL_PREFIX = "tool:"

# llama.cpp's grammar puts required keys first, so an optional reason would come after the action.
REQUIRED = ["reason", "action"]

# It shows no action, which a small model would copy for ever. With no form at all, such a model writes prose.
_REPLY_IN_JSON = 'Reply in JSON only, in the form {"action": "..."}'

_TOOLS = {
    "map": "shows each place that you have been, and which directions you have tried from it",
    "memory": 'shows your notes; add one with "note"',
    "inventory": "shows what you carry",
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
        return [tool for tool in _TOOLS if getattr(self, tool)]


def reply_schema(
    parts: Parts, actions: Sequence[str] | None, tools: Sequence[str], fields: Mapping[str, Any]
) -> dict[str, Any]:
    def text(description: str) -> dict[str, Any]:
        return {"type": "string", "description": description}

    thing = {
        "type": "object",
        "properties": {"name": {"type": "string"}, "place": {"type": "string"}},
        "required": ["name", "place"],
    }
    things = 'a list of {"name", "place"} to add to your list of objects; an empty place strikes one off'
    properties = {"reason": text("why, in a sentence"), "action": text("what you do (required)")}
    if actions is not None:
        properties["action"]["enum"] = [*actions, *(TOOL_PREFIX + tool for tool in tools)]
    properties |= {"objective": text("a new objective")} if parts.objective else {}
    properties |= {"note": text("something to keep in your memory")} if parts.memory else {}
    properties |= (
        {"objects": {"type": "array", "items": thing, "description": things}} if parts.objects else {}
    )
    return {"type": "object", "properties": properties | dict(fields), "required": REQUIRED}


def system_prompt(instructions: str, parts: Parts, max_tool_calls: int, schema: Mapping[str, Any]) -> str:
    paragraphs = [instructions]
    if parts.tools and max_tool_calls:
        lines = [f'- "{TOOL_PREFIX}{tool}" {_TOOLS[tool]}.' for tool in parts.tools]
        lead = f"As your action you may call a tool, up to {max_tool_calls} times a step. It uses no step."
        paragraphs.append("\n".join([lead, *lines]))
    return "\n\n".join([*paragraphs, reply_format(schema)])


def reply_format(schema: Mapping[str, Any]) -> str:
    """The schema in words, for servers that ignore it. Small models copy a raw one back."""
    fields = [
        f'- "{name}": {each.get("description") or json.dumps(each)}'
        for name, each in schema["properties"].items()
    ]
    return "\n".join(["Reply with one JSON object. Its fields:", *fields])


def step_prompt(
    notebook: Notebook, parts: Parts, tool_counts: Counter[str], status: str, actions: Sequence[str] | None
) -> str:
    step, paragraphs = len(notebook.history), []

    def every(n_steps: int, text: str) -> str:
        return text if step and step % n_steps == 0 else ""

    if parts.objective:
        invitation = ' It is time to review it: give a new "objective" if it no longer fits.'
        paragraphs.append(f"Your objective: {notebook.objective}{every(REVISE_EVERY, invitation)}")
    paragraphs.append(notebook.history_text(parts.brief))
    if parts.objects:
        reminder = '\nReminder: list in "objects" each thing that you can interact with, and where it is.'
        paragraphs.append(f"Your list of objects: {notebook.objects_text()}.{every(REMIND_EVERY, reminder)}")
    if parts.tool_counts and parts.tools:
        paragraphs.append(
            f"Your tool calls so far: {', '.join(f'{tool} {tool_counts[tool]}' for tool in parts.tools)}."
        )
    return "\n\n".join([*paragraphs, *[status] * bool(status), question(actions)])


def question(actions: Sequence[str] | None) -> str:
    choice = f"one of {', '.join(actions)}" if actions else "your next command"
    return f"Choose {choice}. {_REPLY_IN_JSON}"


def without_example(turn: str) -> str:
    """A turn from a transcript of version 1 or 2, as it is worded now."""
    return re.sub(r'Reply in JSON only, in the form \{"action": ".*"\}\Z', _REPLY_IN_JSON, turn)
