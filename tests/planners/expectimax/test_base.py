"""Several threads can share one search."""

import gc
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

from belief import WumpusBelief
from planners import make_agent
from planners.expectimax.base import PerThread
from tests.histories import follow, random_history
from wumpus import Rules


class Scratch:
    pass


def test_each_thread_has_a_value_of_its_own():
    scratch = PerThread(Scratch)
    with ThreadPoolExecutor(1) as pool:
        theirs, again = (pool.submit(lambda: scratch.value).result() for _ in range(2))
    assert theirs is again
    assert scratch.value is scratch.value is not theirs
    assert pickle.loads(pickle.dumps(scratch)).value is not scratch.value


def test_a_thread_keeps_only_the_values_that_it_used_last():
    favourite, others = PerThread(Scratch), [PerThread(Scratch) for _ in range(20)]
    kept, values = favourite.value, []
    for other in others:
        values.append(weakref.ref(other.value))
        assert favourite.value is kept
    assert [value() is not None for value in values] == [False] * 17 + [True] * 3


def test_a_value_is_freed_with_its_owner():
    scratch = PerThread(Scratch)
    value = weakref.ref(scratch.value)
    del scratch
    gc.collect()
    assert value() is None


@pytest.mark.parametrize("rules", [Rules(0.7, 3, 1), Rules(size=5), Rules.classic(4, 0.8)], ids=str)
def test_threads_that_share_a_search_get_the_values_that_one_thread_does(rules):
    search, beliefs = make_agent("uba", rules).planner.search, []
    for seed in range(8):
        beliefs.append(WumpusBelief(rules))
        follow(*random_history(rules, seed, steps=3), beliefs[-1])
    expected = [search.estimate(belief) for belief in beliefs]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(search.estimate, beliefs * 4)) == expected * 4
