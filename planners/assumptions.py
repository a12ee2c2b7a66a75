"""What the fast planners assume of a game. The reference expectimax assumes none of it."""

from __future__ import annotations

from wumpus import Rules
from wumpus.coverage import BASIC_SETTINGS, Coverage
from wumpus.dynamics import RuleTables
from wumpus.jit.kernels import portable_kernel

# The limits of a table of relaxed values.
MAX_TABLE_SQUARES = 16
MAX_FP_CANDIDATES = 8
MAX_TABLE_GOLD = 1023  # a value is kept in 16 bits, to a 64th of a point
TABLE_COVERAGE = Coverage("the table", ("fp", "size", "pits", "max_steps", "rewards", "random_start"))

SEARCH_COVERAGE = Coverage("a search of the factored belief", BASIC_SETTINGS | {"walls"})

_WHO = "mra, uba and rla, and the grades and hints that come from uba,"
_ADVICE = "expectimax, pomcp and despot take such rules"
_MAY_GAIN = ("gold", "kill", "leave", "step")
_LIKE_A_STEP = ("move", "bump", "turn", "grab", "release", "climb", "leave", "empty_shot")


def check_searchable(rules: Rules) -> None:
    """Raise a ValueError unless the gold is worth points, and only the gold, a kill or leaving is."""
    for name, points in rules.rewards._asdict().items():
        if name == "gold" and points <= 0:
            raise ValueError(f"{_WHO} need rewards.gold above 0, not {points}; {_ADVICE}")
        if name not in _MAY_GAIN and points > 0:
            raise ValueError(f"{_WHO} need rewards.{name} to be 0 or less, not {points}; {_ADVICE}")


def has_searchable_rewards(rules: Rules) -> bool:
    """Whether `check_searchable` accepts the rules."""
    try:
        check_searchable(rules)
    except ValueError:
        return False
    return True


def ends_with_the_gold(rules: Rules) -> bool:
    """Whether there is one gold, and being paid for it is the one way to win."""
    wins_by_grabbing = rules.ends_on_collecting == "gold" and not rules.may_climb
    return rules.golds == 1 and (rules.wins_by_climbing or wins_by_grabbing)


def has_one_step_cost(rules: Rules) -> bool:
    """Whether a path costs its steps and nothing else, and a shot costs the same if it hits or misses."""
    rewards = rules.rewards
    steps_are_alike = all(getattr(rewards, name) == rewards.step for name in _LIKE_A_STEP)
    return steps_are_alike and rewards.step < 0 and rewards.kill == rewards.arrow <= 0


def fits_a_table(rules: Rules, fp_candidates: tuple[float, ...]) -> bool:
    """Whether a table of relaxed values can describe this game. It may still have too many states."""
    board, rewards = rules.bounding_board, rules.rewards
    if board.n_squares > MAX_TABLE_SQUARES or len(fp_candidates) > MAX_FP_CANDIDATES:
        return False
    if rules.random_start and board.width != board.height:  # the search needs all headings to be alike
        return False
    rewards_fit = rewards.death <= 0 and rewards.no_op == 0 and 0 < rewards.gold <= MAX_TABLE_GOLD
    return rewards_fit and has_one_step_cost(rules) and TABLE_COVERAGE.covers(rules)


@portable_kernel
def must_climb(rules: RuleTables) -> bool:
    """Whether an agent has to get back to the exit: to be paid, or because waiting is not free."""
    return rules.wins_by_climbing or (rules.may_climb and rules.rewards.no_op < 0)
