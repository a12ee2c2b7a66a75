import csv
import gzip
import io
import re
import sys
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from experiments import load, run_trials
from experiments.cli import run_main
from experiments.results.write import write_results
from experiments.runner.job import Job
from experiments.runner.schedule import play_here
from wumpus import Action, Rules
from wumpus.support.progress import no_progress

VERSION_1 = Path(__file__).with_name("results_v1.csv")


@pytest.mark.parametrize("name", ["results.csv", "results.parquet", "Résultats 1.CSV"])
def test_a_file_loads_as_the_table_that_run_trials_gives(name, tmp_path):
    seed = 2**63 - 1
    flags = f"--fp 1/3 --size 3 --trials 99 --seed {seed} --out"
    assert run_main([*flags.split(), str(tmp_path / name)]) == 0
    pd.testing.assert_frame_equal(
        load(tmp_path / name), run_trials("uba", Rules(fp=1 / 3, size=3), 99, seed), check_exact=True
    )


def as_german_excel(text):
    rows = [
        [re.sub(r"^0\.(\d{1,9})\d*$", r"0,\1", cell) for cell in row] for row in csv.reader(text.splitlines())
    ]
    saved = io.StringIO()
    csv.writer(saved, delimiter=";").writerows([["Ergebnisse für Übung 3", "", ""], [], *rows, [""] * 21])
    return saved.getvalue().replace("False", "FALSCH").replace("True", "WAHR").encode("cp1252")


@pytest.mark.parametrize(
    "save",
    [
        as_german_excel,
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", ",\n\n").encode(),
        lambda text: (
            text.replace(",1000,", ',"1,000",')
            .replace("agent,fp", " Agent ,FP")
            .replace(": ", ":\xa0")
            .encode()
        ),
        lambda text: text.replace("\nrla,0.8,0", f"\n{text.splitlines()[0]}\nrla,0.8,0").encode(),
    ],
    ids=["German Excel", "BOM and CRLF", "UTF-16", "blank rows and cells", "formatted", "joined"],
)
def test_a_file_loads_the_same_however_it_was_saved(save, tmp_path):
    (tmp_path / "saved.csv").write_bytes(save(VERSION_1.read_text()))
    pd.testing.assert_frame_equal(load(tmp_path / "saved.csv"), load(VERSION_1), check_exact=True)


@pytest.mark.parametrize("name", ["=1+1", "'quoted", "NA", "007", "100%s", 'a,"b"', "韩梅梅", "Zoë", "Иван"])
def test_an_agents_name_stays_text(name, tmp_path):
    idler = type(name, (), {"reset": lambda self: None, "process": lambda self, percept: Action.NO_OP})
    job, path = Job(idler, Rules(), trials=1, seed=0), tmp_path / "named.csv"
    write_results(path, [(job, play_here(job, no_progress))])
    assert not path.read_text(encoding="utf-8").splitlines()[1].startswith("=")
    assert load(path)["agent"].tolist() == [name]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "other.csv"),
        ("a,b\n1,2\n", "no header with trial and score"),
        ("trial,score\n0,5\n", "no column agent"),
        (VERSION_1.read_text().replace(",1000,", ",lots,"), "line 2 has 'lots' for score"),
        (VERSION_1.read_text().replace(",1000,", ",1.2E+17,"), "scientific notation"),
        (VERSION_1.read_text()[:-40], "cut short or damaged"),
        (VERSION_1.read_text()[:-14], "line 9 has '' for"),
        (VERSION_1.read_text().replace(",1\n", ",1,x\n"), "line 2 has more cells than the header"),
        (VERSION_1.read_text().replace("rla,0.8,", "rla,n/a,"), "'n/a' for fp: a value is missing"),
        ('{"journal_version": 1}', "finish it with --resume"),
        (VERSION_1.read_text().replace(",1\n", ",99\n"), "newer"),
    ],
)
def test_other_files_are_refused(text, cause, tmp_path):
    (tmp_path / "other.csv").write_text(text)
    with pytest.raises(ValueError, match=cause):
        load(tmp_path / "other.csv")


def zipped(data):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as file:
        file.writestr("xl/worksheets/sheet1.xml", data)
    return archive.getvalue()


@pytest.mark.parametrize(
    ("pack", "cause"),
    [
        (zipped, "workbook or an archive; save the sheet as CSV"),
        (lambda data: b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + data, "workbook or an archive"),
        (gzip.compress, "neither text nor Parquet"),
        (lambda data: b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "neither text nor Parquet"),
        (lambda data: data.decode().encode("utf-16-le"), "save the results as CSV in UTF-8"),
    ],
    ids=["xlsx", "xls", "gzip", "png", "UTF-16 with no BOM"],
)
def test_a_binary_file_is_refused_as_such(pack, cause, tmp_path):
    (tmp_path / "r.csv").write_bytes(pack(VERSION_1.read_bytes()))
    with pytest.raises(ValueError, match=f"cannot read .*r.csv as results: .*{cause}"):
        load(tmp_path / "r.csv")


def test_a_missing_extra_says_how_to_install_it(tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert run_main(["--out", str(tmp_path / "results.parquet")]) == 2
    assert 'pip install ".[parquet]"' in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("fp", [1, 0.8])
@pytest.mark.parametrize(
    ("separator", "marks", "style"),
    [
        (",", ",.", ".3f"),
        (";", ".,", ".3f"),
        ("\t", ",.", ".3f"),
        (";", ".,", ",d"),
        (",", ",.", ",d"),
        (";", ".,", ",.3f"),
    ],
)
def test_scores_load_the_same_with_decimals_and_thousands_separators(fp, separator, marks, style, tmp_path):
    table = run_trials("sra", Rules(fp=fp), 60, seed=1)
    assert {1000, -3} <= set(table["score"])
    scores = [format(score, style).translate(str.maketrans(",.", marks)) for score in table["score"]]
    fps = f"{fp:g}".replace(".", marks[1])
    table.assign(score=scores, fp=fps).to_csv(tmp_path / "r.csv", sep=separator, index=False)
    pd.testing.assert_frame_equal(load(tmp_path / "r.csv"), table)


@pytest.mark.parametrize(
    "rows",
    ["1;-3.000|1;990.000", "1;-3.000|1;-1003", "0.8;1.000|0.8;990", "0.8;5|0,8;5", "0,8;-3.00"],
)
def test_numbers_that_read_two_ways_are_refused(rows, tmp_path):
    lines = [f"a;{trial};1;gold;{row}" for trial, row in enumerate(rows.split("|"))]
    (tmp_path / "r.csv").write_text("\n".join(["agent;trial;steps;outcome;fp;score", *lines]))
    with pytest.raises(ValueError, match=r"line [23] has .*(do not settle|decimal mark)"):
        load(tmp_path / "r.csv")


def test_joined_files_each_keep_their_own_columns_and_notation(tmp_path):
    first, second = (run_trials("sra", Rules(fp=0.8), 5, seed) for seed in (1, 2))
    turned = second[second.columns[::-1]].to_csv(index=False, sep=";", decimal=",")
    (tmp_path / "r.csv").write_text(first.to_csv(index=False) + VERSION_1.read_text() + turned)
    expected = pd.concat([first, load(VERSION_1), second], ignore_index=True)
    pd.testing.assert_frame_equal(load(tmp_path / "r.csv"), expected)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize(
    ("estimate", "step"), [(1.02, 3), (-1e-20, 2.5), (float("inf"), 1e30), (1234.567, -1)]
)
def test_whatever_an_agent_estimates_is_read_back(estimate, step, suffix, tmp_path):
    members = {"reset": lambda self: None, "process": lambda self, percept: Action.NO_OP}
    learner = type("Learner", (), members | {"fp_estimate": estimate, "estimate_step": step})
    job, path = Job(learner, Rules(fp=0.8), trials=2, seed=0), tmp_path / f"r.{suffix}"
    write_results(path, [(job, play_here(job, no_progress))])
    assert load(path)["fp_estimate"].tolist() == [estimate] * 2
    pd.testing.assert_frame_equal(load(path), run_trials(learner, Rules(fp=0.8), 2, seed=0))
