"""The agent that leaves every decision to a language model."""

from __future__ import annotations

import inspect
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from belief import WumpusBelief
from planners.agents.language.dead_reckoning import DIRECTIONS, Reckoning, reckoning_in_words
from planners.agents.language.rules_in_words import objective_in_words, rules_in_words
from planners.agents.language.words import belief_in_words
from planners.base import update_belief
from planners.llm.model import LanguageModel
from planners.llm.prompts import Parts
from planners.llm.scaffold import Scaffold
from planners.llm.transcript import Label
from wumpus import Action, Percept, Rules
from wumpus.rules import checked_rules
from wumpus.support.checks import true_or_false, whole_number

MAX_CONCURRENCY = 256

MODEL_OPTIONS = {name: each.default for name, each in inspect.signature(LanguageModel).parameters.items()}
_OWN_OPTIONS = {
    "scaffold": True,
    "belief": False,
    "max_tool_calls": 3,
    "reasks": 1,
    "concurrency": 1,
    "template": None,
}

# These do not change how it plays. Results leave them out, and a run may be resumed with others.
LOGISTICS = (MODEL_OPTIONS.keys() - {"model", "temperature", "reply_tokens", "thinking", "extra"}) | {
    "concurrency"
}

_MAX_PARTS = 100_000
_MAX_FORECASTS = 20_000  # that are kept of one game
_HAZARDS = ("pit", "wumpus")
_FORECASTS = {
    "type": "array",
    "description": 'a list of {"x", "y", "pit", "wumpus"}: your probability of a pit and a live wumpus there',
    "items": {
        "type": "object",
        "properties": {
            name: {"type": "number" if name in _HAZARDS else "integer"} for name in (*"xy", *_HAZARDS)
        },
        "required": ["x", "y"],
    },
}


def model_from(options: Mapping[str, Any]) -> LanguageModel:
    if isinstance(options["model"], LanguageModel):
        return options["model"]
    return LanguageModel(**{name: options[name] for name in MODEL_OPTIONS})


def switch(name: str, options: Mapping[str, Any]) -> bool:
    words = {
        "on": True,
        "yes": True,
        "1": True,
        "true": True,
        "off": False,
        "no": False,
        "0": False,
        "false": False,
    }
    return true_or_false(name, words.get(str(options[name]).lower(), options[name]))


class LanguageModelAgent:
    """Takes the OPTIONS. `model` may be a LanguageModel, for several agents to share its limits."""

    OPTIONS = (
        MODEL_OPTIONS | _OWN_OPTIONS | dict.fromkeys(Parts._fields)
    )  # a part follows `scaffold` unless given

    def __init__(self, rules: Rules | None, seed: int | None, **options: Any) -> None:
        self.rules = rules = checked_rules(rules)
        whole_number("concurrency", options["concurrency"], 1, MAX_CONCURRENCY)
        default = switch("scaffold", options)
        parts = {name: default if options[name] is None else switch(name, options) for name in Parts._fields}
        self._names_places = parts["map"]
        self._prior = None
        if switch("belief", options):
            self._prior = WumpusBelief(rules, max_parts=_MAX_PARTS, approximate=True)
        self._scaffold = Scaffold(
            model_from(options),
            rules_in_words(rules) + (f"\n{reckoning_in_words(rules)}" if self._names_places else ""),
            objective=objective_in_words(rules),
            actions=[action.name for action in rules.actions],
            directions=DIRECTIONS,
            fields={"forecasts": _FORECASTS},
            parts=parts,
            max_tool_calls=options["max_tool_calls"],
            reasks=options["reasks"],
            template=options["template"],
        )
        self.reset()

    def reset(self) -> None:
        self._reckoning = Reckoning(self.rules, self._names_places)
        self._belief = self._prior and self._prior.copy()
        self._last_action: Action | None = None
        self._steps = 0
        self._forecasts: list[tuple[int, str, int, int, float]] = []
        self.transcript_label: Label | None = None  # the runner's name for this game; never in a prompt

    @property
    def trial_notes(self) -> dict[str, Any]:
        """What this game has used, and the model's forecasts as (step, hazard, x, y, probability)."""
        return self._scaffold.usage | {"forecasts": list(self._forecasts)}

    def process(self, percept: Percept) -> Action:
        last, percept = self._last_action, Percept(*percept)
        observation = self._reckoning.observe(Action.NO_OP if last is None else last, percept)
        if last is None:
            self._scaffold.start(observation, self.transcript_label)
        else:
            self._scaffold.record(last.name, observation)
        status = f"You have {self.rules.max_steps - self._steps} actions left."
        if self._belief:
            update_belief(self._belief, last, percept)
            status += f"\n\n{belief_in_words(self._belief)}"
        action, reply = self._scaffold.decide(status)
        self._forecasts += islice(
            self._valid_forecasts(reply.get("forecasts")), _MAX_FORECASTS - len(self._forecasts)
        )
        self._last_action, self._steps = Action[action or "NO_OP"], self._steps + 1
        return self._last_action

    def _valid_forecasts(self, forecasts: object) -> Iterator[tuple[int, str, int, int, float]]:
        """They are optional, so one that is no probability on the board is passed over."""
        for entry in forecasts if isinstance(forecasts, list) else ():
            x, y = (entry.get("x"), entry.get("y")) if isinstance(entry, dict) else (None, None)
            if type(x) is int and type(y) is int and any(board.holds(x, y) for board in self.rules.boards):
                for hazard in _HAZARDS:
                    if type(chance := entry.get(hazard)) in (int, float) and 0 <= chance <= 1:
                        yield self._steps, hazard, x, y, float(chance)
