"""uba's table search with nothing pruned, merged or marked down."""

from dataclasses import replace

from planners.expectimax.table.planner import TablePlanner
from planners.expectimax.table.search import Settings


def without_shortcuts(agent):
    search = agent.planner.search.search
    search = replace(
        search,
        value_network=replace(search.value_network, markdown=0.0, doubt_markdown=0.0, least_weight=0.0),
        settings=Settings(search.settings.depth, cut=0.0, merge_threshold=1e-4),
    )
    agent.planner.search = TablePlanner(search, agent.prior)


def keep_every_horizon(monkeypatch):
    """Have tables keep each of the last eight steps, so that no interpolation caps a search."""
    monkeypatch.setattr("planners.expectimax.table.relaxation.solve.HORIZONS_WITH_SLIP", tuple(range(2, 9)))


def use_tables_after_any_random_start(monkeypatch):
    """Even on boards that have no network, where they play badly."""
    monkeypatch.setattr("planners.expectimax.table.planner._has_good_leaves", lambda rules: True)
