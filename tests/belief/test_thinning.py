import numpy as np
import pytest

from planners.merging import thin

NUMBERED = np.dtype([("weight", np.float64), ("number", np.int64)])


def mixture(*sixteenths):
    return np.array([(weight / 16, number) for number, weight in enumerate(sixteenths)], NUMBERED)


@pytest.mark.parametrize("in_place", [False, True])
def test_light_weights_go_to_where_they_reach_the_threshold_and_the_rest_to_the_last_survivor(in_place):
    components = mixture(1, 4, 2, 1, 7, 1)
    kept = components if in_place else np.empty_like(components)
    n_kept = thin(components, 4 / 16, kept)
    assert kept[:n_kept].tolist() == [(4 / 16, 1), (4 / 16, 3), (8 / 16, 4)]


def test_a_threshold_of_zero_keeps_every_component():
    components = mixture(1, 12, 3)
    kept = np.empty_like(components)
    assert thin(components, 0.0, kept) == 3
    assert kept.tolist() == components.tolist()
