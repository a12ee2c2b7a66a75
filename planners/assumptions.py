"""What the fast searches assume of a game. The reference expectimax assumes none of it."""

from __future__ import annotations

from wumpus import Rules

_WHO = "mra, uba, rla and pomcp, and the grades and hints that come from uba,"
_MAY_GAIN = ("gold", "kill", "leave", "step")
_LIKE_A_STEP = ("move", "bump", "turn", "grab", "release", "climb", "leave", "empty_shot")


def check_searchable(rules: Rules) -> None:
    """The one aim must be the gold, and being paid for it must end the game."""
    mechanics, advice = rules.mechanics, "the expectimax agent takes such rules"
    if not mechanics.wins_by_climbing and (mechanics.ends_on_collecting != "gold" or mechanics.may_climb):
        raise ValueError(
            f"{_WHO} need the gold's payment to be the one way out: with gold_paid_on=grabbing, that is "
            f"ends_on_collecting=gold and may_climb=false; {advice}"
        )
    for name, points in mechanics.rewards._asdict().items():
        if (points <= 0 and name == "gold") or (points > 0 and name not in _MAY_GAIN):
            sign = "above 0" if name == "gold" else "to be 0 or less"
            raise ValueError(f"{_WHO} need rewards.{name} {sign}, not {points}; {advice}")


def has_one_step_cost(rules: Rules) -> bool:
    """Whether a path costs its steps and nothing else, and a shot the same if it hits or not."""
    rewards = rules.mechanics.rewards
    are_alike = all(getattr(rewards, name) == rewards.step for name in _LIKE_A_STEP)
    return are_alike and rewards.step < 0 and rewards.kill == rewards.arrow <= 0
