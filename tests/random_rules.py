"""Random rules on tiny boards."""

import numpy as np

from planners.assumptions import check_searchable
from wumpus import Model, Rules
from wumpus.trial_rules import as_told

FIELDS = {
    "game": ["standard", "classic"],
    "fp": [1, 1, 0.8, 0.3, 0],
    "size": [2, (3, 2), (2, 3)],
    "max_steps": [3, 4, 5],
    "random_start": [False, False, True],
}
PITS = [{"pits": 0}, {"pits": 1}, {"pits": 2}, {"pit_probability": 0.1}, {"pit_probability": 0.4}]

# Each set of rules gets a few of these. A new setting needs a line here.
CHANGES = [
    {"rewards": {"death": -1, "gold": 300, "arrow": -100}},
    {"rewards": {"step": -7, "death": -5000}},
    {"rewards": {"move": -10, "turn": 0, "bump": -25, "grab": -2, "no_op": -3, "empty_shot": -4, "kill": 50}},
    {"rewards": {"release": -6, "climb": -8, "leave": 10}},
    {"arrows": 0},
    {"arrows": 2},
    {"arrows": "unlimited"},
    {"arrow_range": 1},
    {"start": (2, 2), "heading": "south"},
    {"exit": (2, 1)},
    {"pit_region": "square"},
    {"pit_region": (1, 2, 2, 3)},
    {"gold_may_be_on_start": True},
    {"gold_may_be_on_start": False},
    {"stench_outlives_wumpus": True, "stench_on_wumpus_square": False},
    {"stench_outlives_wumpus": False, "stench_on_wumpus_square": True},
    {"may_leave_without_gold": False},
    {"may_release": False},
    {"may_climb": True},
    {"ends_on_collecting": "everything"},
    {"ends_on_collecting": "nothing", "may_climb": True},
    {"least_score": -12},
]

# More of those, which make for many more worlds.
SEVERAL = [
    {"wumpuses": 0},
    {"wumpuses": 2},
    {"wumpus_probability": 0.3},
    {"golds": 0},
    {"golds": 2},
    {"gold_probability": 0.4},
    {"apart": ["pit-gold"]},
    {"apart": ["pit-wumpus", "wumpus-gold"]},
    {"apart": ["pit-wumpus", "pit-gold", "wumpus-gold"], "wumpuses": 2},
    {"wumpuses": 3, "arrows": 3},
    {"wumpus_probability": 0.5, "arrows": "unlimited"},
    {"hide_size": True, "sizes": {"2x2": 3, "3x2": 1, "2x3": 2}},
]

# The rules that a specialised part need not allow. Each fits the boards of FIELDS.
BEYOND_BASIC = [
    {"walls": [((1, 1), (2, 1))]},
    {"walls": [((1, 2), (2, 2)), ((2, 1), (2, 2))]},
    {"sensor_noise": 0.1},
    {"sensor_noise": {"breeze": 0.3}},
    {"sensor_noise": {"stench": 1, "glitter": 0.2}},
    {"sensor_noise": {"bump": 0.1, "scream": 0.2}},
    {"wumpus_moves": 0.3},
    {"wumpus_moves": 1},
]


def random_rules(seed, changes=CHANGES, **fixed):
    rng = np.random.default_rng(seed)
    while True:
        fields = {name: values[rng.integers(len(values))] for name, values in FIELDS.items()}
        rules = Rules(**fields | PITS[rng.integers(len(PITS))])
        try:
            for i in rng.choice(len(changes), rng.integers(6), replace=False):
                rules = rules.replace(**changes[i])
            return rules.replace(**fixed)
        except ValueError:  # they contradict each other
            continue


def is_searchable(rules):
    try:
        check_searchable(rules)
    except ValueError:
        return False
    return True


def unusual_rules(seed, max_worlds=300, **fixed):
    """Return rules with up to three of BEYOND_BASIC, which every other time have some of SEVERAL too."""
    rng = np.random.default_rng(seed)
    while True:
        draw = several_rules if seed % 2 else random_rules
        rules = draw(int(rng.integers(2**32)), **fixed)
        for i in seed // 2 % len(BEYOND_BASIC), *rng.choice(len(BEYOND_BASIC), rng.integers(3)):
            rules = rules.replace(**BEYOND_BASIC[i])
        if Model(as_told(rules)).n_worlds <= max_worlds:
            return rules


def several_rules(seed, max_worlds=2000, **fixed):
    """Return rules with at least one of SEVERAL, and few enough worlds to list."""
    rng = np.random.default_rng(seed)
    while True:
        try:
            rules = random_rules(int(rng.integers(2**32)))
            for i in rng.choice(len(SEVERAL), 1 + rng.integers(3), replace=False):
                rules = rules.replace(**SEVERAL[i])
            rules = rules.replace(**fixed)
            if Model(as_told(rules)).n_worlds <= max_worlds:
                return rules
        except ValueError:
            continue
