import numpy as np

from belief.estimation import ESTIMATE_FIELDS, Estimator


def test_an_estimate_settles_at_the_confidence_and_stays_until_it_is_overtaken():
    estimator = Estimator(candidates=(1.0, 0.5), confidence=0.9)
    dtype = [(name, type(value)) for name, value in ESTIMATE_FIELDS.items()]
    estimates = np.array([tuple(ESTIMATE_FIELDS.values())], dtype)
    seen = []
    for step, share in enumerate([0.5, 0.8, 0.9, 0.95, 0.6, 0.4, 0.05]):
        estimator.update(estimates, np.array([[share, 1 - share]]), step)
        seen.append((estimates["fp_estimate"][0], estimates["estimate_step"][0]))
    nan = np.nan
    np.testing.assert_equal(seen, [(nan, nan), (1, nan), (1, 2), (1, 2), (1, 2), (0.5, nan), (0.5, 6)])
