from collections import Counter
from itertools import islice

import numpy as np
import pytest

from examples.park import BlindDog, Park, Person, Throw, main
from wumpus import interact


def test_on_a_line_the_dog_turns_at_the_fence():
    park = Park((3, 1), food=[(3, 1)], water=[(1, 1)], dog=(2, 1))
    actions = [turn.action for turn in interact(park, {"dog": BlindDog()})]
    assert actions == ["east", "eat", "east", "north", "west", "west", "drink"]


def test_any_park_ends_with_everything_eaten_and_drunk_and_the_ball_comes_back():
    rng, fetches = np.random.default_rng(0), 0
    for seed in range(300):
        size = tuple(rng.integers(1, 7, 2).tolist())
        dog, person, *places = map(tuple, rng.integers(1, size, (8, 2), endpoint=True).tolist())
        park = Park(size, places[:3], places[3:], dog=dog, person=person)
        turns = list(islice(interact(park, {"dog": BlindDog(), "person": Person(size, seed)}), 1000))
        done = Counter("throw" if isinstance(turn.action, Throw) else turn.action for turn in turns)
        assert park.is_done()
        assert turns[-1].action in ("eat", "drink")
        assert (done["eat"], done["drink"]) == (len(set(places[:3])), len(set(places[3:])))
        assert done["throw"] >= done["drop the ball"] - 1
        fetches += done["drop the ball"]
    assert fetches > 100


def test_an_empty_park_ends_at_once_and_food_beyond_the_fence_is_refused():
    assert list(interact(Park((2, 2), [], [], dog=(1, 1)), {"dog": BlindDog()})) == []
    with pytest.raises(ValueError, match="outside"):
        Park((2, 2), [(3, 1)], [], dog=(1, 1))


def test_the_script_shows_both_parks(capsys, monkeypatch):
    monkeypatch.setattr("sys.argv", ["park.py"])
    main()
    printed = capsys.readouterr().out
    assert printed.count("Nothing is left") == 2
    assert "drop the ball" in printed
