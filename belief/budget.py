"""How many parts a belief may have, and what happens then. A part is a component, or a listed state.

Under slip each move can triple their number. A belief that outgrows its budget either refuses the update, and
so stays exact, or approximates: a mixture merges its lightest components, and a list gives way to
particles.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from belief.base import BeliefTooLarge
from belief.conditioning import N_SQUARE_PERCEPTS
from belief.covering import merged_to
from belief.factored import Components, component_dtype
from belief.model import BeliefModel
from wumpus.support.checks import true_or_false, whole_number

# The default budget is the lesser of these two.
_DEFAULT_COMPONENTS = 2_000_000
_DEFAULT_BYTES = 228_000_000

_MAX_COMPONENTS = 100_000_000
_PARTICLES = 1000, 20_000  # the fewest and the most


class Budget(NamedTuple):
    """The most parts that a belief may have, and whether it may approximate to stay within that."""

    max_parts: int
    approximate: bool

    @classmethod
    def of(cls, bytes_each: int, max_parts: int | None, approximate: bool) -> Budget:
        """Check the user's arguments and return their budget. A `max_parts` of None is the default."""
        if max_parts is None:
            max_parts = _default_max_parts(bytes_each)
        max_parts = whole_number("max_parts", max_parts, 1, _MAX_COMPONENTS)
        return cls(max_parts, true_or_false("approximate", approximate))

    @property
    def n_particles(self) -> int:
        """How many particles stand in for a list that is too long. One costs as much as ten listed states."""
        fewest, most = _PARTICLES
        return min(self.max_parts, most, max(self.max_parts // 10, fewest))

    def check_prior(self, model: BeliefModel, n_starts: int) -> None:
        """Refuse a prior that is beyond both this budget and the default one, before it is built."""
        factors = [
            (len(model.inside), "boards", "fewer sizes"),
            (n_starts, "starts", "a known start"),
            (len(model.rules.slip_chances), "values of fp", "fewer candidates for fp"),
        ]
        n_parts = N_SQUARE_PERCEPTS * math.prod(n for n, _, _ in factors)
        if n_parts > max(self.max_parts, _default_max_parts(component_dtype(model.only.dtype).itemsize)):
            causes = " x ".join(f"{n:,} {what}" for n, what, _ in factors if n > 1)
            remedies = " or ".join(remedy for n, _, remedy in factors if n > 1)
            raise BeliefTooLarge(
                f"the prior needs {n_parts:,} components, for {causes}; give {remedies}, "
                "or in Python raise the limit with WumpusBelief(rules, max_parts=...)"
            )

    def fit(self, components: Components, model: BeliefModel, step: int) -> tuple[Components, float]:
        """Return a mixture that covers these components within the budget, and the weight that it merged.

        If they are too many and it may not approximate, it raises BeliefTooLarge and names the `step`.
        """
        if len(components) <= self.max_parts:
            return components, 0.0
        if not self.approximate:
            raise BeliefTooLarge(
                f"step {step}: the exact belief needs {len(components):,} components, "
                f"and its budget is {self.max_parts:,}; raise max_parts, "
                "or merge the least likely with WumpusBelief(rules, approximate=True)"
            )
        return merged_to(components, model, self.max_parts)


def _default_max_parts(bytes_each: int) -> int:
    return min(_DEFAULT_COMPONENTS, _DEFAULT_BYTES // bytes_each)
