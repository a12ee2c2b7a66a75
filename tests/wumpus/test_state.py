"""A state has one encoding, and the documented names give it and read it."""

import copy
import pickle

import pytest

from wumpus import Heading, Model, Rules, State, World
from wumpus.state import Things

PITS = frozenset({(3, 1)})
NAMES = [
    "pits",
    "wumpus",
    "gold",
    "start",
    "square",
    "heading",
    "wumpus_alive",
    "has_arrow",
    "bump",
    "scream",
    "steps",
    "outcome",
]
NAMES += ["spare_arrows", "score", "size"]
VALUES = [PITS, (1, 3), None, (1, 2), (2, 2), Heading.WEST, False, True, False, True, 7, "timeout", 2, -9, 5]


def test_the_documented_arguments_can_be_read_back():
    state = State(*VALUES)
    assert [getattr(state, name) for name in NAMES] == VALUES
    assert state == State(**dict(zip(NAMES, VALUES, strict=True))) == State(**state._asdict())
    assert (state.things, state.arrows) == ((set(), {(1, 3)}, set(), 1), 3)


def test_a_state_built_by_hand_is_the_models():
    state = State(PITS, (1, 3), (2, 3), (1, 1), (1, 1), Heading.EAST)
    assert Model().start(World(PITS, (1, 3), (2, 3))) == state
    assert state in Model(Rules(pits=1)).initial()


@pytest.mark.parametrize(
    "changes",
    [
        {"wumpus": (4, 4)},
        {"gold": (2, 1), "wumpus_alive": True, "steps": 8},
        {"spare_arrows": 1},
        {"has_arrow": False, "spare_arrows": 0},
        {"outcome": None},
    ],
    ids=str,
)
def test_replace_takes_the_documented_names(changes):
    replaced = State(*VALUES)._replace(**changes)
    assert type(replaced) is State
    assert replaced == State(**dict(zip(NAMES, VALUES, strict=True)) | changes)


def test_with_several_things_there_is_no_one_wumpus_or_gold():
    state = Model(Rules(wumpuses=2)).start(World(PITS, wumpuses=[(2, 2), (3, 3)], gold=(4, 4)))
    assert (state.wumpus, state.gold, state.wumpus_alive) == (None, None, True)
    assert state.things == Things({(2, 2), (3, 3)}, set(), {(4, 4)}, 0)
    with pytest.raises(ValueError, match="replace its things"):
        state._replace(gold=(1, 2))


@pytest.mark.parametrize(
    "copied", [copy.copy, copy.deepcopy, lambda state: pickle.loads(pickle.dumps(state))]
)
def test_a_copy_is_the_same_state(copied):
    duplicate = copied(State(*VALUES))
    assert (type(duplicate), duplicate) == (State, State(*VALUES))
