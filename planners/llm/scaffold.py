"""The scaffold: from what a game shows to the model's next action."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from planners.llm.exchange import Reply, Request
from planners.llm.model import LanguageModel
from planners.llm.notebook import Notebook, Observation
from planners.llm.prompts import TOOL_PREFIX, Parts, question, reply_schema, step_prompt, system_prompt
from planners.llm.replies import answer_in, one_line
from planners.llm.templates import fill, template_text
from planners.llm.transcript import Label
from wumpus.support.checks import true_or_false, whole_number

COUNTS = ("requests", "input_tokens", "output_tokens", "invalid_replies", "forfeits")
PLACEHOLDERS = ("prompt", "system", "rules", "history", "question", "objective", "status", "actions")

_MAX_ECHO = 1000  # characters of its own reply that the model is shown again
_MAX_COMMAND = 120


class Decision(NamedTuple):
    action: str | None  # None if no reply was valid
    reply: dict[str, Any]  # all that the model said with it


class Scaffold:
    """Keeps a game's notebook, and asks for each action. Call `start`, then `decide` and `record` in turn.

    Args:
        model: Who plays.
        instructions: The game's rules, in words.
        objective: The first objective.
        actions: The legal actions; any text if not given.
        directions: Those that the map lists as tried or untried.
        fields: JSON schemas, each with a "description", of further things that a reply may hold.
        parts: Set any of objective, brief, map, memory, inventory, objects and tool_counts to False.
        max_tool_calls: For one step.
        reasks: How often in one step a malformed or illegal reply is asked for again.
        template: Your own prompt, as a file or as text with any of the PLACEHOLDERS in braces.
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
        switches = dict.fromkeys(Parts._fields, True) | dict(parts or {})
        if unknown := [name for name in switches if name not in Parts._fields]:
            raise ValueError(
                f"the scaffold has no part {unknown[0]!r}; choose from {', '.join(Parts._fields)}"
            )
        self._parts = Parts(*(true_or_false(name, on) for name, on in switches.items()))
        self._max_tool_calls = whole_number("max_tool_calls", max_tool_calls, 0, 100)
        self._reasks = whole_number("reasks", reasks, 0, 100)
        self._model, self._instructions, self._objective = model, instructions, objective
        self._actions, self._directions, self._fields = actions, tuple(directions), fields or {}
        self._template, self._n_games = template_text(template, PLACEHOLDERS), 0
        self._begin(Observation("", ""), {})

    def start(self, first: Observation, label: Label | None = None) -> None:
        """Forget the last game. `label` names this one in the transcript, and is never shown to the model."""
        self._begin(first, {"number": self._n_games} if label is None else label)
        self._n_games += 1

    def _begin(self, first: Observation, label: Label) -> None:
        self._notebook, self._label = Notebook(first, self._objective, self._directions), label
        self._counts = Counter(dict.fromkeys(COUNTS, 0))
        self._tool_counts = Counter(dict.fromkeys(self._parts.tools, 0))
        self._versions: dict[str, None] = {}

    @property
    def usage(self) -> dict[str, Any]:
        """Of this game. A forfeit is a step with no valid reply."""
        return {"models": list(self._versions), **self._counts, "tool_calls": dict(self._tool_counts)}

    def record(self, action: str, result: Observation) -> None:
        self._notebook.add(action, result)

    def decide(self, status: str = "") -> Decision:
        """`status` is anything more that the model should know for this step alone."""
        system, prompt = fill(self._template, self._template_values(status))
        turns = [prompt]
        calls_left, reasks_left = self._max_tool_calls, self._reasks
        while True:
            tools = self._parts.tools if calls_left else []
            reply = self._ask(system, turns, tools)
            try:
                action, said = self._read(reply, tools)
            except ValueError as fault:
                self._counts["invalid_replies"] += 1
                if not reasks_left:
                    self._counts["forfeits"] += 1
                    return Decision(None, {})
                reasks_left -= 1
                answer = f"That reply is not valid: {fault}. {question(self._actions)}"
            else:
                self._take_down(said)
                if not action.startswith(TOOL_PREFIX):
                    return Decision(action, said)
                calls_left -= 1
                answer = self._call(action.removeprefix(TOOL_PREFIX))
                answer += (
                    "" if calls_left else "\n\nThat was your last tool call for this step. Choose an action."
                )
            turns += [reply.text.strip()[:_MAX_ECHO] or "(no reply)", answer]

    def _template_values(self, status: str) -> dict[str, str]:
        notebook, schema = self._notebook, reply_schema(self._parts, self._actions, (), self._fields)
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
        schema = reply_schema(self._parts, self._actions, tools, self._fields)
        reply = self._model._ask(self._label, self._counts["requests"], Request(system, tuple(turns), schema))
        self._counts.update(requests=1, input_tokens=reply.input_tokens, output_tokens=reply.output_tokens)
        self._versions[one_line(reply.model, _MAX_COMMAND)] = None
        return reply

    def _read(self, reply: Reply, tools: list[str]) -> tuple[str, dict[str, Any]]:
        """Raises a ValueError with the reason."""
        said = answer_in(reply)
        if said is None:
            cause = 'it holds no JSON object with an "action"' if reply.text.strip() else "it is empty"
            raise ValueError(f"{cause} (it ended with {reply.ending})" if reply.ending else cause)
        action = one_line(said["action"], _MAX_COMMAND)
        if action.lower().startswith(TOOL_PREFIX):
            if (tool := action.lower().removeprefix(TOOL_PREFIX).strip()) not in tools:
                raise ValueError(f"the tools are {', '.join(tools)}" if tools else "you may call no tool now")
            return TOOL_PREFIX + tool, said
        if self._actions is None:
            if not action:
                raise ValueError("the action is empty")
            return action, said
        by_letters = {_letters(each): each for each in self._actions}
        if _letters(action) not in by_letters:
            raise ValueError(f"{action!r} is none of {', '.join(self._actions)}")
        return by_letters[_letters(action)], said

    def _take_down(self, said: dict[str, Any]) -> None:
        """Entries for a part that is off are kept too, but never shown."""
        self._notebook.revise_objective(said.get("objective"))
        self._notebook.remember(said.get("note"))
        self._notebook.track(said.get("objects"))

    def _call(self, tool: str) -> str:
        self._tool_counts[tool] += 1
        if tool == "inventory":
            return self._notebook.now.inventory or "You carry nothing."
        return self._notebook.map_text() if tool == "map" else self._notebook.memory_text()


def _letters(action: str) -> str:
    return re.sub(r"[\s_-]", "", action).lower()
