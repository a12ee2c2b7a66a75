"""uba's search with nothing pruned, merged or marked down."""

from dataclasses import replace

from planners.expectimax.table.search import Settings, new_stack


def without_shortcuts(agent):
    planner = agent.planner.search
    settings = Settings(planner.search.settings.depth, cut=0.0, merge_threshold=1e-4)
    search = replace(
        planner.search,
        value_network=replace(
            planner.search.value_network, markdown=0.0, doubt_markdown=0.0, least_weight=0.0
        ),
        settings=settings,
        stack=new_stack(max(settings.depth, 6), settings.merge_threshold),
    )
    agent.planner.search = planner._replace(search=search)
