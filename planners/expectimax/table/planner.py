"""uba's planner in the games that have a table of relaxed values.

One game or a whole batch, every decision is made by the kernel `_decide`. `TablePlanner` loads what that
needs, and also estimates the value of any belief, for grades and hints.
"""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property, lru_cache, partial

import numpy as np

from belief import WumpusBelief
from belief.arrays import BeliefArrays, no_beliefs
from belief.conditioning import senses_on
from belief.factored import Components, Offsets
from belief.model import BeliefModel, belief_model
from belief.queries import has_seen_gold, is_on_gold
from planners.batch import Memories, fresh_memories
from planners.expectimax.base import Effort, PerThread
from planners.expectimax.general.planner import GeneralPlanner
from planners.expectimax.gold_seen import fetch_value, fetching_action
from planners.expectimax.table.between_horizons import LEVELS_NEEDED, best_exact_macro
from planners.expectimax.table.leaves import ValueNetwork
from planners.expectimax.table.relaxation.table import Table, index_rules, load_table, table_without_values
from planners.expectimax.table.search import (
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
from planners.macro_actions import STOP, UNDECIDED, next_action_of
from wumpus import Action, Rules
from wumpus.jit.compile_ahead import compile_ahead
from wumpus.jit.kernels import kernel, widen
from wumpus.support.progress import Progress

_FETCHING_DEPTH = 2  # of the general planner, which takes over once the gold has been left behind

_LEAST_WEIGHT = 0.03  # of a branch that the network is run for
_RANDOM_START_MERGE_THRESHOLD = 0.003  # nearly every component is then light, and merging hides their risks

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

    def __init__(self, search: TableSearch, prior: WumpusBelief) -> None:
        self._prior = prior
        self._model = prior.model
        self._searches = PerThread(partial(_with_own_stack, search))

    @staticmethod
    def supports(rules: Rules, fp_candidates: tuple[float, ...]) -> bool:
        return _has_good_leaves(rules) and table_without_values(rules, fp_candidates) is not None

    @classmethod
    def build(cls, prior: WumpusBelief, effort: Effort, workers: int, progress: Progress) -> TablePlanner:
        table = load_table(prior.rules, prior.fp_candidates, workers, progress)
        assert table
        return cls(_new_search(table, prior.rules, prior.fp_candidates, effort), prior)

    @classmethod
    def compile_ahead(cls, rules: Rules, fp_candidates: tuple[float, ...]) -> None:
        table = table_without_values(rules, fp_candidates)
        assert table
        model = belief_model(rules, fp_candidates)
        search = _new_search(table, rules, fp_candidates, Effort(depth=1, is_high=False))
        components, offsets, steps_left, *_ = no_beliefs(model)
        compile_ahead(_decide, search, model, components, offsets, steps_left, fresh_memories(0))

    @property
    def search(self) -> TableSearch:
        """What the kernels take, for this thread."""
        return self._searches.value

    def plan_batch(self, beliefs: BeliefArrays, memories: Memories) -> None:
        components, offsets, steps_left, fp, _ = self._with_one_heading(beliefs)
        _decide(self._search_at(fp), self._model, components, offsets, steps_left, memories)

    def plan_any(self, belief: WumpusBelief, memories: Memories) -> None:
        """Write an action into the one memory, even if another agent has left the gold behind."""
        if not _has_left_gold(belief):
            self.plan_batch(belief.arrays(), memories)
        elif self.is_exact(belief):
            memories["action"] = fetching_action(belief)
        else:
            self._general.plan_batch(belief.arrays(), memories)

    def estimate(self, belief: WumpusBelief) -> float:
        if is_on_gold(belief.components):
            return belief.rules.rewards.gold
        if has_seen_gold(belief.components):
            return fetch_value(belief)
        search = self._search_at(belief.rules.fp).without_clear_lead
        components = self._with_one_heading(belief.arrays()).components
        return _evaluate(search, self._model, components, belief.steps_left)[0]

    def is_exact(self, belief: WumpusBelief) -> bool:
        return belief.fp_candidates == (1,) and not belief.rules.random_start

    def has_fitted_estimate(self, belief: WumpusBelief) -> bool:
        """Whether `estimate` comes from a value network, which was fitted to uba's own scores."""
        return _has_network(self.search) and not _has_left_gold(belief)

    @cached_property
    def _general(self) -> GeneralPlanner:
        return GeneralPlanner(self._prior, _FETCHING_DEPTH)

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
            _, macro = _evaluate(search, model, belief, steps)
        memory.action, memory.pending_macro = next_action_of(macro)


@kernel
def _evaluate(
    search: TableSearch, model: BeliefModel, components: Components, steps: int
) -> tuple[float, int]:
    """The value of a belief in which the gold is unseen, and the macro-action that earns it."""
    table = search.table
    component = components[0]
    n = locate(table, components, search.settings.merge_threshold, search.stack.components[0])
    if n == 0:
        return 0.0, STOP
    root = Node(widen(0), n, widen(component.heading), steps)
    if len(components) == 1 and table.rules.slip_chances[component.candidate, 0] == 1:
        return best_exact_macro(table, search.stack, root)
    macros = sensible_macros(senses_on(component, model, widen(component.square)))
    return best_macro(search, root, macros, 0.0)


def _has_good_leaves(rules: Rules) -> bool:
    """After a random start, only the network corrects the relaxed values well enough."""
    return not rules.random_start or network.supports(rules)


def _has_left_gold(belief: WumpusBelief) -> bool:
    """Whether the gold lies on a square that the agent has left, which is in no state of the table."""
    return has_seen_gold(belief.components) and not is_on_gold(belief.components)


def _new_search(table: Table, rules: Rules, fp_candidates: tuple[float, ...], effort: Effort) -> TableSearch:
    value_network = ValueNetwork(
        network=read_network(weights_file(rules)) if network.supports(rules) else NO_NETWORK,
        maps=_maps_for(index_rules(rules)),
        markdown=0.0,
        doubt_markdown=0.0,
        least_weight=0.0 if effort.is_high else _LEAST_WEIGHT,
    )
    settings = _settings_for(effort)
    if rules.random_start:
        settings = replace(settings, merge_threshold=_RANDOM_START_MERGE_THRESHOLD)
    search = TableSearch(table, value_network, settings, new_stack(0, settings.merge_threshold))
    return with_markdowns(search, float(np.mean(fp_candidates)))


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
    """The network's maps. They are cached, since a run may make many planners."""
    table = table_without_values(rules, (1.0,))
    assert table
    return maps_of(table.states)
