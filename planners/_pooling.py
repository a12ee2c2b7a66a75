"""Thinning a mixture for a search: light parts pool their mass, and whichever fills the pool keeps it."""

from __future__ import annotations

from wumpus._jit import kernel


@kernel
def pooled(mass: float, pool: float, grain: float) -> tuple[float, float]:
    """The mass to keep now, if any, and what stays in the pool."""
    if mass >= grain:
        return mass, pool
    if mass + pool >= grain:
        return mass + pool, 0.0
    return 0.0, mass + pool
