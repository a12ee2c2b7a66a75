"""What a belief raises. Either leaves it as it was."""


class ImpossiblePercept(ValueError):
    """No world that fits the history could have given this percept."""


class BeliefTooLarge(ValueError):
    """The exact answer would cost more than the stated budget."""
