import sys
from pathlib import Path

import pandas as pd
import pytest

from experiments import load, run_trials
from experiments._cli import run_main
from experiments._job import new_job
from experiments._play import play
from experiments._write import result_file
from wumpus import Action, Rules
from wumpus._work import no_progress

VERSION_1 = Path(__file__).with_name("results_v1.csv")


@pytest.mark.parametrize("name", ["results.csv", "results.parquet", "Résultats 1.CSV"])
def test_a_file_loads_as_the_table_that_run_trials_gives(name, tmp_path):
    seed = 2**63 - 1
    assert (
        run_main(["--fp", "1/3", "--trials", "99", "--seed", str(seed), "--out", str(tmp_path / name)]) == 0
    )
    pd.testing.assert_frame_equal(
        load(tmp_path / name), run_trials("uba", Rules(fp=1 / 3), 99, seed), check_exact=True
    )


def test_format_version_1_still_opens():
    table = load(VERSION_1)
    assert table.shape == (4, 15)
    assert table.loc[3, ["agent", "fp", "trial", "seed", "options"]].tolist() == [
        "uba",
        1 / 3,
        1,
        1,
        '{"depth": 2}',
    ]


@pytest.mark.parametrize("name", ["=1+1", "'quoted", "NA", "007", 'a,"b"'])
def test_an_agents_name_stays_text(name, tmp_path):
    idler = type(name, (), {"reset": lambda self: None, "process": lambda self, percept: Action.NO_OP})
    job, path = new_job(idler, {}, Rules(), False, 1, 0), tmp_path / "named.csv"
    with result_file(path) as write_rows:
        write_rows(job, *play(job, 1, no_progress))
    assert not path.read_text().splitlines()[1].startswith("=")
    assert load(path)["agent"].tolist() == [name]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "other.csv"),
        ("a,b\n1,2\n", "no column agent"),
        (VERSION_1.read_text().replace(",1\n", ",99\n"), "newer"),
    ],
)
def test_other_files_are_refused(text, cause, tmp_path):
    (tmp_path / "other.csv").write_text(text)
    with pytest.raises(ValueError, match=cause):
        load(tmp_path / "other.csv")


def test_a_missing_extra_says_how_to_install_it(tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert run_main(["--out", str(tmp_path / "results.parquet")]) == 2
    assert 'pip install ".[parquet]"' in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
