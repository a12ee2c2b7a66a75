"""The percept-action loop."""

import pytest

from wumpus import interact


class Counter:
    """An environment that adds up its agents' actions until they reach 6."""

    total = 0

    def is_done(self):
        return self.total >= 6

    def percept(self, name):
        return self.total

    def execute(self, name, action):
        self.total += action


class CountsUp:
    last = 100

    def reset(self):
        self.last = 0

    def process(self, percept):
        self.last += 1
        return self.last


def test_agents_are_reset_and_take_turns_until_the_environment_is_done():
    turns = list(interact(Counter(), {"a": CountsUp(), "b": CountsUp(), "c": CountsUp()}))
    assert turns == [("a", 0, 1), ("b", 1, 1), ("c", 2, 1), ("a", 3, 2), ("b", 5, 2)]


def test_a_loop_with_no_agent_is_refused():
    with pytest.raises(ValueError, match="at least one agent"):
        next(interact(Counter(), {}))
