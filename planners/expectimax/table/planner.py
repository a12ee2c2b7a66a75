"""uba's planner in the games that have a table of relaxed values.

One game or a whole batch, every decision is made by the kernel `_decide`. `TablePlanner` loads what that
needs, and also values the actions of other agents, for grades and hints.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from belief import WumpusBelief
from belief.arrays import BeliefArrays
from belief.conditioning import senses_on
from belief.factored import Components, Offsets
from belief.model import BeliefModel
from belief.queries import has_seen_gold, is_on_gold
from planners.batch import Memories, fresh_memories
from planners.expectimax.base import Effort, PerThread
from planners.expectimax.gold_seen import fetch_value
from planners.expectimax.reference import backup, best_and_regret
from planners.expectimax.table.between_horizons import LEVELS_NEEDED, best_exact_macro
from planners.expectimax.table.leaves import ValueNetwork
from planners.expectimax.table.relaxation.table import Table, index_rules, load_table, table_without_values
from planners.expectimax.table.search import (
    ALL_MACROS,
    Node,
    Settings,
    TableSearch,
    best_macro,
    new_stack,
    sensible_macros,
)
from planners.expectimax.table.successors import locate
from planners.expectimax.table.value_network import network
from planners.expectimax.table.value_network.features import Maps, maps_of
from planners.expectimax.table.value_network.network import NO_NETWORK, read_network, weights_file
from planners.macro_actions import SHOT, STOP, UNDECIDED, next_action_of
from wumpus import Action, Rules
from wumpus.jit.compile_ahead import compile_ahead
from wumpus.jit.kernels import kernel, widen
from wumpus.support.progress import Progress

_ANY_ACTION = -1

_LEAST_WEIGHT = 0.03  # of a branch that the network is run for

# (fp, markdown, doubt markdown) in points, for leaves without the network.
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


class TablePlanner:
    """The `Search` for small boards. It is exact without slip, from a known start."""

    def __init__(self, search: TableSearch, model: BeliefModel) -> None:
        self._model = model
        self._searches = PerThread(partial(_with_own_stack, search))

    @staticmethod
    def supports(rules: Rules, fp_candidates: tuple[float, ...]) -> bool:
        return _has_good_leaves(rules) and table_without_values(rules, fp_candidates) is not None

    @classmethod
    def build(cls, prior: WumpusBelief, effort: Effort, workers: int, progress: Progress) -> TablePlanner:
        table = load_table(prior.rules, prior.fp_candidates, workers, progress)
        assert table
        return cls(_new_search(table, prior, effort), prior.model)

    @classmethod
    def compile_ahead(cls, prior: WumpusBelief, effort: Effort) -> None:
        table = table_without_values(prior.rules, prior.fp_candidates)
        assert table
        search = _new_search(table, prior, effort)
        components, offsets, steps_left, *_ = prior.arrays()
        compile_ahead(_decide, search, prior.model, components, offsets, steps_left, fresh_memories(1))

    @property
    def search(self) -> TableSearch:
        """What the kernels take, for this thread."""
        return self._searches.value

    def plan_batch(self, beliefs: BeliefArrays, memories: Memories) -> None:
        components, offsets, steps_left, fp, _ = self._with_one_heading(beliefs)
        _decide(self._search_at(fp), self._model, components, offsets, steps_left, memories)

    def is_exact(self, belief: WumpusBelief) -> bool:
        return belief.fp_candidates == (1,) and not belief.rules.random_start

    def action_values(self, belief: WumpusBelief) -> dict[Action, float]:
        values = self.unclipped_action_values(belief, belief.rules.actions)
        if _is_searchable(belief):
            return _clipped(values, belief, self._choice(belief))
        if belief.last_percept is None or not belief.steps_left:
            return values
        # With the gold seen, waiting reveals nothing, but rounding could put it slightly ahead.
        best_other = max(value for action, value in values.items() if action != Action.NO_OP)
        values[Action.NO_OP] = min(values[Action.NO_OP], max(best_other, 0.0))
        return values

    def regret(self, belief: WumpusBelief, action: Action) -> tuple[Action, float]:
        """The best action, and the points that `action` gives up. It avoids valuing the other actions."""
        if action == Action.GRAB and is_on_gold(belief.components):
            return action, 0.0
        if not _is_searchable(belief):
            return best_and_regret(self.action_values(belief), action)
        choice = self._choice(belief)
        if choice == action:
            return action, 0.0
        values = self.unclipped_action_values(belief, (choice, action))
        return best_and_regret(_clipped(values, belief, choice), action)

    def unclipped_action_values(self, belief: WumpusBelief, actions: Iterable[Action]) -> dict[Action, float]:
        """Each action's value by a search of its own. It may come out above that of the planner's choice."""
        search = self._search_at(belief.rules.fp).without_clear_lead

        def value_of(after: WumpusBelief) -> float:
            if has_seen_gold(after.components):
                return fetch_value(after)
            return self._evaluate(search, after, _ANY_ACTION)[0]

        values = {}
        for action in actions:
            is_macro = action == Action.GO_FORWARD or (action == Action.SHOOT and belief.has_arrow)
            if is_macro and _is_searchable(belief):  # search it from the root, as when deciding
                values[action] = self._evaluate(search, belief, int(action))[0]
            else:
                values[action] = backup(belief, action, value_of)
        return values

    def _choice(self, belief: WumpusBelief) -> Action:
        _, macro = self._evaluate(self._search_at(belief.rules.fp), belief, _ANY_ACTION)
        return Action(next_action_of(macro)[0])

    def _evaluate(self, search: TableSearch, belief: WumpusBelief, action: int) -> tuple[float, int]:
        components = self._with_one_heading(belief.arrays()).components
        return _evaluate(search, self._model, components, belief.steps_left, action)

    def _with_one_heading(self, beliefs: BeliefArrays) -> BeliefArrays:
        return beliefs.given_heading() if self._model.rules.random_start else beliefs

    def _search_at(self, fp: float | None) -> TableSearch:
        """The search, with the markdowns of this fp if it is one of several candidates."""
        search = self.search
        has_candidates = len(self._model.rules.slip_chances) > 1
        if fp is not None and has_candidates and not _has_network(search):  # a network reads fp itself
            return with_markdowns(search, fp)
        return search


@kernel
def _decide(
    search: TableSearch,
    model: BeliefModel,
    components: Components,
    offsets: Offsets,
    steps: int,
    memories: Memories,
) -> None:
    """Write an action into each belief's memory. A macro-action is finished without another search."""
    for i, memory in enumerate(memories):
        belief = components[offsets[i] : offsets[i + 1]]
        if is_on_gold(belief):
            memory.action = Action.GRAB.value
            memory.pending_macro = UNDECIDED
            continue
        macro = memory.pending_macro
        if macro == UNDECIDED:
            _, macro = _evaluate(search, model, belief, steps, widen(_ANY_ACTION))
        memory.action, memory.pending_macro = next_action_of(macro)


@kernel
def _evaluate(
    search: TableSearch, model: BeliefModel, components: Components, steps: int, action: int
) -> tuple[float, int]:
    """The value of a belief in which the gold is unseen, and the macro-action that earns it.

    `action` is _ANY_ACTION, or else GO_FORWARD or SHOOT, to learn what that action is worth however bad.
    """
    table = search.table
    component = components[0]
    n = locate(table, components, search.settings.merge_threshold, search.stack.components[0])
    if n == 0:
        return 0.0, STOP
    root = Node(widen(0), n, widen(component.heading), steps)

    macros = ALL_MACROS
    floor = 0.0  # the value of stopping
    if action != _ANY_ACTION:
        macros = 1 << (SHOT if action == Action.SHOOT else 0)
        floor = -np.inf
    if len(components) == 1 and table.rules.slip_chances[component.candidate, 0] == 1:
        return best_exact_macro(table, search.stack, root, macros, floor)
    if action == _ANY_ACTION:
        macros = sensible_macros(senses_on(component, model, widen(component.square)))
    return best_macro(search, root, macros, floor)


def _has_good_leaves(rules: Rules) -> bool:
    """After a random start, only the network corrects the relaxed values well enough."""
    return not rules.random_start or network.supports(rules)


def _is_searchable(belief: WumpusBelief) -> bool:
    """Whether the game is under way and the gold unseen, as in every state of the table."""
    return belief.steps_left > 0 and belief.last_percept is not None and not has_seen_gold(belief.components)


def _clipped(values: dict[Action, float], belief: WumpusBelief, choice: Action) -> dict[Action, float]:
    """The values, with none above the planner's own choice, and a wasted step at least its cost below.

    Estimates that differ by a little must not make that choice look like a mistake.
    """
    wasted = {Action.GRAB} if belief.has_arrow else {Action.GRAB, Action.SHOOT}
    best = values[choice]
    best_if_wasted = best + belief.rules.rewards.step
    return {
        action: min(value, best_if_wasted if action in wasted else best) for action, value in values.items()
    }


def _new_search(table: Table, prior: WumpusBelief, effort: Effort) -> TableSearch:
    rules = prior.rules
    value_network = ValueNetwork(
        network=read_network(weights_file(rules)) if network.supports(rules) else NO_NETWORK,
        maps=_maps_for(index_rules(rules)),
        markdown=0.0,
        doubt_markdown=0.0,
        least_weight=0.0 if effort.is_high else _LEAST_WEIGHT,
    )
    settings = _settings_for(effort)
    search = TableSearch(table, value_network, settings, new_stack(0, settings.merge_threshold))
    return with_markdowns(search, float(np.mean(prior.fp_candidates)))


def _with_own_stack(search: TableSearch) -> TableSearch:
    settings = search.settings
    return replace(search, stack=new_stack(max(settings.depth, LEVELS_NEEDED), settings.merge_threshold))


def _settings_for(effort: Effort) -> Settings:
    """The thresholds of the search, which were chosen with benchmarks/tune.py."""
    depth = effort.depth
    if effort.is_high:
        return Settings(depth + 2, merge_threshold=0.01, margin=20.0, cut=0.04, trust=0.8)
    return Settings(
        depth, merge_threshold=0.02, window=45.0, clear_lead=14.0, margin=8.0, cut=0.6 / depth, trust=0.7
    )


def with_markdowns(search: TableSearch, fp: float) -> TableSearch:
    """The search with the markdowns for this fp. Without a network, its margin follows from them."""
    rules = search.table.rules
    # In a shorter game, or for lower stakes, being told the square is worth less.
    stakes = min((rules.rewards.gold - rules.rewards.death) / 2000, rules.rewards.gold / 1000)
    scale = min(rules.max_steps / 50, 1) * stakes
    fps, markdowns, doubt_markdowns = zip(*_MARKDOWNS, strict=True)
    markdown = scale * float(np.interp(fp, fps, markdowns))
    doubt_markdown = scale * float(np.interp(fp, fps, doubt_markdowns))

    value_network = replace(search.value_network, markdown=markdown, doubt_markdown=doubt_markdown)
    settings = search.settings
    if not _has_network(search):
        settings = replace(settings, margin=markdown / 2 + doubt_markdown / 6)
    return replace(search, value_network=value_network, settings=settings)


def _has_network(search: TableSearch) -> bool:
    return len(search.value_network.network) > 0


@lru_cache(maxsize=4)
def _maps_for(rules: Rules) -> Maps:
    """The network's maps. They are cached, since `action_values(belief)` may make a planner at each call."""
    table = table_without_values(rules, (1.0,))
    assert table
    return maps_of(table.states)
