"""uba's search in the games that have a table of relaxed values, ready to run."""

from __future__ import annotations

import copy
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from belief import WumpusBelief
from belief.arrays import BeliefArrays
from belief.model import BeliefModel
from belief.queries import has_seen_gold, is_on_gold
from planners.batch import Memories
from planners.expectimax.gold_seen import fetch_value
from planners.expectimax.reference import backup, best_and_regret
from planners.expectimax.table.between_horizons import LEVELS_NEEDED
from planners.expectimax.table.decide import ANY, decide, evaluate
from planners.expectimax.table.leaves import ValueNetwork
from planners.expectimax.table.relaxation.table import Table, index_rules, table_without_values
from planners.expectimax.table.search import Settings, TableSearch, new_stack
from planners.expectimax.table.value_network import network
from planners.expectimax.table.value_network.features import Maps, maps_of
from planners.expectimax.table.value_network.network import NO_NETWORK, read_network, weights_file
from planners.macro_actions import next_action_of
from wumpus import Action, Rules
from wumpus.jit.compile_ahead import compile_ahead

_LEAST_WEIGHT = 0.03  # of a branch that the network is run for

# (fp, markdown, doubt markdown), for leaves without the network.
_MARKDOWNS = (
    (0.0, 40, 30),
    (0.15, 50, 120),
    (1 / 3, 35, 100),
    (0.6, 55, 75),
    (0.8, 80, 25),
    (0.9, 80, 40),
    (0.97, 30, 20),
    (1.0, 0, 0),
)


class TablePlanner(NamedTuple):
    """For one thread."""

    search: TableSearch
    model: BeliefModel

    @classmethod
    def of(cls, table: Table, belief: WumpusBelief, depth: int, high_effort: bool) -> TablePlanner:
        weights = read_network(weights_file(belief.rules)) if network.supports(belief.rules) else NO_NETWORK
        maps = _maps_for(index_rules(belief.rules))
        value_network = ValueNetwork(weights, maps, 0.0, 0.0, 0.0 if high_effort else _LEAST_WEIGHT)
        settings = _settings(depth, high_effort)
        stack = new_stack(max(settings.depth, LEVELS_NEEDED), settings.merge_threshold)
        search = TableSearch(table, value_network, settings, stack)
        return cls(with_markdowns(search, float(np.mean(belief.fp_candidates))), belief.model)

    def compile_ahead(self, belief: WumpusBelief, memories: Memories) -> None:
        components, offsets, steps_left, _ = belief.arrays()
        compile_ahead(decide, self.search, self.model, components, offsets, steps_left, memories)

    def twin(self) -> TablePlanner:
        return self._replace(search=replace(self.search, stack=copy.deepcopy(self.search.stack)))

    def plan_batch(self, beliefs: BeliefArrays, memories: Memories) -> None:
        components, offsets, steps_left, fp = self._with_one_heading(beliefs)
        decide(self._search_at(fp), self.model, components, offsets, steps_left, memories)

    def is_exact(self, belief: WumpusBelief) -> bool:
        return belief.fp_candidates == (1,) and not belief.rules.random_start

    def action_values(self, belief: WumpusBelief) -> dict[Action, float]:
        """For any belief, even one that the agent's own play would never reach."""
        values = self.unclipped_action_values(belief, belief.rules.actions)
        if _is_open(belief):
            return _clipped(values, belief, self._choice(belief))
        if belief.last_percept is None or not belief.steps_left:
            return values
        # With the gold seen, waiting reveals nothing, but rounding could put it slightly ahead.
        best_other = max(value for action, value in values.items() if action != Action.NO_OP)
        return values | {Action.NO_OP: min(values[Action.NO_OP], max(best_other, 0.0))}

    def regret(self, belief: WumpusBelief, action: Action) -> tuple[Action, float]:
        """As by `action_values`, but it needs the values of two actions at most."""
        if action == Action.GRAB and is_on_gold(belief.components):
            return action, 0.0
        if not _is_open(belief):
            return best_and_regret(self.action_values(belief), action)
        if (choice := self._choice(belief)) == action:
            return action, 0.0
        values = self.unclipped_action_values(belief, (choice, action))
        return best_and_regret(_clipped(values, belief, choice), action)

    def unclipped_action_values(self, belief: WumpusBelief, actions: Iterable[Action]) -> dict[Action, float]:
        search = self._search_at(belief.rules.fp).without_clear_lead

        def value(after: WumpusBelief, first: int = ANY) -> float:
            if has_seen_gold(after.components):
                return fetch_value(after)
            return self._evaluate(search, after, first)[0]

        # A step or a shot is searched from the root, as it is when deciding.
        searched = [Action.GO_FORWARD] + [Action.SHOOT] * belief.has_arrow if _is_open(belief) else []
        return {
            action: value(belief, int(action)) if action in searched else backup(belief, action, value)
            for action in actions
        }

    def _choice(self, belief: WumpusBelief) -> Action:
        _, macro = self._evaluate(self._search_at(belief.rules.fp), belief, ANY)
        return Action(next_action_of(macro)[0])

    def _evaluate(self, search: TableSearch, belief: WumpusBelief, first: int) -> tuple[float, int]:
        components = self._with_one_heading(belief.arrays()).components
        return evaluate(search, self.model, components, belief.steps_left, first)

    def _with_one_heading(self, beliefs: BeliefArrays) -> BeliefArrays:
        return beliefs.given_heading() if self.model.rules.random_start else beliefs

    def _search_at(self, fp: float | None) -> TableSearch:
        if fp is None or len(self.model.rules.slip_chances) == 1 or len(self.search.value_network.network):
            return self.search  # the network reads fp off the belief
        return with_markdowns(self.search, fp)


def _is_open(belief: WumpusBelief) -> bool:
    """Whether it is one for the search: the game is under way, and the gold unseen."""
    return belief.steps_left > 0 and belief.last_percept is not None and not has_seen_gold(belief.components)


def _clipped(values: dict[Action, float], belief: WumpusBelief, choice: Action) -> dict[Action, float]:
    """Estimates that differ by a little must not make the agent's own choice look like a mistake."""
    best, step = values[choice], belief.rules.mechanics.rewards.step
    wasted = {Action.GRAB} if belief.has_arrow else {Action.GRAB, Action.SHOOT}
    return {action: min(value, best + step * (action in wasted)) for action, value in values.items()}


def with_markdowns(search: TableSearch, fp: float) -> TableSearch:
    fps, *columns = zip(*_MARKDOWNS, strict=True)
    # In a shorter game, or for lower stakes, being told the square is worth less.
    rules = search.table.rules
    scale = min(rules.max_steps / 50, 1) * min(
        (rules.rewards.gold - rules.rewards.death) / 2000, rules.rewards.gold / 1000
    )
    flat, doubt = (scale * float(np.interp(fp, fps, column)) for column in columns)
    margin = search.settings.margin if len(search.value_network.network) else flat / 2 + doubt / 6
    return replace(
        search,
        value_network=replace(search.value_network, markdown=flat, doubt_markdown=doubt),
        settings=replace(search.settings, margin=margin),
    )


@lru_cache(maxsize=4)
def _maps_for(rules: Rules) -> Maps:
    """Kept, since `action_values(belief)` may make a planner at every call."""
    table = table_without_values(rules, (1.0,))
    assert table
    return maps_of(table.states)


def _settings(depth: int, high_effort: bool) -> Settings:
    """Chosen with benchmarks/tune.py."""
    if high_effort:
        return Settings(depth + 2, merge_threshold=0.01, margin=20.0, cut=0.04, trust=0.8)
    return Settings(
        depth, merge_threshold=0.02, window=45.0, clear_lead=14.0, margin=8.0, cut=0.6 / depth, trust=0.7
    )
