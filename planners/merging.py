"""Thinning a mixture for a search: light components pool their weight, and whichever fills the pool keeps it."""

from __future__ import annotations

from wumpus.support.jit import kernel


@kernel
def merge_light(weight: float, carried: float, merge_threshold: float) -> tuple[float, float]:
    """The weight to keep now, if any, and what stays in the pool."""
    if weight >= merge_threshold:
        return weight, carried
    if weight + carried >= merge_threshold:
        return weight + carried, 0.0
    return 0.0, weight + carried
