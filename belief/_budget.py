"""How large a mixture may grow, and what happens then."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from belief._errors import BeliefTooLarge
from belief._model import Model
from belief._parts import part_dtype
from wumpus._checks import true_or_false, whole_number
from wumpus._jit import Array

_DEFAULT_BYTES = 144_000_000  # 2,000,000 parts on a board of up to 64 squares
_MAX_PARTS = 100_000_000


class Budget(NamedTuple):
    max_parts: int
    approximate: bool

    @classmethod
    def of(cls, model: Model, max_parts: int | None, approximate: bool) -> Budget:
        limit = affordable_parts(model) if max_parts is None else max_parts
        return cls(whole_number("max_parts", limit, 1, _MAX_PARTS), true_or_false("approximate", approximate))

    def fit(self, parts: Array, step: int) -> tuple[Array, float]:
        """The heaviest parts that the budget allows, and the mass of the others."""
        if len(parts) <= self.max_parts:
            return parts, 0.0
        if not self.approximate:
            raise BeliefTooLarge(
                f"step {step}: the exact belief needs {len(parts):,} parts, "
                f"and its budget is {self.max_parts:,}; raise max_parts, "
                "or keep only the likeliest parts with WumpusBelief(rules, approximate=True)"
            )
        order = np.argsort(-parts["mass"], kind="stable")
        kept = parts.take(order[: self.max_parts])
        kept["mass"] /= kept["mass"].sum()
        return kept, float(parts["mass"][order[self.max_parts :]].sum())


def affordable_parts(model: Model) -> int:
    return _DEFAULT_BYTES // part_dtype(model.only.dtype).itemsize
