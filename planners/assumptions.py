"""What the fast searches assume of a game. The reference expectimax assumes none of it."""

from __future__ import annotations

from wumpus import Rules
from wumpus.dynamics import RuleTables
from wumpus.jit.kernels import portable_kernel

_WHO = "mra, uba, rla and pomcp, and the grades and hints that come from uba,"
_MAY_GAIN = ("gold", "kill", "leave", "step")
_LIKE_A_STEP = ("move", "bump", "turn", "grab", "release", "climb", "leave", "empty_shot")


def check_searchable(rules: Rules) -> None:
    """Points must come only from the gold, a kill or leaving."""
    mechanics, advice = rules.mechanics, "the expectimax agent takes such rules"
    for name, points in mechanics.rewards._asdict().items():
        if (points <= 0 and name == "gold") or (points > 0 and name not in _MAY_GAIN):
            sign = "above 0" if name == "gold" else "to be 0 or less"
            raise ValueError(f"{_WHO} need rewards.{name} {sign}, not {points}; {advice}")


def ends_with_the_gold(rules: Rules) -> bool:
    """Whether there is one gold, and being paid for it is the one way to win."""
    by_grabbing = rules.ends_on_collecting == "gold" and not rules.may_climb
    return rules.golds == 1 and (rules.mechanics.wins_by_climbing or by_grabbing)


def has_one_step_cost(rules: Rules) -> bool:
    """Whether a path costs its steps and nothing else, and a shot the same if it hits or not."""
    rewards = rules.mechanics.rewards
    are_alike = all(getattr(rewards, name) == rewards.step for name in _LIKE_A_STEP)
    return are_alike and rewards.step < 0 and rewards.kill == rewards.arrow <= 0


@portable_kernel
def must_climb(rules: RuleTables) -> bool:
    """Whether an agent has to get back to the exit: to be paid, or because waiting is not free."""
    return rules.wins_by_climbing or (rules.may_climb and rules.rewards.no_op < 0)
