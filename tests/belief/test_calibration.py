import pytest

from benchmarks.calibration import reliability
from wumpus import Rules


@pytest.mark.parametrize(
    "rules", [Rules(0.7), Rules.classic(5, 0.8), Rules.classic(4, random_start=True)], ids=str
)
def test_probabilities_are_calibrated(rules):
    """Of the squares given a probability near p, a share near p hold the thing. A certainty never fails."""
    table = reliability(rules, n_games=300, seed=5)
    assert len(table) > 5
    for row in table:
        assert abs(row.happened - row.stated) <= 4 * row.se
