"""Thinning a mixture for a search, by systematic resampling of its light components."""

from __future__ import annotations

from wumpus.jit.kernels import kernel


@kernel
def merge_light(weight: float, carried: float, threshold: float) -> tuple[float, float]:
    """Light weights are carried on until they add up to the threshold, and the component there gets them all.

    Returns this component's new weight, which may be 0, and what is carried on.
    """
    if weight >= threshold:
        return weight, carried
    if weight + carried >= threshold:
        return weight + carried, 0.0
    return 0.0, weight + carried
