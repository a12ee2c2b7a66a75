"""How large a mixture may grow, and what happens then."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from belief.errors import BeliefTooLarge
from belief.factored import Components, component_dtype
from belief.model import BeliefModel
from wumpus.jit.kernels import Array
from wumpus.support.checks import true_or_false, whole_number

_DEFAULT_COMPONENTS, _DEFAULT_BYTES = 2_000_000, 228_000_000  # whichever is less
_MAX_COMPONENTS = 100_000_000


class Budget(NamedTuple):
    max_parts: int
    approximate: bool

    @classmethod
    def of(cls, model: BeliefModel, max_parts: int | None, approximate: bool) -> Budget:
        limit = affordable_components(model) if max_parts is None else max_parts
        return cls(
            whole_number("max_parts", limit, 1, _MAX_COMPONENTS), true_or_false("approximate", approximate)
        )

    def fit(self, components: Components, step: int) -> tuple[Array, float]:
        """The heaviest components that the budget allows, and the weight of the others."""
        if len(components) <= self.max_parts:
            return components, 0.0
        if not self.approximate:
            raise BeliefTooLarge(
                f"step {step}: the exact belief needs {len(components):,} components, "
                f"and its budget is {self.max_parts:,}; raise max_parts, "
                "or keep only the likeliest with WumpusBelief(rules, approximate=True)"
            )
        order = np.argsort(-components["weight"], kind="stable")
        kept = components.take(order[: self.max_parts])
        kept["weight"] /= kept["weight"].sum()
        return kept, float(components["weight"][order[self.max_parts :]].sum())


def affordable_components(model: BeliefModel) -> int:
    return min(_DEFAULT_COMPONENTS, _DEFAULT_BYTES // component_dtype(model.only.dtype).itemsize)
