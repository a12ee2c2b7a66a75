import csv
import io
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from experiments import run_trials, summarize
from experiments.analysis.tables import latex_table, latex_text, markdown_table
from experiments.cli import main
from wumpus import Rules

pytestmark = pytest.mark.usefixtures("empty_folder")


def test_a_table_marks_the_best_and_its_ties_and_escapes_names(capsys):
    base, rng = run_trials("sra", Rules(), 300, 1), np.random.default_rng(3)
    names = {"=a|b_c&[d]\\": 0, "near": -2, "far": -40}
    tables = [
        base.assign(agent=name, score=base["score"] + gap + rng.integers(-50, 50, 300))
        for name, gap in names.items()
    ]
    pd.concat(tables).to_csv("r.csv", index=False)

    def table(form):
        assert main(["table", "r.csv", "--format", form]) == 0
        return capsys.readouterr().out

    rows = list(csv.DictReader(io.StringIO(table("csv"))))
    assert [(row["best"], row["tied_with_best"]) for row in rows] == [
        ("True", "False"),
        ("False", "True"),
        ("False", "False"),
    ]
    assert rows[0]["label"].startswith("'=")
    assert float(rows[2]["p_holm"]) == pytest.approx(
        2 * stats.ttest_rel(tables[0]["score"], tables[2]["score"]).pvalue
    )
    lines = table("markdown").splitlines()[2:5]
    assert r"=a\|b\_c&amp;\[d\]\\" in lines[0] and [
        ("**" in each) + 2 * ("\u2020" in each) for each in lines
    ] == [1, 2, 0]
    assert r"=a\textbar{}b\_c\&{[}d]\textbackslash{} & 1 & 300 & \textbf{" in table("latex")


NAMES = [
    "韩梅梅",
    "李雷",
    "Иван",
    "Nguyễn",
    "Wąs",
    "José",
    "a--b",
    "a\N{EN DASH}b",
    "a b",
    "a  b",
    "a\tb",
    "ab",
    "a\u200cb",
    "😀",
]


def summary_of_names(names):
    trials = {"fp": 1.0, "score": [-5, 0, 7]}
    return summarize(pd.concat(pd.DataFrame({"agent": name, **trials}) for name in names))


@pytest.mark.parametrize(
    ("name", "latex"),
    [
        ("韩梅梅 (B)", r"\unicodetext{韩梅梅}{97E9 6885 6885} (B)"),
        ("Łódź", r"\L{}\'{o}d\'{z}"),
        ("Garci\N{COMBINING ACUTE ACCENT}a", r"Garc\'{\i}a"),
        ("Wąs", r"W\unicodetext{ą}{0105}s"),
        ("a\nb", r"a\unicodetext{}{000A}b"),
        ("a---b  c", "a-{}-{}-b {} c"),
        ('?`"', r"?\textasciigrave{}\texttt{\char34}"),
    ],
)
def test_latex_spells_each_character_so_that_the_default_fonts_have_it(name, latex):
    assert latex_text(name) == latex


def test_a_latex_table_typesets_only_ascii_and_keeps_names_apart():
    table = latex_table(summary_of_names(NAMES))
    typeset = re.sub(r"\\unicodetext\{[^}]*\}", "", table)
    assert typeset.isascii() and "韩梅梅" in table
    assert table.index(r"\providecommand{\unicodetext}") < table.index(r"\begin{tabular}")
    rows = typeset.partition("\\midrule\n")[2].partition("\\bottomrule")[0].splitlines()
    assert len({row.partition(" & ")[0] for row in rows}) == len(NAMES)
    assert "unicodetext" not in latex_table(summary_of_names(["José"]))


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="it needs pdflatex, with booktabs")
def test_a_latex_table_compiles_whatever_its_names():
    alphabets = [
        "".join(map(chr, range(first, first + 128))) for first in (*range(0, 0x500, 128), 0x1E00, 0x2000)
    ]
    table = latex_table(summary_of_names([*NAMES, *alphabets, "[a]", "*a"]))
    document = rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{table}\end{{document}}"
    Path("t.tex").write_text(document, encoding="utf-8")
    subprocess.run(["pdflatex", "-interaction=batchmode", "-halt-on-error", "t.tex"], check=True)
    assert b"Missing character" not in Path("t.log").read_bytes()


def test_the_markdown_table_to_the_letter():
    table = pd.DataFrame({"agent": ["a"] * 3 + ["b"], "fp": 0.8, "score": [-5, 0, 8, 3]})
    table["outcome"] = ["error", "gold", "gold", "gold"]
    assert markdown_table(summarize(table)).splitlines()[:4] == [
        "| agent   |   fp |   trials |    mean |   95% interval |   errors |",
        "|:--------|-----:|---------:|--------:|---------------:|---------:|",
        "| a       |  0.8 |        3 | **1.0** |  -15.3 to 17.3 |        1 |",
        "| b       |  0.8 |        1 |     3.0 |              - |        0 |",
    ]


def test_the_tries_at_one_world_count_as_one_score():
    table = pd.DataFrame({"agent": "a", "fp": 1.0, "seed": 1, "tries": 2, "trial": range(6)})
    (row,) = summarize(table.assign(score=[0, 10, 20, 20, 100, 0])).itertuples()
    assert (row.trials, row.mean, row.se) == (6, 25, pytest.approx(stats.sem([5, 20, 50])))
