"""The scaffold: from what a game shows to the model's next action.

Each step is a conversation of its own. It opens with a prompt that is written from the notebook, the
scaffold's record of the game. The model may call a few tools, and is told when a reply is not valid. The step
ends with an action, or as a forfeit if no reply was valid.
"""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from planners.llm.exchange import Reply, Request
from planners.llm.model import LanguageModel
from planners.llm.prompts import (
    TOOL_PREFIX,
    Notebook,
    Observation,
    Parts,
    fill_template,
    question,
    reply_schema,
    step_prompt,
    system_prompt,
    template_text,
)
from planners.llm.replies import json_answer, one_line, prose_answer, value_in
from planners.llm.transcript import Label
from wumpus.support.checks import true_or_false, whole_number

COUNTS = ("requests", "input_tokens", "output_tokens", "invalid_replies", "forfeits")
PLACEHOLDERS = ("prompt", "system", "rules", "history", "question", "objective", "status", "actions")

_MAX_ECHO = 1000  # characters of its own reply that the model is shown again
_MAX_COMMAND = 120


class Decision(NamedTuple):
    """What the model chose for one step."""

    action: str | None  # None if no reply was valid
    reply: dict[str, Any]  # all that the model said with it


class _InvalidReply(Exception):
    """A reply holds no legal action. The message tells the model why."""


class Scaffold:
    """Keeps a game's notebook, and asks for each action. Call `start`, then `decide` and `record` in turn.

    Args:
        model: Who plays.
        instructions: The game's rules, in words.
        objective: The first objective.
        actions: The legal actions; any text if not given.
        directions: The directions that the map lists as tried or untried.
        fields: JSON schemas, each with a "description", of further things that a reply may hold.
        parts: Set any of objective, brief, map, memory, inventory, objects and tool_counts to False.
        max_tool_calls: How often in one step the model may call a tool.
        reasks: How often in one step a malformed or illegal reply is asked for again.
        template: Your own prompt, as a file or as text. It may use {prompt}, {system}, {rules}, {history},
            {question}, {objective}, {status} and {actions}.

    Raises:
        ValueError: A part is unknown, a number is out of range, or the template cannot be used.
    """

    def __init__(
        self,
        model: LanguageModel,
        instructions: str,
        *,
        objective: str = "Win the game.",
        actions: Sequence[str] | None = None,
        directions: Sequence[str] = (),
        fields: Mapping[str, Any] | None = None,
        parts: Mapping[str, bool] | None = None,
        max_tool_calls: int = 3,
        reasks: int = 1,
        template: str | os.PathLike[str] | None = None,
    ) -> None:
        self._model = model
        self._instructions = instructions
        self._objective = objective
        self._actions = actions
        self._directions = tuple(directions)
        self._fields = fields or {}
        self._parts = _checked_parts(parts or {})
        self._max_tool_calls = whole_number("max_tool_calls", max_tool_calls, 0, 100)
        self._reasks = whole_number("reasks", reasks, 0, 100)
        self._template = template_text(template, PLACEHOLDERS)
        self._n_games = 0
        self._clear(Observation("", ""), {})

    def start(self, first: Observation, label: Label | None = None) -> None:
        """Forget the last game, and begin another.

        Args:
            first: What the game shows at its start.
            label: Names this game in the transcript, and is never shown to the model. By default the games
                are numbered.
        """
        if label is None:
            label = {"number": self._n_games}
        self._clear(first, label)
        self._n_games += 1

    def _clear(self, first: Observation, label: Label) -> None:
        self._notebook = Notebook(first, self._objective, self._directions)
        self._label = label
        self._counts = Counter(dict.fromkeys(COUNTS, 0))
        self._tool_counts = Counter(dict.fromkeys(self._parts.tools, 0))
        self._versions: list[str] = []  # of the models that have answered

    @property
    def usage(self) -> dict[str, Any]:
        """What this game has used so far.

        The keys are `models` (the versions that answered), `requests`, `input_tokens`, `output_tokens`,
        `invalid_replies`, `forfeits` (the steps with no valid reply) and `tool_calls` (a count for each).
        """
        return {"models": list(self._versions), **self._counts, "tool_calls": dict(self._tool_counts)}

    def record(self, action: str, result: Observation) -> None:
        """Write a step into the notebook.

        Args:
            action: The action that was played.
            result: What the game showed after it.
        """
        self._notebook.add_step(action, result)

    def decide(self, status: str = "") -> Decision:
        """Ask the model for its next action.

        Args:
            status: Anything more that the model should know, for this step alone.

        Returns:
            The `action`, which is None if no reply was valid, and the JSON object of the `reply`.

        Raises:
            ModelError: The model cannot be asked.
        """
        system, prompt = fill_template(self._template, self._template_values(status))
        turns = [prompt]
        calls_left = self._max_tool_calls
        reasks_left = self._reasks
        while True:
            tools = self._parts.tools if calls_left else []
            reply = self._ask(system, turns, tools)
            try:
                action, said = self._read(reply, tools)
            except _InvalidReply as reason:
                self._counts["invalid_replies"] += 1
                if not reasks_left:
                    self._counts["forfeits"] += 1
                    return Decision(None, {})
                reasks_left -= 1
                response = f"That reply is not valid: {reason}. {question(self._actions)}"
            else:
                self._notebook.take_down(said)
                if not action.startswith(TOOL_PREFIX):
                    return Decision(action, said)
                calls_left -= 1
                response = self._call(action.removeprefix(TOOL_PREFIX))
                if not calls_left:
                    response += "\n\nThat was your last tool call for this step. Choose an action."
            turns += [reply.text.strip()[:_MAX_ECHO] or "(no reply)", response]

    def _template_values(self, status: str) -> dict[str, str]:
        notebook = self._notebook
        schema = reply_schema(self._parts, self._actions, (), self._fields)
        return {
            "prompt": step_prompt(notebook, self._parts, self._tool_counts, status, self._actions),
            "system": system_prompt(self._instructions, self._parts, self._max_tool_calls, schema),
            "rules": self._instructions,
            "history": notebook.history_text(self._parts.brief),
            "question": question(self._actions),
            "objective": notebook.objective,
            "status": status,
            "actions": ", ".join(self._actions or ()),
        }

    def _ask(self, system: str, turns: list[str], tools: list[str]) -> Reply:
        """Return the model's next reply in this step, and count it."""
        schema = reply_schema(self._parts, self._actions, tools, self._fields)
        reply = self._model.ask(Request(system, tuple(turns), schema), self._label, self._counts["requests"])
        self._counts.update(requests=1, input_tokens=reply.input_tokens, output_tokens=reply.output_tokens)
        version = one_line(reply.model, _MAX_COMMAND)
        if version not in self._versions:
            self._versions.append(version)
        return reply

    def _read(self, reply: Reply, tools: list[str]) -> tuple[str, dict[str, Any]]:
        """Return a reply's action or tool call, and its JSON object. Raise _InvalidReply if it has none."""
        # Only a listed action can be told from the words round it. Older transcripts took JSON alone.
        is_lenient = self._actions is not None and reply.transcript_version >= 4
        said = json_answer(reply)
        if said is None and is_lenient:
            chosen = prose_answer(reply, "action", self._choice_named)
            said = None if chosen is None else {"action": chosen}
        if said is None:
            reason = 'it holds no JSON object with an "action"' if reply.text.strip() else "it is empty"
            if reply.ending:
                reason += f" (it ended with {reply.ending})"
            raise _InvalidReply(reason)

        action = one_line(said["action"], _MAX_COMMAND)
        if is_lenient and self._choice_named(action) is None:
            action = value_in(said["action"], self._choice_named) or action
        return self._legal(action, tools), said

    def _choice_named(self, text: str) -> str | None:
        """Return the listed action or tool call that a text spells, in any case and spacing, or None."""
        choices = [*(self._actions or ()), *(TOOL_PREFIX + tool for tool in self._parts.tools)]
        return {_letters(choice): choice for choice in choices}.get(_letters(text))

    def _legal(self, action: str, tools: list[str]) -> str:
        """Return the action or tool call as the game spells it. Raise _InvalidReply if it is not allowed."""
        if action.lower().startswith(TOOL_PREFIX):
            tool = action.lower().removeprefix(TOOL_PREFIX).strip()
            if tool in tools:
                return TOOL_PREFIX + tool
            raise _InvalidReply(f"the tools are {', '.join(tools)}" if tools else "you may call no tool now")
        if self._actions is None:
            if not action:
                raise _InvalidReply("the action is empty")
            return action
        for legal in self._actions:
            if _letters(legal) == _letters(action):
                return legal
        raise _InvalidReply(f"{action!r} is none of {', '.join(self._actions)}")

    def _call(self, tool: str) -> str:
        """Return what a tool shows, and count the call."""
        self._tool_counts[tool] += 1
        if tool == "inventory":
            return self._notebook.now.inventory or "You carry nothing."
        if tool == "map":
            return self._notebook.map_text()
        return self._notebook.memory_text()


def _checked_parts(switches: Mapping[str, bool]) -> Parts:
    for name in switches:
        if name not in Parts._fields:
            raise ValueError(f"the scaffold has no part {name!r}; choose from {', '.join(Parts._fields)}")
    return Parts(*(true_or_false(name, switches.get(name, True)) for name in Parts._fields))


def _letters(action: str) -> str:
    """Return a spelling in which "go forward" and "GO_FORWARD" are equal."""
    return re.sub(r"[\s_-]", "", action).lower()
