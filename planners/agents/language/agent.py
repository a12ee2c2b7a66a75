"""The agent that leaves every decision to a language model.

It puts each percept into words, hands it to a `Scaffold`, and plays the action that comes back. A step on
which the model gives no valid action is played as NO_OP.
"""

from __future__ import annotations

import inspect
from collections.abc import Collection, Iterator, Mapping
from itertools import islice
from typing import Any

from belief import WumpusBelief
from planners.agents.language.rules_in_words import (
    objective_in_words,
    reckoning_in_words,
    rules_in_words,
    worlds_in_words,
)
from planners.agents.language.words import DIRECTIONS, belief_in_words, observation_in_words
from planners.base import update_belief
from planners.llm.exchange import Settings
from planners.llm.model import LanguageModel
from planners.llm.prompts import Parts
from planners.llm.scaffold import Scaffold
from planners.llm.transcript import Label
from wumpus import Action, Percept, Rules, World
from wumpus.dead_reckoning import first_situation, situation_after
from wumpus.rules import checked_rules
from wumpus.support.checks import true_or_false, whole_number

MAX_CONCURRENCY = 256

# Each option's name and default.
MODEL_OPTIONS = {
    name: parameter.default for name, parameter in inspect.signature(LanguageModel).parameters.items()
}
_AGENT_OPTIONS = {
    "scaffold": True,
    "belief": False,
    "max_tool_calls": 3,
    "reasks": 1,
    "concurrency": 1,
    "template": None,
}
_PART_OPTIONS = dict.fromkeys(Parts._fields)  # a part follows `scaffold` unless it is given

# The options that do not change how it plays. Results leave them out, and a run may be resumed with others.
LOGISTICS = (MODEL_OPTIONS.keys() - Settings._fields) | {"concurrency"}

_ON = ("on", "yes", "1", "true")
_OFF = ("off", "no", "0", "false")

_MAX_COMPONENTS = 100_000  # of the belief that it may be shown
_MAX_FORECASTS = 20_000  # that are kept of one game
_HAZARDS = ("pit", "wumpus")
_FORECASTS_SCHEMA = {
    "type": "array",
    "description": 'a list of {"x", "y", "pit", "wumpus"}: your probability of a pit and a live wumpus there',
    "items": {
        "type": "object",
        "properties": {
            "x": {"type": "integer"},
            "y": {"type": "integer"},
            "pit": {"type": "number"},
            "wumpus": {"type": "number"},
        },
        "required": ["x", "y"],
    },
}

Forecast = tuple[int, str, int, int, float]  # the step, the hazard, x, y and the probability


def model_from(options: Mapping[str, Any]) -> LanguageModel:
    """Return the model that the options hold, or else a new one with the MODEL_OPTIONS among them."""
    if isinstance(options["model"], LanguageModel):
        return options["model"]
    return LanguageModel(**{name: options[name] for name in MODEL_OPTIONS})


def switch(name: str, options: Mapping[str, Any]) -> bool:
    """Return whether an option is on. It may be a bool, or a word such as "on" or "no"."""
    word = str(options[name]).lower()
    if word in _ON + _OFF:
        return word in _ON
    return true_or_false(name, options[name])


def _prior(rules: Rules, known_worlds: Collection[World] | None) -> WumpusBelief:
    if known_worlds is not None:
        return WumpusBelief.from_worlds(known_worlds, rules, max_parts=_MAX_COMPONENTS)
    return WumpusBelief(rules, max_parts=_MAX_COMPONENTS, approximate=True)


class LanguageModelAgent:
    """lba. It needs a value for each of its `OPTIONS`, and `make_agent` fills in the defaults.

    The option `model` is a model's name, or a `LanguageModel` whose limits several agents then share.
    """

    OPTIONS = MODEL_OPTIONS | _AGENT_OPTIONS | _PART_OPTIONS

    def __init__(
        self,
        rules: Rules | None,
        seed: int | None,
        known_worlds: Collection[World] | None = None,
        **options: Any,
    ) -> None:
        rules = checked_rules(rules)
        self.rules = rules
        whole_number("concurrency", options["concurrency"], 1, MAX_CONCURRENCY)
        parts = dict.fromkeys(Parts._fields, switch("scaffold", options))
        for name in parts:
            if options[name] is not None:
                parts[name] = switch(name, options)

        self._prior = _prior(rules, known_worlds) if switch("belief", options) else None
        self._names_places = parts["map"]
        instructions = rules_in_words(rules)
        if known_worlds is not None:
            instructions += f"\n{worlds_in_words(known_worlds, rules)}"
        if self._names_places:
            instructions += f"\n{reckoning_in_words(rules)}"
        self._scaffold = Scaffold(
            model_from(options),
            instructions,
            objective=objective_in_words(rules),
            actions=[action.name for action in rules.actions],
            directions=DIRECTIONS,
            fields={"forecasts": _FORECASTS_SCHEMA},
            parts=parts,
            max_tool_calls=options["max_tool_calls"],
            reasks=options["reasks"],
            template=options["template"],
        )
        self.reset()

    def reset(self) -> None:
        """Forget the last game."""
        self._situation = first_situation(self.rules)
        self._belief = None if self._prior is None else self._prior.copy()
        self._last_action: Action | None = None
        self._steps = 0
        self._forecasts: list[Forecast] = []
        self.transcript_label: Label | None = None  # the runner's name for this game; never in a prompt

    @property
    def trial_notes(self) -> dict[str, Any]:
        """What this game has used, and the model's forecasts as (step, hazard, x, y, probability)."""
        return self._scaffold.usage | {"forecasts": list(self._forecasts)}

    @property
    def belief_exact(self) -> bool | None:
        """Whether the belief has been exact throughout this game, or None if the agent keeps none."""
        return None if self._belief is None else self._belief.is_exact

    def process(self, percept: Percept) -> Action:
        """Return the action that the model chooses after this percept."""
        self._take_in(Percept(*percept))
        status = f"You have {self.rules.max_steps - self._steps} actions left."
        if self._belief is not None:
            status += f"\n\n{belief_in_words(self._belief)}"
        decision = self._scaffold.decide(status)

        room = _MAX_FORECASTS - len(self._forecasts)
        self._forecasts += islice(self._valid_forecasts(decision.reply.get("forecasts")), room)
        self._last_action = Action[decision.action or "NO_OP"]
        self._steps += 1
        return self._last_action

    def _take_in(self, percept: Percept) -> None:
        """Bring the dead reckoning, the scaffold's notebook and any belief up to date."""
        action = self._last_action
        if action is None:
            self._situation = self._situation._replace(glitter=percept.glitter)
        else:
            self._situation = situation_after(self.rules, self._situation, action, percept)

        observation = observation_in_words(self.rules, self._situation, action, percept, self._names_places)
        if action is None:
            self._scaffold.start(observation, self.transcript_label)
        else:
            self._scaffold.record(action.name, observation)
        if self._belief is not None:
            update_belief(self._belief, action, percept)

    def _valid_forecasts(self, forecasts: object) -> Iterator[Forecast]:
        """Yield a reply's forecasts. They are optional, so one that makes no sense is passed over."""
        if not isinstance(forecasts, list):
            return
        for entry in forecasts:
            if not isinstance(entry, dict):
                continue
            x, y = entry.get("x"), entry.get("y")
            if type(x) is not int or type(y) is not int:
                continue
            if not any(board.holds(x, y) for board in self.rules.boards):
                continue
            for hazard in _HAZARDS:
                probability: Any = entry.get(hazard)
                if type(probability) in (int, float) and 0 <= probability <= 1:
                    yield self._steps, hazard, x, y, float(probability)
