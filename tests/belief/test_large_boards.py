"""Boards beyond the naive filter's reach."""

from itertools import combinations, product
from math import comb

import numpy as np
import pytest

from belief import BeliefTooLarge, WumpusBelief
from wumpus import Percept, Rules, World

pytestmark = pytest.mark.slow


def beside(x, y):
    return {(x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)}


def by_enumeration(rules, breezes):
    """Each square's chance of a pit, from every layout of the squares beside a breeze."""
    squares = set(product(range(1, rules.width + 1), range(1, rules.height + 1)))
    suspects = squares - {(1, 1), *breezes}.union(*(beside(*s) for s, felt in breezes.items() if not felt))
    frontier = suspects & set().union(*(beside(*square) for square in breezes))
    n_free, chances, total = len(suspects - frontier), np.zeros((rules.height, rules.width)), 0
    for n in range(min(len(frontier), rules.pits or len(frontier)) + 1):
        p = rules.pit_probability
        weight = p**n * (1 - p) ** (len(frontier) - n) if p else float(comb(n_free, rules.pits - n))
        for pits in combinations(frontier, n):
            if all(beside(*square).intersection(pits) for square, felt in breezes.items() if felt):
                total += weight
                for x, y in pits:
                    chances[y - 1, x - 1] += weight
                for x, y in suspects - frontier:
                    chances[y - 1, x - 1] += weight * (p or (rules.pits - n) / n_free)
    return chances / total


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "rules",
    [Rules.classic(8), Rules.classic(16), Rules.classic((14, 9), pits=30), Rules(size=16, pits=4)],
    ids=str,
)
def test_pits_agree_with_enumeration_wherever_the_evidence_lies(rules, seed):
    rng = np.random.default_rng(seed)
    world = World.random(rules, rng)
    x, y = world.pits[-1 - seed]  # far from the start, so that masks cross their words
    near = [(a, b) for a in range(x - 2, x + 3) for b in range(y - 2, y + 3)]
    inside = [s for s in near if 0 < s[0] <= rules.width and 0 < s[1] <= rules.height and s not in world.pits]
    chosen = [inside[i] for i in rng.permutation(len(inside))[:5]]
    breezes = {square: bool(beside(*square) & set(world.pits)) for square in chosen}
    belief = WumpusBelief.from_squares({s: Percept(breeze=felt) for s, felt in breezes.items()}, rules)
    np.testing.assert_allclose(belief.grid("pit"), by_enumeration(rules, breezes), atol=1e-9)
    for draw in belief.sample(20, seed):
        assert {square: bool(beside(*square) & set(draw.world.pits)) for square in chosen} == breezes
        assert rules.pits in (None, len(draw.world.pits))


def test_a_long_chain_of_breezes_is_one_group_and_matches_its_recurrence():
    """Each breeze on the diagonal needs a pit below it or to its right: a chain with no two gaps in a row."""
    rules, p = Rules.classic(16), 0.2
    percepts = {(i, i): Percept(breeze=True) for i in range(2, 16)}
    percepts |= {(i, i + 1): Percept(breeze=True) for i in range(1, 16)}
    step = np.array([[0, p], [1 - p, p]])  # [pit on the last square, pit on the next]
    ends = np.array([1 - p, p])
    before, after = ends @ np.linalg.matrix_power(step, 7), np.linalg.matrix_power(step, 7).sum(axis=1)
    belief = WumpusBelief.from_squares(percepts, rules)
    assert belief.p_pit((9, 8)) == pytest.approx(before[1] * after[1] / (before @ after))


def test_evidence_too_tangled_to_weigh_is_refused():
    chequered = {(x, y): Percept(breeze=True) for x in range(1, 17) for y in range(1, 17) if (x + y) % 2 == 0}
    with pytest.raises(BeliefTooLarge, match="hang together"):
        WumpusBelief.from_squares(chequered, Rules.classic(16))
