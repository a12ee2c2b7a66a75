"""The manual's table of what covers which rules, against each part's own list."""

import re
from pathlib import Path

import pytest

from belief import explanation, mixture
from belief.logic import knowledge_base
from experiments.exact import percept_tree, pomdp_format
from experiments.marking import world_sets
from experiments.quiz import making
from planners import assumptions
from planners.agents import learning
from planners.agents.language import rules_in_words
from planners.agents.model_based import agent
from planners.bounds import prove
from planners.pomcp import factored
from wumpus import Rules

PARTS = {
    "the factored belief": mixture.COVERAGE,
    "`uba`'s table": assumptions.TABLE_COVERAGE,
    "`uba`'s other searches": assumptions.SEARCH_COVERAGE,
    "`pomcp`'s factored simulations": factored.COVERAGE,
    "`--exact`, compiled": percept_tree.FAST_COVERAGE,
    "`mra`": agent.COVERAGE,
    "`rla`": learning.COVERAGE,
    "`KnowledgeBase`, `kba`": knowledge_base.COVERAGE,
    "`belief.explain`'s reasons": explanation.COVERAGE,
    "`wumpus bound`": prove.COVERAGE,
    "the quiz": making.COVERAGE,
    "choosing worlds by what it takes to win them": world_sets.COVERAGE,
    "`wumpus export`": pomdp_format.COVERAGE,
    "`lba`'s prompt": rules_in_words.COVERAGE,
}


def rows_in_the_manual():
    page = (Path(__file__).parents[1] / "docs/reference/rules.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| (.*?) \| (yes|no) \| (.*?) \| (yes|no) \|", page, re.MULTILINE)
    return {part: cells for part, *cells in rows}


def test_every_row_is_checked():
    assert rows_in_the_manual().keys() == PARTS.keys()


@pytest.mark.parametrize("part", PARTS)
def test_a_row_says_what_the_part_allows(part):
    def cell(**setting):
        return "yes" if PARTS[part].covers(Rules(**setting)) else "no"

    noise = cell(sensor_noise={"glitter": 0.1, "bump": 0.1})
    if noise != cell(sensor_noise=0.1):
        noise = "on stench and breeze"
    assert rows_in_the_manual()[part] == [cell(walls=[((1, 1), (2, 1))]), noise, cell(wumpus_moves=0.1)]
