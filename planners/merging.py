"""Thinning a mixture, so that a search spends no time on each of its many light components.

It is systematic resampling of the light components only. Their weights are carried along the mixture until
they add up to a threshold, and the component at that point gets them all. Heavy components stay as they are,
and no random number is drawn.

`thin` thins a whole array. `merge_light` is its step for one component, for the loops that also filter or
convert the components as they go.
"""

from __future__ import annotations

import numpy as np

from wumpus.jit.kernels import Array, allocating_kernel, kernel


@allocating_kernel
def thinned_to(components: Array, most: int) -> Array:
    """Return a copy of a normalised mixture, thinned to at most `most` components if it has more."""
    threshold = 1 / (most - 1) if len(components) > most else 0.0
    kept = np.empty(most + 1, components.dtype)
    return kept[: thin(components, threshold, kept)]


@kernel
def thin(components: Array, threshold: float, kept: Array) -> int:
    """Copy the components that survive thinning to the front of `kept`, and return their number.

    `kept` may be `components` itself. The last survivor also gets the weight that is still carried at the
    end, so the total stays the same.
    """
    n_kept = 0
    carried = 0.0
    for component in components:
        weight, carried = merge_light(component.weight, carried, threshold)
        if weight > 0:
            kept[n_kept] = component
            kept[n_kept].weight = weight
            n_kept += 1
    if n_kept:
        kept[n_kept - 1].weight += carried
    return n_kept


@kernel
def merge_light(weight: float, carried: float, threshold: float) -> tuple[float, float]:
    """Return a component's weight after thinning, which is 0 if it goes, and the weight to carry on.

    `carried` is the weight of the light components before it that no survivor has been given yet.
    """
    if weight >= threshold:
        return weight, carried
    if weight + carried >= threshold:
        return weight + carried, 0.0
    return 0.0, weight + carried
