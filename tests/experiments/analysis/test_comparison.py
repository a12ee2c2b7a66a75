import json

import numpy as np
import pytest
from scipy import stats

from experiments import compare, load, run_trials
from experiments.cli import main
from wumpus import Rules

pytestmark = pytest.mark.usefixtures("empty_folder")


@pytest.fixture
def sweep(empty_folder, capsys):
    command = "run --agent sra,mra --fp 1,1/3 --trials 80 --seed 1 --out r.csv --scores s.txt"
    assert main(command.split()) == 0
    capsys.readouterr()
    return load("r.csv")


def test_the_same_worlds_are_compared_in_pairs_whatever_the_order_of_rows():
    a, b = run_trials("mra", trials=300, seed=1), run_trials("sra", trials=200, seed=1)
    (row,) = compare(a.sample(frac=1, random_state=0), b).itertuples()
    gains = a["score"][:200] - b["score"]
    margin = stats.t.ppf(0.975, 199) * gains.sem()
    assert (row.paired, row.n_a, row.se) == (True, 200, pytest.approx(gains.sem()))
    assert [row.low, row.difference, row.high] == pytest.approx(gains.mean() + np.array([-margin, 0, margin]))


@pytest.mark.parametrize(("rules", "seed"), [(Rules(), 2), (Rules(size=3), 1)])
def test_other_worlds_are_not(rules, seed):
    a, b = run_trials("mra", trials=300, seed=1), run_trials("sra", rules, trials=200, seed=seed)
    (row,) = compare(a, b).itertuples()
    assert (row.paired, row.n_a, row.n_b) == (False, 300, 200)
    assert row.se == pytest.approx(np.hypot(a["score"].sem(), b["score"].sem()))
    welch = stats.ttest_ind(a["score"], b["score"], equal_var=False)
    assert [row.low, row.high, row.p_value] == pytest.approx([*welch.confidence_interval(), welch.pvalue])


@pytest.mark.parametrize(("change", "paired"), [({"arrows": 2}, True), ({"wumpuses": 2}, False)])
def test_only_a_rule_that_changes_the_worlds_unpairs_them(change, paired):
    a = run_trials("sra", trials=20, seed=1)
    with pytest.warns(UserWarning, match="different games: .* unchanged and 2"):
        assert compare(a, a.assign(rule_changes=json.dumps(change)))["paired"].item() == paired


def test_the_compare_command(sweep, capsys):
    assert main(["compare", "r.csv:mra", "r.csv:sra", "--json"]) == 0
    means = sweep.groupby(["agent", "fp"])["score"].mean()
    for row, fp in zip(json.loads(capsys.readouterr().out), [1, 1 / 3], strict=True):
        assert (row["paired"], row["difference"]) == (
            True,
            pytest.approx(means["mra", fp] - means["sra", fp]),
        )
    assert main(["compare", "r.csv:sra", "r.csv:sra"]) == 0
    assert "0.00 to 0.00" in capsys.readouterr().out
    assert main(["compare", "r.csv:mra", "s.txt"]) == 0
    assert "160 and 320 unpaired" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("compare r.csv missing.csv", "no result file missing.csv"),
        ("compare r.csv:uba r.csv", "it has sra, mra"),
    ],
)
def test_bad_input_names_its_cause(sweep, command, cause, capsys):
    assert main(command.split()) == 2
    assert cause in capsys.readouterr().err
