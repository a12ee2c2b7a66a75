import numpy as np
import pytest

from planners.merging import thin, thinned_to

NUMBERED = np.dtype([("weight", np.float64), ("number", np.int64)])


def mixture(*sixteenths):
    return np.array([(weight / 16, number) for number, weight in enumerate(sixteenths)], NUMBERED)


@pytest.mark.parametrize("in_place", [False, True])
def test_light_weights_go_to_where_they_reach_the_threshold_and_the_rest_to_the_last_survivor(in_place):
    components = mixture(1, 4, 2, 1, 7, 1)
    kept = components if in_place else np.empty_like(components)
    n_kept = thin(components, 4 / 16, kept)
    assert kept[:n_kept].tolist() == [(4 / 16, 1), (4 / 16, 3), (8 / 16, 4)]


def test_a_mixture_is_thinned_only_if_it_has_too_many_components():
    components = mixture(1, 4, 2, 1, 7, 1)
    assert thinned_to(components, 6).tolist() == components.tolist()
    assert thinned_to(components, 3).tolist() == [(8 / 16, 3), (8 / 16, 5)]
