"""What a belief raises. Either leaves it as it was."""

from wumpus import Rules


class ImpossiblePercept(ValueError):
    """No world that fits the history could have given this percept."""


class BeliefTooLarge(ValueError):
    """The exact answer would cost more than the stated budget."""


def game_over(rules: Rules, steps: int) -> ValueError:
    """For an update that comes too late."""
    if steps < rules.max_steps:
        return ValueError(f"the game is over: the score is below the least, {rules.least_score}")
    return ValueError(f"the game is over: the rules allow {rules.max_steps} steps")
